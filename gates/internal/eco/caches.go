package eco

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/disk"
)

// A Place is the work tree or a scratch copy, just before a gate runs there.
type Place struct {
	*results.Invocation
	// Root is the place's folder and WorkTree the user's. They differ in a copy.
	Root, WorkTree string
	// Caches is the place's own folder. Commands can write there, and flow may remove anything in it.
	Caches string
	// WorkTreeCaches is that folder of the work tree's, which a copy may read.
	WorkTreeCaches string
	// Paths are the files of its tree, and Submodules those of them that are folders.
	Paths, Submodules []string
	// Afterwards is called when the gate has ended.
	Afterwards []func()

	folders map[string]time.Time
}

// IsCopy reports whether the place is a scratch copy, which must write to none of the user's caches.
func (p *Place) IsCopy() bool { return p.Root != p.WorkTree }

// Own is the path of a cache in the place's own folder.
func (p *Place) Own(name string) string { return filepath.Join(p.Caches, name) }

// Redirect gives each variable a cache in the place's own folder.
func (p *Place) Redirect(names ...string) (env []string) {
	for _, name := range names {
		env = append(env, name+"="+p.Own(name))
	}
	return env
}

// Files lists the tree's files whose names match, by their full paths. It looks inside submodules.
func (p *Place) Files(match func(name string) bool) (files []string) {
	for _, name := range p.Paths {
		if match(filepath.Base(name)) {
			files = append(files, filepath.Join(p.Root, name))
		}
	}
	for _, folder := range p.Submodules {
		_ = filepath.WalkDir(filepath.Join(p.Root, folder), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && match(entry.Name()) {
				files = append(files, file)
			}
			return nil
		})
	}
	return files
}

// An Edit holds the two times of a file. Tools trust Claimed, the modification time, which mv and cp -p carry over from
// another file. Actual is when the file last changed in any way, and no program can set it.
type Edit struct {
	Claimed, Actual time.Time
	Size            int64
}

// Hides reports whether a tool that read the file at some time takes it for unchanged since, though it may have changed.
func (e Edit) Hides(read time.Time) bool {
	return e.Actual.After(e.Claimed) && !read.Before(e.Claimed) && !read.After(e.Actual)
}

// LastEdit is zero for a missing file.
func (p *Place) LastEdit(file string) Edit {
	info, err := os.Stat(file)
	if err != nil {
		return Edit{}
	}
	return Edit{Claimed: info.ModTime(), Actual: later(disk.ChangeTime(file), p.moved(filepath.Dir(file))), Size: info.Size()}
}

// moved is when a folder of the place, or one above it, was last renamed. That leaves the times of its files as they were.
func (p *Place) moved(folder string) time.Time {
	if at, known := p.folders[folder]; known {
		return at
	} else if name, inside := disk.Inside(p.Root, folder); !inside || name == "." {
		return time.Time{}
	}
	at := p.moved(filepath.Dir(folder))
	// A new entry sets both of a folder's times.
	if info, err := os.Stat(folder); err == nil && disk.ChangeTime(folder).After(info.ModTime()) {
		at = later(at, disk.ChangeTime(folder))
	}
	if p.folders == nil {
		p.folders = map[string]time.Time{}
	}
	p.folders[folder] = at
	return at
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Written is a file's modification time, or zero.
func Written(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
