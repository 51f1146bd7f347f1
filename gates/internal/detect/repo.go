package detect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/pelletier/go-toml/v2"

	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/textfile"
)

// SampleHas reports whether one of the first few files holds one of the texts.
func (r *Repo) SampleHas(files []string, texts ...string) bool {
	return slices.ContainsFunc(files[:min(len(files), 8)], func(file string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(r.Text(file), text) })
	})
}

// maxManifest bounds each manifest, Makefile and script that is read.
const maxManifest = 4 << 20

// A Repo reads a tree, each file once. Folders are relative to the root, which is ".".
type Repo struct {
	Set
	// Root is the work tree on disk, or "".
	Root string
	// Paths are sorted, and Manifests are those of all the ecosystems.
	Paths, Manifests []string

	// tree is nil if files are read from the disk.
	tree   Tree
	cached map[string]any
	notes  []string
}

func (set Set) newRepo(tree Tree, root string) *Repo {
	r := set.Checkout(root)
	if r.tree, r.Paths = tree, tree.Paths(); !slices.IsSorted(r.Paths) {
		r.Paths = slices.Sorted(slices.Values(r.Paths))
	}
	return r
}

// Checkout reads the files that are on disk, and finds them by name alone: it has no Paths.
func (set Set) Checkout(root string) *Repo {
	r := &Repo{Set: set, Root: root, cached: map[string]any{}}
	for _, e := range set.Ecosystems {
		r.Manifests = append(r.Manifests, e.Manifests...)
	}
	return r
}

// Cached works something out once for each repository. The key says what, as in "text "+file.
func Cached[T any](r *Repo, key string, compute func() T) T {
	value, ok := r.cached[key].(T)
	if !ok {
		value = compute()
		r.cached[key] = value
	}
	return value
}

// Note tells the user what no gate checks.
func (r *Repo) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// Has reports whether there is such a file.
func (r *Repo) Has(file string) bool {
	if r.tree == nil {
		info, err := os.Stat(filepath.Join(r.Root, file))
		return filepath.IsLocal(file) && err == nil && info.Mode().IsRegular() && info.Size() <= maxManifest
	}
	_, found := slices.BinarySearch(r.Paths, file)
	return found
}

// First returns the path of the first of the names that a folder holds, or "".
func (r *Repo) First(dir string, names ...string) string {
	for _, name := range names {
		if file := path.Join(dir, name); r.Has(file) {
			return file
		}
	}
	return ""
}

// Nearest is first for a folder and then each of its parents.
func (r *Repo) Nearest(dir string, names ...string) string {
	for _, parent := range Upwards(dir) {
		if file := r.First(parent, names...); file != "" {
			return file
		}
	}
	return ""
}

// Under lists the files below a folder.
func (r *Repo) Under(dir string) []string {
	if dir == "." {
		return r.Paths
	}
	start, _ := slices.BinarySearch(r.Paths, dir+"/")
	end, _ := slices.BinarySearch(r.Paths, dir+"0") // "0" follows "/"
	return r.Paths[start:end]
}

// Owned lists a project's matching files: not fixtures, and not those of a project nested in it.
func (r *Repo) Owned(dir, manifest string, match func(file string) bool) []string {
	return lists.Filter(r.Under(dir), func(file string) bool {
		if !match(file) || IsFixture(Relative(dir, path.Dir(file))) {
			return false
		}
		owner := r.Nearest(path.Dir(file), manifest)
		return owner == "" || !Within(dir, path.Dir(owner)) || path.Dir(owner) == dir
	})
}

// Glob lists the files of one folder whose names match.
func (r *Repo) Glob(dir, pattern string) (files []string) {
	if r.tree == nil {
		files, _ = fs.Glob(os.DirFS(r.Root), path.Join(dir, pattern))
	}
	for _, file := range r.Under(dir) {
		if ok, _ := path.Match(pattern, Relative(dir, file)); ok {
			files = append(files, file)
		}
	}
	return files
}

// Text is a file's content, or "" if it is absent or unreadable, which is noted.
func (r *Repo) Text(file string) string {
	if !r.Has(file) {
		return ""
	}
	return Cached(r, "text "+file, func() string {
		data, err := r.read(file)
		if err == nil && len(data) > maxManifest {
			err = textfile.TooLarge(file, maxManifest)
		}
		if err != nil {
			r.Note("%s was not read: %v.", file, err)
			return ""
		}
		text, err := textfile.Decode(file, data)
		if err != nil {
			// Commands are ASCII even where a comment is in a legacy encoding.
			return strings.ReplaceAll(strings.ToValidUTF8(string(data), "?"), "\r\n", "\n")
		}
		return text
	})
}

