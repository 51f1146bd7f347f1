package work_test

import (
	"cmp"
	"maps"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

func TestIsDocument(t *testing.T) {
	for file, want := range map[string]bool{
		"README.md": true, "LICENSE": true, "CHANGES.txt": true, "docs/a.rst": true, "docs/img/a.png": true, "notes/a.adoc": true,
		"a.png": false, "test_a.txt": false, "requirements.txt": false, "docs/conf.py": false, "a.mdx": false,
		"pkg/testdata/a.md": false, "tests/README.md": false, "src/__snapshots__/a.md": false, "src/main/resources/a.md": false,
	} {
		if work.IsDocument(file) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}

func TestWhatLeadsToADocument(t *testing.T) {
	type files = testkit.Files
	const guide = "docs/guide.md"
	py := func(code string) files { return files{"test_a.py": code} }
	for name, c := range map[string]struct {
		run, changed string
		files        files
		// want is a part of the reason, or "" if nothing leads to it.
		want string
	}{
		"comments":      {files: py("\"\"\"See README.md.\"\"\"\n# README.md\nx = 'a.b'.split('.')")},
		"another file":  {changed: guide, files: py(`open("docs/api.json"); open("README.md"); print("see the docs", "https://a.example/docs")`)},
		"packaging":     {files: files{"pyproject.toml": "[project]\nreadme = 'README.md'\n", "setup.py": "open('README.md')", "MANIFEST.in": "*.md"}},
		"an extra":      {changed: guide, files: files{"pyproject.toml": "[dependency-groups]\ndocs = ['sphinx']", "mkdocs.yml": "nav: [guide.md]"}},
		"other scripts": {run: "npm test", files: files{"package.json": `{"files": ["*.md"], "scripts": {"test": "jest", "f": "prettier *.md"}}`}},
		"a plain make":  {run: "make", files: files{"Makefile": "test:\n\t@echo go\n\tgo test ./...\n", "a.go": "// README.md\npackage a"}},
		"a named walk":  {files: py("os.listdir(Path(__file__).parent / 'data')\nROOT.glob('*.json')")},
		"unread pages":  {files: files{"docs/index.md": "{!../README.md!}", ".github/workflows/ci.yml": "paths: ['**.md']"}},
		"plain eslint":  {run: "eslint .", files: files{"package.json": `{"devDependencies": {"eslint": "*"}}`}},

		"its name":         {files: py(`open("README.md")`), want: "test_a.py may name README.md"},
		"in two parts":     {files: py(`open(name + ".md")`), want: "test_a.py"},
		"formatted":        {files: py(`open(f"{name}.md")`), want: "test_a.py"},
		"its folder":       {changed: guide, files: py(`load(ROOT / "docs")`), want: "test_a.py"},
		"below its folder": {changed: guide, files: py(`open(f"docs/{name}")`), want: "test_a.py"},
		"no extension":     {changed: "LICENSE", files: py(`open("../LICENSE")`), want: "test_a.py"},
		"a doctest":        {files: files{"a.py": "'''\n>>> open('README.md')\n'''"}, want: "a.py"},
		"a bare glob":      {files: py(`glob.glob("**/*")`), want: "test_a.py"},
		"a walk":           {files: py(`for x in os.walk("."): pass`), want: "go through"},
		"a walk elsewhere": {files: files{"a.py": "def f(d): os.walk(d)", "test_a.py": "f(Path(__file__).parent)"}, want: "a.py may go through"},
		"a walk in Go":     {files: files{"a/a_test.go": `func f() { filepath.WalkDir("..", g) }`}, want: "go through"},
		"a walk in Node":   {files: files{"a.test.js": "fs.readdirSync(process.cwd())"}, want: "go through"},
		"a program":        {files: py(`subprocess.run(["vale"])`), want: "starts a program"},
		"a pattern":        {files: files{"a.js": `files.filter(f => /\.(md|rst)$/.test(f))`}, want: "a.js"},
		"embedded":         {run: "go test", files: files{"a.go": "//go:embed *\nvar f embed.FS"}, want: "a.go"},
		"included":         {run: "cargo test", files: files{"src/lib.rs": `#![doc = include_str!("../README.md")]`}, want: "lib.rs"},
		"a flag":           {run: "pytest --doctest-glob='*.md'", want: "its command"},
		"a setting":        {files: files{"pyproject.toml": "[project]\n[tool.pytest.ini_options]\naddopts = '--doctest-glob=*.md'"}, want: "pyproject"},
		"a list of data":   {files: files{"cases.json": `{"a":"README.md"}`}, want: "cases.json"},
		"a plugin":         {files: files{"conftest.py": "from sybil import Sybil"}, want: "sybil"},
		"a dependency":     {files: files{"requirements.txt": "pytest-markdown"}, want: "pytest-markdown"},
		"an ignored file":  {files: files{".gitignore": "gen", "gen/a.py": "open('README.md')"}, want: "gen/a.py"},
		"a prerequisite":   {run: "make", files: files{"Makefile": "test: $(wildcard *.md)\n\tgo test\n"}, want: "README.md"},
		"a chain": {files: files{"a.rst": ".. include:: b.rst", "b.rst": ".. include:: README.md", "test_a.py": "check('a.rst')"},
			want: "test_a.py may name a.rst"},
		"an unknown tool": {run: "pytest && vale .", want: "vale may read"},
		"a formatter":     {run: "ruff format --check", want: "ruff may read"},
		"behind a script": {run: "npm test", files: files{"package.json": `{"scripts": {"pretest": "prettier -c .", "test": "jest"}}`}, want: "prettier"},
		"eslint's plugin": {run: "eslint .", files: files{"package.json": `{"devDependencies": {"@antfu/eslint-config": "1"}}`}, want: "@antfu"},
	} {
		t.Run(name, func(t *testing.T) {
			all := files{"README.md": "a", guide: "b", "LICENSE": "c"}
			maps.Copy(all, c.files)
			w, err := work.Open(t.Context(), testkit.NewRepo(t, all).Open(), work.Input{})
			if err != nil {
				t.Fatal(err)
			}
			got, err := w.LeadTo(t.Context(), config.Gate{Run: cmp.Or(c.run, "python -m pytest")}, []evidence.Change{{Path: cmp.Or(c.changed, "README.md")}})
			if err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
