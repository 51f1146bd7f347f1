package work

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

// These are in lower case. A word too many costs one run of a gate, and a word too few a wrong verdict.
const (
	// listers go through a folder, and spawners start a program.
	listers shell.Words = "walk walkdir walkbuilder readdir readdirsync readdirnames read_dir listdir scandir iterdir opendir opendirsync " +
		"glob iglob rglob globsync globby fg copytree copyfs cpsync make_archive dirfs include_dir"
	spawners shell.Words = "subprocess popen system command commandcontext execsync execfile execfilesync spawn spawnsync execa child_process"
	// anchors give the place of the code or of its run.
	anchors shell.Words = "__file__ __path__ __dirname __filename dirname cwd getcwd getwd curdir pardir current_dir caller rootdir rootpath " +
		"base_dir cargo_manifest_dir importlib pkgutil pkg_resources meta"
	// collectors find documents unasked once they are installed or switched on, and builders once code calls them.
	collectors shell.Words = "sybil mktestdocs phmdoctest doctestplus doctest_plus doctest-plus doctest-rst doctest_rst codeblocks " +
		"pytest-markdown pytest_markdown markdown-docs markdown-pytest pytest-examples pytest_examples pytest-readme pytest-doc pytest-rst " +
		"doc_comment skeptic"
	builders shell.Words = "sphinx mkdocs mdbook markdownlint codespell prettier ls-files build_meta cargo_pkg_readme"
	// plainESLint are the packages of ESLint that bring no reader of documents.
	plainESLint shell.Words = "eslint @eslint/js @eslint/eslintrc typescript-eslint @typescript-eslint/parser @typescript-eslint/eslint-plugin " +
		"eslint-config-prettier eslint-plugin-import eslint-plugin-react eslint-plugin-react-hooks eslint-plugin-jest eslint-plugin-n"
	// packageKeys of package.json are for publishing, or hold commands, which count for the gate that runs them.
	packageKeys shell.Words = "scripts files directories lint-staged prettier description keywords homepage license readme"
)

var (
	// packageSection matches the heading of settings that only a tool outside codeOnly follows.
	packageSection = lazy.Regexp(`^\[+((workspace\.)?package\]|(project|metadata|options|build-system|dependency-groups|tox|testenv|codespell|` +
		`tool\.(flit|hatch|setuptools|poetry|pdm|uv|tox|towncrier|codespell))[\].:])`)
	placeholder = lazy.Regexp(`\$?\{[^{},]*\}|\$\w+|%\w?`)
	wordPattern = lazy.Regexp("(?:\\{[^{}\\s\"']*\\}|[^\\s\"'`=,;()<>|&\\[\\]])+")
	testPath    = lazy.Regexp(`(?i)test|spec|(^|/)build\.rs$`)
)

// A search looks for whatever leads to some files. Each of its methods says what does, or gives "".
type search struct {
	targets []target
	// needles are the words without which a text needs no closer look.
	needles map[string]bool
	reader  *change.Reader
	// eslint says that the gate runs it, and deleted that a target is gone.
	eslint, deleted bool
	// lister is a file that goes through a folder which it does not name, and anchor one that may give it the project's own.
	lister, anchor string
}

type target struct {
	path, name, extension string
	folders               []string
	isDocument            bool
}

func newSearch(files []evidence.Change, eslint bool) *search {
	s := &search{needles: map[string]bool{}, reader: all.Ecosystems().Changes(), eslint: eslint}
	needles := string(listers+" "+spawners+" "+anchors+" "+collectors+" "+builders) + " embed eslint"
	for _, file := range files {
		lower := strings.ToLower(file.Path)
		t := target{path: file.Path, name: path.Base(lower), extension: strings.TrimPrefix(path.Ext(lower), "."),
			folders: strings.Split(path.Dir(lower), "/"), isDocument: IsDocument(file.Path)}
		s.targets, s.deleted, needles = append(s.targets, t), s.deleted || file.Deleted, needles+" "+lower
	}
	for _, word := range letterRuns(needles) {
		s.needles[word] = true
	}
	return s
}

