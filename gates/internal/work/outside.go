package work

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/textfile"
)

// OutsidePaths lists, sorted, the absolute paths outside the root that a tree depends on: the targets of its links, what its
// manifests name, a go.work beside or above it, and what their manifests name in turn. Each exists. One may hold the root.
func (c *Case) OutsidePaths(tree *snapshot.Tree) (outside []string) {
	root := c.Workspace.Root
	queue := NamedBy(tree, root)
	for dir := root; ; dir = filepath.Dir(dir) {
		if queue = append(queue, filepath.Join(dir, "go.work")); dir == filepath.Dir(dir) {
			break
		}
	}
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		file := queue[i]
		if _, err := os.Stat(file); err != nil || seen[file] {
			continue
		}
		seen[file], queue = true, append(queue, NamedOnDisk(file)...)
		if _, inside := disk.Inside(root, file); inside {
			continue
		}
		outside = append(outside, file)
		entries, _ := os.ReadDir(file)
		for _, entry := range entries {
			queue = append(queue, NamedOnDisk(filepath.Join(file, entry.Name()))...)
		}
	}
	slices.Sort(outside)
	return outside
}

var manifests = sync.OnceValue(func() []string { return all.Footprint().PathManifests.List() })

// IsManifest reports whether a file of this name may point at code outside its project.
func IsManifest(name string) bool { return eco.MatchName(manifests(), name) }

// NamedBy lists the absolute paths outside the root that a tree's own links and manifests point at.
func NamedBy(tree *snapshot.Tree, root string) (named []string) {
	files, _ := tree.Files()
	for _, file := range files {
		if at := file.Path; file.Mode == "120000" {
			named = append(named, disk.Abs(filepath.Join(root, path.Dir(at)), tree.Text(at)))
		} else if IsManifest(path.Base(at)) {
			named = append(named, namedIn(filepath.Join(root, at), []byte(tree.Text(at)))...)
		}
	}
	return slices.DeleteFunc(lists.Map(named, filepath.Clean), func(file string) bool {
		_, inside := disk.Inside(root, file)
		return inside
	})
}

// NamedOnDisk lists the absolute paths that a file points at, if it is a manifest.
func NamedOnDisk(file string) []string {
	if !IsManifest(filepath.Base(file)) {
		return nil
	}
	const largestManifest = 4 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largestManifest {
		return nil
	}
	content, _ := os.ReadFile(file)
	return namedIn(file, content)
}

func namedIn(file string, content []byte) []string {
	if text, err := textfile.Decode(file, content); err == nil {
		content = []byte(text)
	}
	return lists.Map(all.Ecosystems().PathsIn(filepath.Base(file), content), func(named string) string {
		return filepath.Clean(disk.Abs(filepath.Dir(file), filepath.FromSlash(named)))
	})
}
