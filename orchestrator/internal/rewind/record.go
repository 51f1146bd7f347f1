package rewind

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// MostIgnoredListed bounds what a run lists of ignored folders.
const MostIgnoredListed = 20000

// A Record is a work tree as it was. It copies only the files that git could not give back exactly.
type Record struct {
	Taken        int64            `json:"taken"`
	Files        []File           `json:"files"`
	Others       []inventory.Item `json:"others"`
	Repositories []Repository     `json:"repositories"`
	// Hidden are the Files that git has come to ignore.
	Hidden []inventory.Path `json:"hidden,omitempty"`
}

// A File has the bytes of its blob, unless CRLF or LFS is set.
type File struct {
	Path inventory.Path `json:"path"`
	Entry
	// CRLF says that each line of the blob ended so on disk.
	CRLF bool `json:"crlf,omitempty"`
	// LFS is where git-lfs keeps the bytes.
	LFS string `json:"lfs,omitempty"`
}

// A Repository is the outermost one, at ".", or one inside it.
type Repository struct {
	Dir    inventory.Path `json:"dir"`
	GitDir string         `json:"git_dir,omitempty"`
	// Refs sums up HEAD, the branches and the tags.
	Refs string `json:"refs"`
}

// Take records the work tree, of which tree is a fresh snapshot. The paths in known count even if git now ignores them.
func Take(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID, known []inventory.Path) (*Record, error) {
	s, err := openSite(workspace)
	if err != nil {
		return nil, err
	}
	defer s.close()
	r := &Record{Taken: time.Now().UnixNano()}
	parts, err := plumbing.Of(workspace).Parts(ctx, string(tree))
	if err != nil {
		return nil, err
	}
	var unconverted []string
	counted := map[string]bool{}
	for _, part := range parts {
		r.Repositories = append(r.Repositories, Repository{inventory.Path(part.Dir), part.GitDir, s.refs(ctx, part.Dir)})
		var present []sizedFile
		for _, file := range part.Files {
			if info, err := os.Lstat(s.abs(file.Path)); err == nil && !info.IsDir() {
				counted[file.Path] = true
				present = append(present, sizedFile{File: File{Path: inventory.Path(file.Path), Entry: Entry{info.Mode(), file.ID}}, size: info.Size()})
			}
		}
		if err := askGit(ctx, part.Git, part.Dir, present); err != nil {
			return nil, err
		} else if err := s.findForms(ctx, part.GitDir, present); err != nil {
			return nil, err
		}
		for _, file := range present {
			if file.converted() && !file.CRLF && file.LFS == "" {
				unconverted = append(unconverted, string(file.Path))
			} else {
				r.Files = append(r.Files, file.File)
			}
		}
		// Without this file, a submodule that was deleted would come back as a plain folder.
		if link, exists := s.look(path.Join(part.Dir, ".git")); exists && part.Dir != "." && !link.Mode.IsDir() {
			unconverted, counted[string(link.Path)] = append(unconverted, string(link.Path)), true
		}
	}
	for _, name := range known {
		if counted[string(name)] {
			continue
		} else if item, exists := s.lookExactly(string(name)); exists && (item.Mode.IsRegular() || item.Mode.Type() == fs.ModeSymlink) {
			unconverted, r.Hidden, counted[string(name)] = append(unconverted, string(name)), append(r.Hidden, name), true
		}
	}
	kept, err := s.read(ctx, unconverted)
	for _, name := range unconverted {
		if kept[name].ID != "" {
			r.Files = append(r.Files, File{Path: inventory.Path(name), Entry: kept[name]})
		}
	}
	r.Others = inventory.Take(s.Root, s.Home, slices.Collect(maps.Keys(counted)), MostIgnoredListed)
	return r, err
}

func (s *site) refs(ctx context.Context, dir string) string {
	// This fails before the first commit.
	out, _ := git.Command{Dir: s.abs(dir)}.Output(ctx, "show-ref", "--head", "--heads", "--tags")
	return fmt.Sprintf("%x", sha256.Sum256(out))[:16]
}

type sizedFile struct {
	File
	size, blobSize int64
	filtered       bool
}

// converted reports whether the blob may differ from the file. Only a filter or an encoding can keep the size.
func (f sizedFile) converted() bool {
	return f.Mode.IsRegular() && (f.filtered || f.size != f.blobSize)
}