func isNoLetter(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func letterRuns(text string) []string { return strings.FieldsFunc(text, isNoLetter) }

func (s *search) worthReading(file, text string) bool {
	if strings.Contains(text[:min(len(text), 8000)], "\x00") {
		return false
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isNoLetter) {
		if s.needles[word] {
			return true
		}
	}
	return strings.Contains(text, "Path()") || s.anchor == "" && testPath().MatchString(file)
}

// covers reports whether a word could stand for the file: by its name, its extension, its folder or a glob.
// A word of wildcards alone does so only where it is known to be a glob.
func (t target) covers(word string, isGlob bool) bool {
	if strings.Contains(word, "://") && !strings.HasPrefix(word, "file:") {
		return false
	}
	lower := strings.ToLower(word)
	parts := strings.FieldsFunc(placeholder().ReplaceAllString(lower, "*"), func(r rune) bool { return r == '/' || r == '\\' || r == ':' })
	for len(parts) > 0 && strings.Trim(parts[len(parts)-1], "*.?") == "" {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 {
		return isGlob && strings.Contains(word, "*")
	}
	last := strings.TrimRight(parts[len(parts)-1], ".")
	stem := strings.TrimSuffix(path.Base(t.path), path.Ext(t.path))
	switch matches := func(name string) bool { return doublestar.MatchUnvalidated(last, name) }; {
	case !t.isDocument:
		// A script or a tool's settings lead further only when they are run.
		return last == t.name || t.name == "conf.py" && last == "--doctest-modules"
	case slices.Contains(t.folders, last), strings.Contains(word, "*") && slices.ContainsFunc(t.folders, matches):
		return true
	case notices.Has(stem) && strings.HasSuffix(word, stem):
		return true
	case t.extension == "":
		return matches(t.name) && (last != t.name || strings.HasSuffix(word, stem))
	case matches(t.name), last == t.extension, strings.Contains(last, ".") && strings.HasSuffix(t.name, last):
		return true
	}
	// As in `\.mdx?$` and `{name}.md`, and not in a plain path to another file.
	return strings.ContainsAny(lower, `*?{}$%\^+`) && slices.ContainsFunc(letterRuns(lower), func(run string) bool {
		return run == t.extension || run == t.extension+"x"
	})
}

// named gives the first target that a text could stand for. In a sentence, only what looks like a path counts.
func (s *search) named(text string, isGlob, isSentence bool) string {
	for _, word := range wordPattern().FindAllString(text, -1) {
		if isSentence && !strings.ContainsAny(strings.TrimRight(word, "."), "./") {
			continue
		}
		for _, t := range s.targets {
			if t.covers(word, isGlob) {
				return t.path
			}
		}
	}
	return ""
}

func firstIn(text string, words shell.Words) string {
	for _, word := range words.List() {
		if strings.Contains(text, word) {
			return word
		}
	}
	return ""
}

func (s *search) inCommand(text string) string {
	if file := s.named(text, true, false); file != "" {
		return "its command may name " + file
	} else if tool := firstIn(text, collectors); tool != "" {
		return "its command has " + tool
	}
	return ""
}

// inIdle reports whether a file that no tool reads unasked would lead to a target.
func (s *search) inIdle(file, text string) bool {
	return s.worthReading(file, text) && s.named(text, false, IsDocument(file)) != ""
}

func (s *search) inFile(file, text string) string {
	if !s.worthReading(file, text) {
		return ""
	} else if language := s.reader.LanguageOf(file); language != source.Unknown {
		return s.inCode(file, language.Parse(text))
	}
	if path.Base(file) == "package.json" {
		var keys map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &keys) == nil {
			text = ""
			for key, value := range keys {
				if !packageKeys.Has(key) {
					text += string(value) + "\n"
				}
			}
		}
		for _, word := range wordPattern().FindAllString(text, -1) {
			if s.eslint && strings.Contains(word, "eslint") && !plainESLint.Has(word) {
				return word + " may read documents"
			}
		}
	}
	// A build may need the file to be there.
	hasSections, forPackaging := shell.Words("pyproject.toml setup.cfg tox.ini Cargo.toml").Has(path.Base(file)) && !s.deleted, false
	for line := range strings.Lines(text) {
		if hasSections && strings.HasPrefix(strings.TrimSpace(line), "[") {
			forPackaging = packageSection().MatchString(line)
		}
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		} else if tool := firstIn(strings.ToLower(line), collectors); tool != "" {
			return file + " has " + tool + ", which reads documents"
		} else if named := s.named(line, strings.Contains(line, "glob"), false); named != "" && !forPackaging {
			return file + " may name " + named
		}
	}
	return ""
}

