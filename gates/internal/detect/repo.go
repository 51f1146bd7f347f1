package detect

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/flow/flow/internal/textfile"
)

// maxManifest bounds each manifest, Makefile and script that is read.
const maxManifest = 4 << 20

// A repo reads a tree, each file once. Folders are relative to the root, which is ".".
type repo struct {
	tree     Tree
	root     string
	paths    []string
	texts    map[string]string
	packages map[string]*packageJSON
	recipes  map[string]*recipeFile
	notes    []string
}

func newRepo(tree Tree, root string) *repo {
	paths := tree.Paths()
	if !slices.IsSorted(paths) {
		paths = slices.Sorted(slices.Values(paths))
	}
	return &repo{tree: tree, root: root, paths: paths, texts: map[string]string{}, packages: map[string]*packageJSON{}, recipes: map[string]*recipeFile{}}
}

func (r *repo) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *repo) has(file string) bool {
	_, found := slices.BinarySearch(r.paths, file)
	return found
}

// first returns the path of the first of the names that a folder holds, or "".
func (r *repo) first(dir string, names ...string) string {
	for _, name := range names {
		if file := path.Join(dir, name); r.has(file) {
			return file
		}
	}
	return ""
}

// nearest is first for a folder and then each of its parents.
func (r *repo) nearest(dir string, names ...string) string {
	for _, parent := range upwards(dir) {
		if file := r.first(parent, names...); file != "" {
			return file
		}
	}
	return ""
}

// under lists the files below a folder.
func (r *repo) under(dir string) []string {
	if dir == "." {
		return r.paths
	}
	start, _ := slices.BinarySearch(r.paths, dir+"/")
	end, _ := slices.BinarySearch(r.paths, dir+"0") // "0" follows "/"
	return r.paths[start:end]
}

// owned lists a project's matching files: not fixtures, and not those of a project nested in it.
func (r *repo) owned(dir, manifest string, match func(file string) bool) []string {
	var files []string
	for _, file := range r.under(dir) {
		if !match(file) || isFixture(relative(dir, path.Dir(file))) {
			continue
		}
		if owner := r.nearest(path.Dir(file), manifest); owner == "" || !within(dir, path.Dir(owner)) || path.Dir(owner) == dir {
			files = append(files, file)
		}
	}
	return files
}

// text is a file's content, or "" if it is absent or unreadable, which is noted.
func (r *repo) text(file string) string {
	text, seen := r.texts[file]
	if seen || !r.has(file) {
		return text
	}
	data, err := r.tree.ReadFile(file)
	if err == nil && len(data) > maxManifest {
		err = textfile.TooLarge(file, maxManifest)
	}
	if err == nil {
		if text, err = textfile.Decode(file, data); err != nil {
			// Commands are ASCII even where a comment is in a legacy encoding.
			text, err = strings.ReplaceAll(strings.ToValidUTF8(string(data), "?"), "\r\n", "\n"), nil
		}
	}
	if err != nil {
		r.note("%s was not read: %v.", file, err)
	}
	r.texts[file] = text
	return text
}

// ignored reports whether a file or folder may be written without changing the tree.
func (r *repo) ignored(file string) bool {
	if !filepath.IsLocal(file) {
		return true
	} else if r.has(file) || len(r.under(file)) > 0 {
		return false
	}
	var patterns []gitignore.Pattern
	for _, dir := range slices.Backward(upwards(path.Dir(file))) {
		var domain []string
		if dir != "." {
			domain = strings.Split(dir, "/")
		}
		for line := range strings.SplitSeq(r.text(path.Join(dir, ".gitignore")), "\n") {
			if strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, domain))
			}
		}
	}
	return gitignore.NewMatcher(patterns).Match(strings.Split(file+"/file", "/"), false)
}

// ciText joins the repository's CI configuration, which shows the checks that it asks for.
func (r *repo) ciText() string {
	text := r.text(".gitlab-ci.yml") + r.text(".pre-commit-config.yaml")
	for _, file := range r.under(".github/workflows") {
		text += "\n" + r.text(file)
	}
	return text
}

func (r *repo) onDisk(file string) bool {
	_, err := os.Stat(filepath.Join(r.root, file))
	return r.root != "" && err == nil
}

// installed finds something on disk in a folder or a parent, and returns its path from that folder.
func (r *repo) installed(dir, file string) string {
	for i, parent := range upwards(dir) {
		if r.onDisk(path.Join(parent, file)) {
			return strings.Repeat("../", i) + file
		}
	}
	return ""
}

func which(program string) string {
	file, _ := exec.LookPath(program)
	return file
}

// upwards lists a folder and its parents, ending with the root.
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

func within(parent, dir string) bool {
	return parent == "." || parent == dir || strings.HasPrefix(dir, parent+"/")
}

// relative is the path of a file from a folder that holds it.
func relative(dir, file string) string {
	if dir == file {
		return "."
	}
	return strings.TrimPrefix(file, dir+"/")
}

var manifests = []string{
	"go.mod", "package.json", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt", "manage.py",
	"Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "CMakeLists.txt",
}

// projectDirs lists the root and each folder with a manifest, parents first.
func (r *repo) projectDirs() []string {
	var dirs []string
	for _, file := range r.paths {
		if slices.Contains(manifests, path.Base(file)) {
			if dir := path.Dir(file); dir != "." && (!isAside(dir) || r.isGoWorkMember(dir)) {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.SortFunc(dirs, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return append([]string{"."}, slices.Compact(dirs)...)
}

var (
	fixtureDirs = []string{"testdata", "test-data", "test_data", "fixture", "fixtures", "__fixtures__", "test-fixtures", "vendor", "vendored", "node_modules", "third_party", "third-party", "thirdparty", "3rdparty", "site-packages", "venv"}
	asideDirs   = []string{
		"example", "examples", "sample", "samples", "demo", "demos", "doc", "docs", "documentation", "website", "playground", "playgrounds",
		"template", "templates", "bench", "benches", "benchmark", "benchmarks", "fuzz", "test", "tests", "__tests__", "e2e", "external", "extern", "dist",
	}
)

// isFixture reports whether a folder holds test data, other people's code or a tool's own files.
func isFixture(dir string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(name string) bool {
		return slices.Contains(fixtureDirs, name) || len(name) > 1 && name[0] == '.' || strings.Contains(name, "{{")
	})
}

// isAside reports whether a folder is not the product.
func isAside(dir string) bool { return isFixture(dir) || asideRoot(dir) != "" }

func asideRoot(dir string) string {
	names := strings.Split(dir, "/")
	for i, name := range names {
		if slices.Contains(asideDirs, strings.TrimLeft(strings.ToLower(name), "_")) {
			return strings.Join(names[:i+1], "/")
		}
	}
	return ""
}
