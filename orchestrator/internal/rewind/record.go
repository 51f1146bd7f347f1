package rewind

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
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
	Files        []*File          `json:"files"`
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
	// Stamp sums up git's blob, the size and the time. While it stays the same, the file need not be read again.
	Stamp uint32 `json:"stamp"`

	size, blobSize int64
	filtered       bool
}

// A Repository is the outermost one, at ".", or one inside it.
type Repository struct {
	Dir    inventory.Path `json:"dir"`
	GitDir string         `json:"git_dir,omitempty"`
	// Refs sums up HEAD, the branches and the tags.
	Refs string `json:"refs"`
	// Stashes have a commit and a subject each.
	Stashes []string `json:"stashes,omitempty"`

	files []*File
	git   gitFunc
}

// A gitFunc runs git in one repository.
type gitFunc func(ctx context.Context, stdin []byte, args ...string) ([]byte, error)

// Take records the work tree, of which tree is a fresh snapshot. The paths in known count even if git now ignores them.
func Take(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID, known []inventory.Path) (*Record, error) {
	s, err := openSite(workspace)
	if err != nil {
		return nil, err
	}
	defer s.close()
	r, err := s.list(ctx, tree, known)
	if err != nil {
		return nil, err
	}
	inventory.SumUp(s.Root, r.Others)
	for _, repository := range r.Repositories {
		if err := askGit(ctx, repository); err != nil {
			return nil, err
		} else if err := s.findForms(ctx, repository); err != nil {
			return nil, err
		}
	}
	toCopy := lists.Filter(r.Files, func(f *File) bool { return f.ID == "" || f.converted() && !f.CRLF && f.LFS == "" })
	kept, err := s.read(ctx, lists.Map(toCopy, func(f *File) string { return string(f.Path) }))
	for _, file := range toCopy {
		file.ID = cmp.Or(kept[string(file.Path)].ID, file.ID)
	}
	return r, err
}

// list makes a record without reading a file. One that is in no tree has no ID.
func (s *site) list(ctx context.Context, tree evidence.TreeID, known []inventory.Path) (*Record, error) {
	r, counted := &Record{Taken: time.Now().UnixNano()}, map[string]bool{}
	add := func(name, id string) bool {
		info, err := os.Lstat(s.abs(name))
		if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
			return false
		}
		stamp := crc32.ChecksumIEEE(fmt.Append(nil, id, info.Size(), info.ModTime().UnixNano()))
		r.Files = append(r.Files, &File{Path: inventory.Path(name), Entry: Entry{info.Mode(), id}, Stamp: stamp, size: info.Size()})
		counted[name] = true
		return true
	}
	parts, err := plumbing.Of(s.Workspace).Parts(ctx, string(tree))
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		first := len(r.Files)
		for _, file := range part.Files {
			add(file.Path, file.ID)
		}
		repository := Repository{inventory.Path(part.Dir), part.GitDir, s.refs(ctx, part.Dir), s.stashes(ctx, part.Dir),
			r.Files[first:], part.Git}
		r.Repositories = append(r.Repositories, repository)
		if part.Dir != "." {
			// Without this file, a submodule that was deleted would come back as a plain folder.
			add(path.Join(part.Dir, ".git"), "")
		}
	}
	for _, name := range known {
		if counted[string(name)] {
			continue
		} else if _, exists := s.lookExactly(string(name)); exists && add(string(name), "") {
			r.Hidden = append(r.Hidden, name)
		}
	}
	r.Others = inventory.Take(s.Root, s.Home, slices.Collect(maps.Keys(counted)), MostIgnoredListed)
	return r, nil
}

func (s *site) refs(ctx context.Context, dir string) string {
	// This fails before the first commit.
	out, _ := git.Command{Dir: s.abs(dir)}.Output(ctx, "show-ref", "--head", "--heads", "--tags")
	return fmt.Sprintf("%x", sha256.Sum256(out))[:16]
}

func (s *site) stashes(ctx context.Context, dir string) []string {
	// This fails where there is no stash.
	out, _ := git.Command{Dir: s.abs(dir)}.Output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--abbrev=12", "--format=%h (%gs)",
		"refs/stash", "--")
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}
