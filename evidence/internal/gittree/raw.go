package gittree

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
)

// A Part is one repository's share of a snapshot.
type Part struct {
	// Dir is "." for the outermost repository. GitDir is the folder with its objects.
	Dir, GitDir string
	// Files are named from the outermost root.
	Files []Entry

	repo *Repo
}

// Parts lists a snapshot, and those of the inner repositories that it names and that are on disk.
func (r *Repo) Parts(ctx context.Context, tree string) ([]Part, error) {
	return r.parts(ctx, ".", tree)
}

func (r *Repo) parts(ctx context.Context, dir, tree string) ([]Part, error) {
	entries, err := r.List(ctx, tree)
	if err != nil {
		return nil, err
	}
	parts := []Part{{Dir: dir, GitDir: r.CommonDir, repo: r}}
	for _, entry := range entries {
		name := entry.Path
		if entry.Path = path.Join(dir, name); entry.Mode != submoduleMode {
			parts[0].Files = append(parts[0].Files, entry)
		} else if inner := r.inner(ctx, name); inner != nil {
			more, err := inner.parts(ctx, entry.Path, entry.ID)
			if err != nil {
				return nil, fmt.Errorf("cannot read the repository in %s: %w", entry.Path, err)
			}
			parts = append(parts, more...)
		}
	}
	return parts, nil
}

// Inventory lists what lies beside the files of a snapshot that was just taken. See [inventory.Take].
func (r *Repo) Inventory(ctx context.Context, tree string, limit int) ([]inventory.Item, error) {
	parts, err := r.Parts(ctx, tree)
	if err != nil {
		return nil, err
	}
	var counted []string
	for _, part := range parts {
		counted = append(counted, lists.Map(part.Files, func(e Entry) string { return e.Path })...)
	}
	items := inventory.Take(r.Root, r.private, counted, limit)
	inventory.SumUp(r.Root, items)
	return items, nil
}

// Git runs git in the part's repository. See [Repo.Git].
func (p Part) Git(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	return p.repo.git(ctx, nil, stdin, args...)
}

// Keep stores files byte for byte among flow's own objects, even those that the repository has, and returns their IDs.
func (r *Repo) Keep(ctx context.Context, files []string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var list strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, file := range files {
		list.WriteString(`"` + quote.Replace(file) + "\"\n")
	}
	out, err := r.git(ctx, []string{"GIT_ALTERNATE_OBJECT_DIRECTORIES="}, []byte(list.String()),
		"-c", "core.bigFileThreshold=8m", "hash-object", "-w", "--no-filters", "--stdin-paths")
	return strings.Fields(string(out)), err
}

// Extract writes blobs into dir, each under its ID, and leaves out those that are gone.
// They are flow's own, or else in gitDir, which defaults to this repository's.
func (r *Repo) Extract(ctx context.Context, gitDir string, ids []string, dir string) error {
	if len(ids) == 0 {
		return nil
	}
	source := &Repo{Root: r.Root, CommonDir: cmp.Or(gitDir, r.CommonDir), private: r.private}
	command, args := source.command(nil, []byte(strings.Join(ids, "\n")+"\n"), "cat-file", "--batch=%(objectname) %(objectsize)")
	reader, writer := io.Pipe()
	defer reader.Close()
	command.Stdout = writer
	go func() {
		_, err := command.Output(ctx, args...)
		writer.CloseWithError(err)
	}()
	stream := bufio.NewReader(reader)
	for range ids {
		header, err := stream.ReadString('\n')
		if err != nil {
			return err
		}
		id, rest, _ := strings.Cut(strings.TrimSpace(header), " ")
		size, err := strconv.ParseInt(rest, 10, 64)
		if err != nil {
			continue
		}
		file, err := os.Create(filepath.Join(dir, id))
		if err != nil {
			return err
		}
		_, err = io.CopyN(file, stream, size)
		if _, discardErr := stream.Discard(1); cmp.Or(err, file.Close(), discardErr) != nil {
			return fmt.Errorf("cannot copy the object %s to %s", id, dir)
		}
	}
	return nil
}
