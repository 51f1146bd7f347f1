package related

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/version"
)

// A cache keeps what was read from each file, in rows of some hundred files. It is gob, which loads several times faster than JSON.
type cache[T any] struct {
	table memo.Table[[]byte]
	read  func(*file, *source.File) T
	// texts gives all of a value that is not hashed.
	texts func(T) []string
}

var (
	summaries = cache[summary]{"related-summaries/1", summarize, func(s summary) []string { return slices.Concat(s.Imports, s.Tests) }}
	outlines  = cache[[]unit]{"related-outlines/1", func(_ *file, code *source.File) []unit { return outline(code).units }, nil}
)

// A row holds values by a hash of their files' paths and contents.
type row[T any] struct {
	Version string
	Values  map[uint64]T
}

// few files are read one by one, and are not worth writing a row for.
const few = 24

func (f *file) key() uint64 { return hash64(f.id + f.path) }

// of gives a value for each file.
func (c cache[T]) of(ctx context.Context, x *index, files []*file) ([]T, error) {
	store, count := x.Workspace.Store, uint64(1)<<bits.Len(uint(len(x.exists)/1000))
	rowOf := func(f *file) string { return fmt.Sprint(f.family.name, " ", hash64(f.folder())%count) }
	rows, missed := map[string]*row[T]{}, map[string][]int{}
	values := make([]T, len(files))
	var unread []int
	for i, f := range files {
		name := rowOf(f)
		if rows[name] == nil {
			encoded, _, err := c.table.Get(ctx, store, name)
			if err != nil {
				return nil, err
			}
			rows[name] = &row[T]{}
			if gob.NewDecoder(bytes.NewReader(encoded)).Decode(rows[name]) != nil || rows[name].Version != version.String() {
				rows[name] = &row[T]{}
			}
		}
		var known bool
		if values[i], known = rows[name].Values[f.key()]; !known {
			unread, missed[name] = append(unread, i), append(missed[name], i)
		}
	}
	err := x.readEach(ctx, lists.Map(unread, func(i int) *file { return files[i] }), func(at int, text string) {
		f := files[unread[at]]
		values[unread[at]] = c.read(f, parse(f.path, text))
	})
	if err != nil || len(unread) <= few {
		return values, err
	}
	current := map[uint64]bool{}
	for _, f := range x.files {
		current[f.key()] = true
	}
	masker := x.masker()
	for name, added := range missed {
		kept := row[T]{version.String(), map[uint64]T{}}
		for key, value := range rows[name].Values {
			if current[key] {
				kept.Values[key] = value
			}
		}
		for _, i := range added {
			if c.texts != nil {
				if text := strings.Join(c.texts(values[i]), "\n"); masker.String(text) != text {
					continue
				}
			}
			kept.Values[files[i].key()] = values[i]
		}
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(kept); err != nil {
			return nil, err
		} else if err := c.table.Put(ctx, store, name, encoded.Bytes()); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// readEach visits files side by side. One that is too large has no text.
func (x *index) readEach(ctx context.Context, files []*file, visit func(i int, text string)) error {
	if len(files) <= few {
		for i, f := range files {
			visit(i, x.Tree.Text(f.path))
		}
		return nil
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	seen := make([]bool, len(files))
	ids := lists.Map(files, func(f *file) string { return f.id })
	err := plumbing.Of(x.Workspace).ReadBlobs(ctx, ids, largest, func(i int, content []byte) {
		seen[i] = true
		group.Go(func() error {
			visit(i, string(content))
			return nil
		})
	})
	_ = group.Wait()
	for i := range files {
		if !seen[i] {
			visit(i, "")
		}
	}
	return err
}