// askGit fills in the blobs' sizes and the attributes of files in the repository at dir.
func askGit(ctx context.Context, run func(context.Context, []byte, ...string) ([]byte, error), dir string, files []sizedFile) error {
	if len(files) == 0 {
		return nil
	}
	var ids, names []byte
	for _, file := range files {
		ids = append(append(ids, file.ID...), '\n')
		names = append(append(names, strings.TrimPrefix(string(file.Path), dir+"/")...), 0)
	}
	sizes, err := run(ctx, ids, "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	attributes, err := run(ctx, names, "check-attr", "--all", "-z", "--stdin")
	if err != nil {
		return err
	}
	filtered := map[string]bool{}
	for answer := range slices.Chunk(strings.Split(string(attributes), "\x00"), 3) {
		if len(answer) == 3 && (answer[1] == "filter" || answer[1] == "working-tree-encoding") {
			filtered[path.Join(dir, answer[0])] = true
		}
	}
	for i, line := range strings.SplitN(string(sizes), "\n", len(files)+1)[:len(files)] {
		if files[i].blobSize, err = strconv.ParseInt(line, 10, 64); err != nil {
			files[i].blobSize = -1
		}
		files[i].filtered = filtered[string(files[i].Path)]
	}
	return nil
}

const (
	largestPointer = 1024
	largestText    = 8 << 20
)

// findForms spares the copy of the two kinds of converted file that a repository may be full of.
func (s *site) findForms(ctx context.Context, gitDir string, files []sizedFile) error {
	mayPoint := func(f sizedFile) bool { return f.converted() && f.filtered && f.blobSize < min(f.size, largestPointer) }
	pointers := lists.Map(lists.Filter(files, mayPoint), func(f sizedFile) string { return f.ID })
	if err := s.fetch(ctx, pointers, Repository{GitDir: gitDir}); err != nil {
		return err
	}
	for i, file := range files {
		if mayPoint(file) {
			files[i].LFS = lfsObject(gitDir, s.copyOf(file.ID), file.size)
		}
		if file.converted() && files[i].LFS == "" && file.size > file.blobSize && file.size <= largestText {
			content, _ := os.ReadFile(s.abs(string(file.Path)))
			files[i].CRLF = allCRLF(content) && isBlob(bytes.NewReader(bytes.ReplaceAll(content, crlf, lf)), file.blobSize, file.ID)
		}
	}
	return nil
}

func lfsObject(gitDir, pointerFile string, size int64) string {
	pointer, _ := os.ReadFile(pointerFile)
	var oid string
	if _, err := fmt.Sscanf(string(pointer), "version https://git-lfs.github.com/spec/v1\noid sha256:%64s", &oid); err != nil || len(oid) < 4 {
		return ""
	}
	object := filepath.Join(gitDir, "lfs", "objects", oid[:2], oid[2:4], filepath.Base(oid))
	if info, err := os.Stat(object); err != nil || info.Size() != size {
		return ""
	}
	return object
}

var crlf, lf = []byte("\r\n"), []byte("\n")

func allCRLF(text []byte) bool {
	return bytes.Contains(text, crlf) && bytes.Count(text, crlf) == bytes.Count(text, lf)
}

func isBlob(content io.Reader, size int64, id string) bool {
	sum := sha256.New()
	if len(id) == 2*sha1.Size {
		sum = sha1.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	_, err := io.Copy(sum, content)
	return err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == id
}

// restore keeps the bytes that recorded files had, and returns their entries. Those that are gone have none.
func (s *site) restore(ctx context.Context, files []File, repositories []Repository) (map[string]Entry, error) {
	if err := s.fetch(ctx, lists.Map(files, func(f File) string { return f.ID }), repositories...); err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, file := range files {
		source := cmp.Or(file.LFS, s.copyOf(file.ID))
		if _, err := os.Stat(source); err != nil {
			continue
		} else if file.CRLF {
			content, err := os.ReadFile(source)
			if err != nil {
				return nil, err
			} else if source, err = s.draft(bytes.ReplaceAll(content, lf, crlf)); err != nil {
				return nil, err
			}
		}
		sources[string(file.Path)] = source
	}
	ids, err := s.keep(ctx, sources)
	entries := map[string]Entry{}
	for _, file := range files {
		if id := ids[string(file.Path)]; id != "" {
			entries[string(file.Path)] = Entry{file.Mode, id}
		}
	}
	return entries, err
}
