package setup

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // It is how git names content.
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/sweep"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/version"
)

// Both hold one value for each work tree.
const (
	layouts     = memo.Table[layout]("layout/2")
	readFolders = memo.Table[map[string]readFolder]("layout-folders/2")
)

// A layout is how the work tree differs from its snapshot.
type layout struct {
	// Stamp, if set, is the state of the disk for which this holds.
	Stamp string `json:"stamp,omitempty"`
	// Extra is what the snapshot leaves out, but for Caches: ignored paths, empty folders, and what is in submodules.
	Extra  []string `json:"extra,omitempty"`
	Caches []string `json:"caches,omitempty"`
	// Raw has the files whose bytes or mode on disk are not what the snapshot says, such as after git has changed their line ends.
	Raw Parts `json:"raw,omitempty"`
	// Outside is what the tree's links and manifests point at.
	Outside []string `json:"outside,omitempty"`
	// Imported are the paths by which its code climbs out of the root, as in require("../../lib").
	Imported []string `json:"imported,omitempty"`
}

// A readFolder saves reading a folder's files again while their metadata is the same.
type readFolder struct {
	Stamp    string   `json:"stamp,omitempty"`
	Raw      Parts    `json:"raw,omitempty"`
	Imported []string `json:"imported,omitempty"`

	extra []string
}

const (
	// A larger file is known by its metadata.
	largestRead = 1 << 20
	// More raw files than this are one part, named allRaw.
	mostRaw = 500
	allRaw  = "the line ends or mode of a tracked file"
)

// rawFor leaves out the files that a gate's paths do not cover.
func (l layout) rawFor(gate config.Gate) Parts {
	raw := Parts{}
	for name, value := range l.Raw {
		if len(gate.Paths) == 0 || name == allRaw || config.Match(gate.Paths, name) {
			raw[name] = value
		}
	}
	return raw
}

// layoutOf costs nothing more when the snapshot has just found the tracked files and their folders as they were.
func layoutOf(ctx context.Context, workspace *evidence.Workspace, tree *snapshot.Tree) (layout, error) {
	root := workspace.Root
	_, stamp := plumbing.Of(workspace).Stamp()
	if stamp != "" {
		stamp = hash(stamp, string(tree.ID), version.String())
		if kept, _, err := layouts.Get(ctx, workspace.Store, root); err != nil || kept.Stamp == stamp {
			return kept, err
		}
	}
	folders, err := readAll(ctx, workspace, tree)
	if err != nil {
		return layout{}, err
	}
	l := layout{Stamp: stamp, Raw: Parts{}, Outside: work.NamedBy(tree, root)}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		maps.Copy(l.Raw, folders[dir].Raw)
		l.Imported = append(l.Imported, folders[dir].Imported...)
		for _, name := range folders[dir].extra {
			isCache := work.IsLeftOut(root, name) && !work.IsLinked(root, name) && !all.Footprint().Locks.Has(path.Base(name))
			if name = strings.TrimSuffix(name, "/"); isCache {
				l.Caches = append(l.Caches, name)
			} else {
				l.Extra = append(l.Extra, name)
			}
		}
	}
	slices.Sort(l.Imported)
	l.Imported = slices.Compact(l.Imported)
	if len(l.Raw) > mostRaw {
		l.Raw = Parts{allRaw: l.Raw.Sum()}
	}
	if stamp != "" {
		err = layouts.Put(ctx, workspace.Store, root, l)
	}
	return l, err
}

