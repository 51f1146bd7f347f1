package gittree

import (
	"bufio"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lists"
)

// largeFile is the size past which a patch's file is streamed.
const largeFile = 4 << 20

// A Blob is a file's content. With a size of 0 it may be that of an absent file.
type Blob struct {
	repo *Repo
	id   string
	Size int64
}

// Copy streams the content.
func (b Blob) Copy(ctx context.Context, out io.Writer) error {
	if b.Size == 0 {
		return nil
	}
	// git would map all of a loose object.
	for _, dir := range b.repo.objectDirs() {
		if file, err := os.Open(filepath.Join(dir, b.id[:2], b.id[2:])); err == nil {
			defer file.Close()
			return copyLoose(out, file)
		}
	}
	content, err := b.repo.spoolOutput(ctx, "cat-file", "blob", b.id)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(out, content)
	return err
}

func copyLoose(out io.Writer, file io.Reader) error {
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return err
	}
	object := bufio.NewReader(inflated)
	if _, err = object.ReadString(0); err == nil {
		_, err = object.WriteTo(out)
	}
	return err
}

// A version is one side of a change. Both sides have a path, even if one is absent.
type version struct {
	Blob
	path, mode string
}

const absentMode = "000000"

func (v version) isFile() bool { return strings.HasPrefix(v.mode, "100") }

type rawChange struct{ old, new version }

// largeChanges lists the changes that have a large file on either side, and a file or nothing on the other.
func (r *Repo) largeChanges(ctx context.Context, from, to string) ([]rawChange, error) {
	// Exact renames are found without reading any content.
	out, err := r.Git(ctx, "diff-tree", "-r", "-z", "--find-renames=100%", "--end-of-options", from, to)
	if err != nil {
		return nil, err
	}
	var changes []rawChange
	for rest := fields(out); len(rest) > 1; {
		// The line is ":mode mode id id status", and a rename has two paths.
		meta, paths := strings.Fields(rest[0][1:]), 1
		if meta[4][0] == 'R' {
			paths = 2
		}
		changes = append(changes, rawChange{version{Blob{r, meta[2], 0}, rest[1], meta[0]}, version{Blob{r, meta[3], 0}, rest[paths], meta[1]}})
		rest = rest[1+paths:]
	}
	if err := r.addSizes(ctx, changes); err != nil {
		return nil, err
	}
	return lists.Filter(changes, func(c rawChange) bool {
		keepsType := (c.old.isFile() || c.old.mode == absentMode) && (c.new.isFile() || c.new.mode == absentMode)
		// To keep a path from git would also keep a folder of that name from it.
		return max(c.old.Size, c.new.Size) > largeFile && keepsType && !slices.ContainsFunc(changes, func(other rawChange) bool {
			return strings.HasPrefix(other.new.path, c.old.path+"/") || strings.HasPrefix(other.old.path, c.new.path+"/")
		})
	}), nil
}

func (r *Repo) addSizes(ctx context.Context, changes []rawChange) error {
	var files []*version
	for i := range changes {
		files = append(files, lists.Filter([]*version{&changes[i].old, &changes[i].new}, (*version).isFile)...)
	}
	if len(files) == 0 {
		return nil
	}
	ids := strings.Join(lists.Map(files, func(v *version) string { return v.id + "\n" }), "")
	out, err := r.git(ctx, nil, []byte(ids), "cat-file", "--batch-check=%(objectsize)")
	for i, size := range strings.SplitN(string(out), "\n", len(files)) {
		// A missing object gets no size, and git reports it when it makes the patch.
		files[i].Size, _ = strconv.ParseInt(strings.TrimSpace(size), 10, 64)
	}
	return err
}

func (c rawChange) section() Section {
	old, now := c.old, c.new
	header, sameMode := fmt.Appendf(nil, "%s%s %s\n", sectionStart, quotePath("a/"+old.path), quotePath("b/"+now.path)), ""
	switch {
	case old.mode == absentMode:
		header = fmt.Appendf(header, "new file mode %s\n", now.mode)
	case now.mode == absentMode:
		header = fmt.Appendf(header, "deleted file mode %s\n", old.mode)
	case old.mode != now.mode:
		header = fmt.Appendf(header, "old mode %s\nnew mode %s\n", old.mode, now.mode)
	default:
		sameMode = " " + now.mode
	}
	if old.path != now.path {
		header = fmt.Appendf(header, "similarity index 100%%\nrename from %s\nrename to %s\n", quotePath(old.path), quotePath(now.path))
	}
	if old.id == now.id {
		return Section{Text: header}
	}
	return Section{fmt.Appendf(header, "index %s..%s%s\n", old.id, now.id, sameMode), []Blob{now.Blob, old.Blob}}
}

// quotePath writes a path as git reads it, which takes no escapes but C's.
func quotePath(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f }) {
		return path
	}
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// HeaderPath reads "a/x b/x" from a section's first line, whose halves are alike unless a later line names a rename.
func HeaderPath(paths string) string {
	return strings.TrimPrefix(Unquote(strings.TrimPrefix(paths[len(paths)/2:], " ")), "b/")
}

// Unquote reads a path of a patch.
func Unquote(path string) string {
	if text, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return text
	}
	return path
}
