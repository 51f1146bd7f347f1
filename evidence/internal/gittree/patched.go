package gittree

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// Patched returns the tree that a patch makes of base. It writes no file of the work tree.
func (r Trees[ID]) Patched(ctx context.Context, base ID, patch io.Reader) (ID, error) {
	rest, err := r.newSpool()
	if err != nil {
		return "", err
	}
	defer rest.Close()
	s := &patchSplitter{repo: r.Repo, lines: bufio.NewReaderSize(patch, 64<<10), rest: bufio.NewWriter(rest),
		noID: strings.Repeat("0", len(base))}
	if err := cmp.Or(s.split(ctx), s.rest.Flush()); err != nil {
		return "", err
	}
	tree, err := r.buildTree(ctx, func(index privateIndex) error {
		if _, err := index.git(ctx, nil, "read-tree", "--end-of-options", string(base)); err != nil {
			return err
		} else if err := index.update(ctx, s.removed); err != nil {
			return err
		}
		if s.hasRest {
			if _, err := index.git(ctx, nil, "apply", "--cached", "--whitespace=nowarn", rest.Name()); err != nil {
				return err
			}
		}
		return index.update(ctx, s.written)
	})
	return ID(tree), err
}

// A patchSplitter takes out of a patch what `git apply` would hold in memory: a large binary file, and one that is deleted.
type patchSplitter struct {
	repo  *Repo
	lines *bufio.Reader
	noID  string

	// rest is left for git. removed and written are entries for the index.
	rest             *bufio.Writer
	hasRest          bool
	removed, written []string
}

// binaryHeader gives a section's paths, "deleted" if it is, its mode in one of two places, and the size of its content.
var binaryHeader = lazy.Regexp(`^` + sectionStart + `(.*)\n(?:old mode \d+\n)?` +
	`(?:(deleted) file mode \d+\n|new (?:file )?mode (100\d{3})\n)?` +
	`index \w+\.\.\w+(?: (100\d{3}))?\n` + binaryStart + `literal (\d+)\n`)

func (s *patchSplitter) split(ctx context.Context) error {
	const longestHeader = 16 << 10
	for atLineStart, taken := true, false; ctx.Err() == nil; {
		if start, _ := s.lines.Peek(len(sectionStart)); atLineStart && string(start) == sectionStart {
			header, _ := s.lines.Peek(longestHeader)
			var err error
			if taken, err = s.take(ctx, binaryHeader().FindStringSubmatch(string(header))); err != nil {
				return err
			}
		}
		piece, err := s.lines.ReadSlice('\n')
		if atLineStart = err == nil; !taken && len(piece) > 0 {
			_, _ = s.rest.Write(piece)
			s.hasRest = true
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *patchSplitter) take(ctx context.Context, header []string) (taken bool, err error) {
	if header == nil {
		return false, nil
	}
	path, mode := HeaderPath(header[1]), header[3]+header[4]
	size, _ := strconv.ParseInt(header[5], 10, 64)
	if header[2] != "" {
		s.removed = append(s.removed, "0 "+s.noID+"\t"+path)
		return true, nil
	} else if size <= largeFile || mode == "" {
		return false, nil
	}
	content, err := s.repo.newSpool()
	if err != nil {
		return false, err
	}
	defer content.Close()
	_, _ = s.lines.Discard(len(header[0]))
	if err := readLiteral(content, s.lines, size); err != nil {
		return false, err
	}
	id, err := s.repo.line(ctx, nil, nil, "hash-object", "-w", "--no-filters", content.Name())
	s.written = append(s.written, mode+" "+id+"\t"+path)
	return true, err
}