// readAll holds each folder of a tree against the disk.
func readAll(ctx context.Context, workspace *evidence.Workspace, tree *snapshot.Tree) (map[string]readFolder, error) {
	files, err := tree.Files()
	if err != nil {
		return nil, err
	}
	earlier, _, err := readFolders.Get(ctx, workspace.Store, workspace.Root)
	if err != nil {
		return nil, err
	}
	// A folder is there as the zero File.
	tracked := map[string]map[string]evidence.File{".": {}}
	for _, file := range files {
		for at, known := file.Path, false; !known; at, file = path.Dir(at), (evidence.File{}) {
			if _, known = tracked[path.Dir(at)]; !known {
				tracked[path.Dir(at)] = map[string]evidence.File{}
			}
			tracked[path.Dir(at)][path.Base(at)] = file
		}
	}
	dirs := slices.Collect(maps.Keys(tracked))
	read := make([]readFolder, len(dirs))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, dir := range dirs {
		group.Go(func() error {
			if ctx.Err() == nil {
				read[i] = readOne(workspace, dir, tracked[dir], earlier[dir])
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	folders, same := map[string]readFolder{}, true
	for i, dir := range dirs {
		folders[dir], same = read[i], same && read[i].Stamp == earlier[dir].Stamp
	}
	if same {
		return folders, nil
	}
	return folders, readFolders.Put(ctx, workspace.Store, workspace.Root, folders)
}

func readOne(workspace *evidence.Workspace, dir string, tracked map[string]evidence.File, earlier readFolder) (read readFolder) {
	began, onDisk := time.Now(), filepath.Join(workspace.Root, dir)
	entries, _ := sweep.List(onDisk, false)
	var stamps []byte
	var present []sweep.Entry
	settled := true
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		switch file, known := tracked[entry.Name]; {
		case known && file.Mode != "160000":
			stamps, present = append(entry.Append(stamps), file.Mode+file.ID...), append(present, entry)
			settled = settled && (entry.Mode.IsDir() || began.After(sweep.Settles(entry.Changed)))
		case name == ".git" || filepath.Join(onDisk, entry.Name) == workspace.Home:
		case entry.Mode.IsDir():
			read.extra = append(read.extra, name+"/")
		default:
			read.extra = append(read.extra, name)
		}
	}
	if sum := sha256.Sum256(stamps); settled {
		read.Stamp = fmt.Sprintf("%x %d", sum[:12], len(tracked))
	}
	if settled && read.Stamp == earlier.Stamp {
		read.Raw, read.Imported = earlier.Raw, earlier.Imported
		return read
	}
	read.Raw = Parts{}
	for _, entry := range present {
		switch file := tracked[entry.Name]; {
		case !entry.Mode.IsRegular():
		case entry.Size > largestRead:
			read.Raw[path.Join(dir, entry.Name)] = hash(string(entry.Append(nil)))
		default:
			content, _ := os.ReadFile(filepath.Join(onDisk, entry.Name))
			if value := rawValue(content, entry, file); value != "" {
				read.Raw[path.Join(dir, entry.Name)] = value
			}
			read.Imported = append(read.Imported, importedFrom(workspace.Root, file.Path, content)...)
		}
	}
	// A sparse checkout has files in its snapshot that are not on disk.
	if len(present) < len(tracked) {
		if absent := absentFrom(entries, tracked); len(absent) > 0 {
			read.Raw[dir+"/"] = hash(absent...)
		}
	}
	return read
}

func absentFrom(entries []sweep.Entry, tracked map[string]evidence.File) []string {
	absent := maps.Clone(tracked)
	for _, entry := range entries {
		delete(absent, entry.Name)
	}
	return slices.Sorted(maps.Keys(absent))
}

// rawValue is "" for a file that is as git would check it out with no conversion.
func rawValue(content []byte, entry sweep.Entry, file evidence.File) string {
	sum := sha256.New()
	if len(file.ID) == 2*sha1.Size {
		sum = sha1.New() //nolint:gosec // As above.
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	const groupWrite = 0o020 // which the umask decides
	id, mode := fmt.Sprintf("%x", sum.Sum(nil)), fmt.Sprintf("100%o", entry.Mode.Perm()&^groupWrite)
	if id == file.ID && mode == file.Mode {
		return ""
	}
	return hash(id, mode)
}

var quotedClimb = lazy.Regexp(`["'](\.\./[\w@./+-]+)["']`)

// importedFrom lists the quoted paths in a file of code that lead out of the root from its folder.
func importedFrom(root, file string, content []byte) (paths []string) {
	if !bytes.Contains(content, bytes.Repeat([]byte("../"), strings.Count(file, "/")+1)) || !all.Changes().IsCode(file) {
		return nil
	}
	for _, match := range quotedClimb().FindAllSubmatch(content, -1) {
		if named := filepath.Join(root, path.Dir(file), string(match[1])); !within(root, named) {
			paths = append(paths, named)
		}
	}
	return paths
}
