package work

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

const (
	markup    shell.Words = ".md .markdown .rst .adoc .asciidoc"
	images    shell.Words = ".png .jpg .jpeg .gif .svg .webp"
	docFolder shell.Words = "doc docs documentation"
	notices   shell.Words = "README LICENSE LICENCE COPYING NOTICE CHANGELOG CHANGES HISTORY NEWS AUTHORS CONTRIBUTORS CONTRIBUTING " +
		"MAINTAINERS THANKS TODO LICENSE-MIT LICENSE-APACHE"
)

// dataFolder matches the folders whose files tools and libraries find by convention.
var dataFolder = lazy.Regexp(`(?i)(^|[/_.-])(tests?|testdata|specs?|fixtures?|snapshots?|goldens?|resources|templates?|static|public)([/_.-]|$)`)

// IsDocument reports whether a file is, by its name, written for people. A program may still read it.
func IsDocument(file string) bool {
	dir, extension := path.Dir(file), strings.ToLower(path.Ext(file))
	isImage := images.Has(extension) && slices.ContainsFunc(strings.Split(dir, "/"), docFolder.Has)
	return (markup.Has(extension) || isImage || notices.Has(strings.TrimSuffix(path.Base(file), ".txt"))) && !dataFolder().MatchString(dir)
}

// codeOnly are the tools that open no document unless a source, a setting or an argument tells them to.
var codeOnly = shell.Tools{
	{Programs: "go", Verbs: "test build vet"},
	{Programs: "cargo", Verbs: "test build check clippy nextest fmt"},
	{Programs: "ruff", Verbs: "check"},
	{Programs: "node tsx", With: "--test"},
	{Programs: "gotestsum golangci-lint staticcheck gofmt gofumpt goimports rustfmt pytest py.test unittest mypy pyright flake8 pylint " +
		"black isort jest vitest mocha ava tsc eslint test ["},
}

// readerIn names a program of a gate that is not known to leave documents alone, or gives "".
func readerIn(t *detect.Trace) string {
	for _, step := range t.Steps {
		known := slices.ContainsFunc(codeOnly, func(tool shell.Tool) bool {
			return step.Is(tool.Programs) && (tool.Verbs == "" || tool.Verbs.Has(step.Verb())) && (tool.With == "" || step.Has(tool.With))
		})
		// The tree's own programs are read with the rest of it.
		own := step.Is("sh python python3 node") && slices.Contains(t.Programs, path.Join(step.Dir, step.Word(1)))
		if !known && !own && !step.Does.Any(shell.Trivial) || t.Has(path.Join(step.Dir, step.Word(0))) {
			return step.Program()
		}
	}
	return ""
}

// LeadTo says how a gate could come to read one of some changed documents. It gives "" only if nothing leads to any of them.
// It reads the whole tree.
func (w *Work) LeadTo(ctx context.Context, gate config.Gate, documents []evidence.Change) (string, error) {
	t := all.Ecosystems().Detect().Trace(w.Tree, gate)
	if program := readerIn(t); program != "" {
		return plain.Line(program, 60) + " may read documents", nil
	}
	files, err := w.Tree.Files()
	if err != nil {
		return "", err
	}
	s := newSearch(documents, slices.ContainsFunc(t.Steps, func(c shell.Command) bool { return c.Is("eslint") }))
	commands := slices.Concat([]string{gate.Run, gate.Report}, t.Bodies, slices.Collect(maps.Values(gate.Env)), optionVariables())
	if why := s.inCommand(strings.Join(commands, "\n")); why != "" {
		return why, nil
	}
	var idle []string
	texts := func(visit func(file, text string) string) (why string, err error) {
		for _, file := range files {
			used := slices.Contains(t.Settings, file.Path) || slices.Contains(t.Programs, file.Path) || file.Mode == "120000"
			if file.Mode == "160000" || images.Has(path.Ext(file.Path)) || all.Footprint().Locks.Has(path.Base(file.Path)) {
				continue
			} else if !used && isIdle(file.Path) {
				idle = append(idle, file.Path)
				continue
			}
			content, err := w.contentOf(file)
			if err = cmp.Or(context.Cause(ctx), err); err != nil {
				return "", err
			} else if file.Mode == "120000" && strings.Trim(string(content), "./") == "" {
				return file.Path + " links to a folder above it", nil
			} else if why := visit(file.Path, string(content)); why != "" {
				return why, nil
			}
		}
		return w.visitIgnored(ctx, visit)
	}
	if why, err := texts(s.inFile); why != "" || err != nil {
		return why, err
	}
	// An idle file that leads to a document counts once something leads to it, as when a page that is tested includes another.
	for {
		var next []evidence.Change
		idle = slices.DeleteFunc(idle, func(file string) bool {
			leads := s.inIdle(file, w.Tree.Text(file))
			if leads {
				next = append(next, evidence.Change{Path: file})
			}
			return leads
		})
		if len(next) == 0 {
			return "", nil
		}
		s = newSearch(next, false)
		rest := slices.Clone(idle)
		why, err := texts(s.inFile)
		if why = cmp.Or(s.inCommand(strings.Join(commands, "\n")), why); why != "" || err != nil {
			return why + ", which leads to a changed document", err
		}
		idle = rest
	}
}