func (r *Repo) read(file string) ([]byte, error) {
	if r.tree == nil {
		return os.ReadFile(filepath.Join(r.Root, file))
	}
	return r.tree.ReadFile(file)
}

// TOML decodes a file, and notes bad syntax. A value of an unexpected type is left for the file's own tool to explain.
func TOML[T any](r *Repo, file string) T {
	return Cached(r, "toml "+file, func() (value T) {
		text := []byte(r.Text(file))
		if toml.Unmarshal(text, &value) != nil {
			if bad, ok := errors.AsType[*toml.DecodeError](toml.Unmarshal(text, &map[string]any{})); ok {
				line, _ := bad.Position()
				r.Note("%s:%d: not valid TOML (%v); fix it so that its settings can be read.", file, line, bad)
			}
		}
		return value
	})
}

// Ignored reports whether a file or folder may be written without changing the tree.
func (r *Repo) Ignored(file string) bool {
	if !filepath.IsLocal(file) {
		return true
	} else if r.Has(file) || len(r.Under(file)) > 0 {
		return false
	}
	var patterns []gitignore.Pattern
	for _, dir := range slices.Backward(Upwards(path.Dir(file))) {
		var domain []string
		if dir != "." {
			domain = strings.Split(dir, "/")
		}
		for line := range strings.SplitSeq(r.Text(path.Join(dir, ".gitignore")), "\n") {
			if strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, domain))
			}
		}
	}
	return gitignore.NewMatcher(patterns).Match(strings.Split(file+"/file", "/"), false)
}

// CIText joins the repository's CI configuration, which shows the checks that it asks for.
func (r *Repo) CIText() string {
	text := r.Text(".gitlab-ci.yml") + r.Text(".pre-commit-config.yaml")
	for _, file := range r.Under(".github/workflows") {
		text += "\n" + r.Text(file)
	}
	return text
}

// OnDisk reports whether something is in the work tree, ignored or not.
func (r *Repo) OnDisk(file string) bool {
	_, err := os.Stat(filepath.Join(r.Root, file))
	return r.Root != "" && err == nil
}

// Installed finds something on disk in a folder or a parent, and returns its path from that folder.
func (r *Repo) Installed(dir, file string) string {
	for i, parent := range Upwards(dir) {
		if r.OnDisk(path.Join(parent, file)) {
			return strings.Repeat("../", i) + file
		}
	}
	return ""
}

// Which finds a program on the PATH, or gives "".
func Which(program string) string {
	file, _ := exec.LookPath(program)
	return file
}

// Upwards lists a folder and its parents, ending with the root.
func Upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// Within reports whether a folder is the parent or lies below it.
func Within(parent, dir string) bool {
	return parent == "." || parent == dir || strings.HasPrefix(dir, parent+"/")
}

// Relative is the path of a file from a folder that holds it.
func Relative(dir, file string) string {
	if dir == file {
		return "."
	}
	return strings.TrimPrefix(file, dir+"/")
}

// projectDirs lists the root and each folder with a manifest, parents first.
func (r *Repo) projectDirs() []string {
	var dirs []string
	for _, file := range r.Paths {
		if slices.Contains(r.Manifests, path.Base(file)) {
			dir := path.Dir(file)
			isMember := func(e Ecosystem) bool { return e.IsMember != nil && e.IsMember(r, dir) }
			if dir != "." && (!IsAside(dir) || slices.ContainsFunc(r.Ecosystems, isMember)) {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.SortFunc(dirs, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return append([]string{"."}, slices.Compact(dirs)...)
}

const (
	fixtureDirs shell.Words = "testdata test-data test_data fixture fixtures __fixtures__ test-fixtures vendor vendored node_modules " +
		"third_party third-party thirdparty 3rdparty site-packages venv"
	asideDirs shell.Words = "example examples sample samples demo demos doc docs documentation website playground playgrounds " +
		"template templates bench benches benchmark benchmarks fuzz test tests __tests__ e2e external extern dist"
)

// IsFixture reports whether a folder holds test data, other people's code or a tool's own files.
func IsFixture(dir string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(name string) bool {
		return fixtureDirs.Has(name) || len(name) > 1 && name[0] == '.' || strings.Contains(name, "{{")
	})
}

// IsAside reports whether a folder is not the product.
func IsAside(dir string) bool { return IsFixture(dir) || asideRoot(dir) != "" }

func asideRoot(dir string) string {
	names := strings.Split(dir, "/")
	for i, name := range names {
		if asideDirs.Has(strings.TrimLeft(strings.ToLower(name), "_")) {
			return strings.Join(names[:i+1], "/")
		}
	}
	return ""
}