func (s *search) inCode(file string, f *source.File) string {
	// Some comments are code: directives, and examples that run as tests.
	examples := path.Ext(file) == ".rs" && strings.Contains(f.Text, "```")
	for line := range strings.Lines(f.Text) {
		line = strings.TrimSpace(line)
		embeds := strings.HasPrefix(line, "//go:embed")
		if embeds || examples && (strings.HasPrefix(line, "///") || strings.HasPrefix(line, "//!")) && strings.Contains(line, `"`) {
			if named := s.named(line, embeds, false); named != "" {
				return file + " may name " + named
			}
		}
	}
	if !strings.Contains(f.Text, ">>>") && !strings.Contains(f.Text, "__doc__") {
		f = f.WithoutDocs()
	}
	isTest, hasDots := testPath().MatchString(file), false
	hasTool := firstIn(strings.ToLower(f.Text), collectors+" "+builders) != ""
	for start, end := 0, 0; start < len(f.Tokens); start = end {
		for end < len(f.Tokens) && f.Tokens[end].Line == f.Tokens[start].Line {
			end++
		}
		line := readLine(f, f.Tokens[start:end])
		if hasTool {
			if tool := firstIn(line.text, collectors+" "+builders); tool != "" {
				return file + " has " + tool + ", which reads documents"
			}
		}
		for _, literal := range line.literals {
			if named := s.named(literal, line.lists, strings.Contains(literal, " ") && !line.spawns); named != "" {
				return file + " may name " + named
			}
		}
		if line.spawns && isTest && firstIn(line.text, "sys.executable execpath os.args cargo_bin") == "" {
			return file + " starts a program, which may read documents"
		} else if line.lists && !line.namesPlace || line.spawns {
			s.lister = file
		}
		if hasDots = hasDots || line.dots; line.anchors && !line.namesPlace {
			s.anchor = file
		}
	}
	if hasDots && (isTest || s.lister == file) {
		s.anchor = file
	}
	if s.lister != "" && s.anchor != "" {
		return s.lister + " may go through the project's files"
	}
	return ""
}

// A codeLine is what one line of code does with files.
type codeLine struct {
	// text is in lower case, without comments.
	text     string
	literals []string
	// dots means a path such as "..", and namesPlace one that goes down from there, which covers has judged.
	lists, spawns, anchors, dots, namesPlace bool
}

func readLine(f *source.File, tokens []source.Token) (line codeLine) {
	line.text = strings.ToLower(f.Text[tokens[0].Start:tokens[len(tokens)-1].End])
	for i, token := range tokens {
		text := f.Text[token.Start:token.End]
		before, next := "", ""
		if i > 1 {
			before = tokens[i-2].Text + tokens[i-1].Text
		}
		if i+1 < len(tokens) {
			next = tokens[i+1].Text
		}
		if token.Kind == source.Word {
			word := strings.ToLower(text)
			line.lists = line.lists || listers.Has(word) && shell.Words("( :: ! . ,").Has(next) || listers.Has(word) && before == "os."
			line.anchors = line.anchors || anchors.Has(word) && (word != "meta" || before == "import.") && (word != "caller" || next == "(")
			// Bare, these are ordinary words.
			ordinary := shell.Words("command system spawn").Has(word) && !shell.Words("exec. os. ").Has(before) && text+next != "Command::"
			line.spawns = line.spawns || spawners.Has(word) && !ordinary
			// A call with no folder takes the current one.
			line.dots = line.dots || shell.Words("Path listdir scandir").Has(text) && next == "(" && i+2 < len(tokens) && tokens[i+2].Text == ")"
		} else if token.Kind != source.Number && len(text) > 2 {
			value := strings.Trim(text, "\"'`")
			line.literals = append(line.literals, value)
			switch lower := strings.ToLower(value); {
			case strings.Trim(value, "./") == "":
				line.dots = line.dots || strings.HasPrefix(value, ".")
			case strings.Contains(lower, "cargo_manifest_dir") || value == "PWD":
				line.anchors = true
			case strings.HasSuffix(lower, "child_process"):
				line.spawns = true
			case slices.Contains([]string{"(", "/", "+"}, tokens[max(i-1, 0)].Text) && i > 0 && !strings.ContainsAny(value, " {$") &&
				!strings.Contains(line.text, "for ") && !strings.Contains(line.text, "=>") || line.lists && strings.Contains(value, "*."):
				line.namesPlace = true
			}
		}
	}
	line.namesPlace = line.namesPlace && !line.dots
	return line
}