// contentOf prefers the disk, which is many times quicker than git's packs.
func (w *Work) contentOf(file evidence.File) ([]byte, error) {
	name := filepath.Join(w.Workspace.Root, file.Path)
	if info, err := os.Lstat(name); w.OnDisk && err == nil && info.Mode().IsRegular() && info.Size() <= largestSearched {
		return os.ReadFile(name)
	}
	return w.Tree.ReadFile(file.Path)
}

// idleFile matches what only tools outside codeOnly read of their own accord: those that package, publish, format or run in CI.
var idleFile = lazy.Regexp(`^\.(github|circleci|gitlab|vscode|idea|claude|cursor|codex|gemini|devcontainer)/[^.]*(\.(ya?ml|json|toml))?$|` +
	`(^|/)(docs?/conf\.py|docs?/source/conf\.py|setup\.py|noxfile\.py|MANIFEST\.in|(GNUm|M|m)akefile|\.?[jJ]ustfile|Dockerfile[^/]*|` +
	`CODEOWNERS|flow\.yml|mkdocs\.ya?ml|book\.toml|[^/]*\.(sh|bat)|\.(git|docker|npm|prettier)ignore|\.gitattributes|\.editorconfig|` +
	`\.(pre-commit-config|readthedocs|gitlab-ci|travis|goreleaser|markdownlint|prettierrc)[^/]*)$`)

func isIdle(file string) bool {
	return IsDocument(file) || idleFile().MatchString(file) && !dataFolder().MatchString(path.Dir(file))
}

// optionVariables gives the values that may hand a tool an argument or a file, as PYTEST_ADDOPTS does.
func optionVariables() (values []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if strings.Contains(name, "OPT") || strings.HasSuffix(name, "FLAGS") || IsDocument(value) {
			values = append(values, value)
		}
	}
	return values
}

// mostIgnored bounds the ignored files that are read, such as generated code and local settings.
const mostIgnored = 5000

const largestSearched = 16 << 20

func (w *Work) visitIgnored(ctx context.Context, visit func(file, text string) string) (why string, err error) {
	ignored, err := w.Ignored()
	root, left := w.Workspace.Root, mostIgnored
	for _, top := range ignored {
		if err != nil || why != "" || IsSupport(root, top) || filepath.Join(root, top) == w.Workspace.Home {
			continue
		}
		err = fs.WalkDir(os.DirFS(root), path.Clean(top), func(file string, entry fs.DirEntry, err error) error {
			if left--; left < 0 {
				return errors.New("there are too many ignored files to read")
			} else if err != nil || entry.IsDir() || isIdle(file) {
				return cmp.Or(err, context.Cause(ctx))
			}
			text, _ := os.Readlink(filepath.Join(root, file))
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= largestSearched {
				content, err := os.ReadFile(filepath.Join(root, file))
				if text = string(content); err != nil {
					return err
				}
			}
			if why = visit(file, text); why != "" {
				return fs.SkipAll
			}
			return nil
		})
	}
	return why, err
}
