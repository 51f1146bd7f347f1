package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// maxNesting bounds scripts that call one another, and maxVisits how many are followed in all.
const maxNesting, maxVisits = 64, 10_000

// A Trace is what a command comes down to once its scripts, targets and wrappers are opened.
type Trace struct {
	*Repo
	Steps []shell.Command
	// Bodies are the scripts and recipes that were followed.
	Bodies []string
	// Settings are the files that are read as such, makefiles among them, and Programs those that are run or sourced.
	Settings, Programs []string
	// Hazard says why the command is not fit to be a gate, as in "runs `go get`, which installs software".
	Hazard string

	seen  map[string]bool
	depth int
}

// Trace follows a command line that starts in a folder.
func (r *Repo) Trace(dir, line string) *Trace {
	t := &Trace{Repo: r, seen: map[string]bool{}}
	t.Line(dir, line)
	return t
}

// Unfit notes a hazard, unless there is a reason already or why is "".
func (t *Trace) Unfit(command, why string) {
	if t.Hazard == "" && why != "" {
		t.Hazard = "runs `" + plain.Line(command, 60) + "`, which " + why
	}
}

// FirstVisit keeps a script from being followed twice.
func (t *Trace) FirstVisit(key string) bool {
	seen := t.seen[key]
	t.seen[key] = true
	return !seen && len(t.seen) <= maxVisits
}

// HasKind reports whether a step is a check of this kind.
func (t *Trace) HasKind(kind string) bool {
	return slices.ContainsFunc(t.Steps, func(c shell.Command) bool { return c.Does.Kind() == kind })
}

// DoesWork is false for a script that only prints or exits.
func (t *Trace) DoesWork() bool {
	return slices.ContainsFunc(t.Steps, func(c shell.Command) bool { return !c.Does.Any(shell.Trivial) })
}

// OnlyReads reports whether every step is known to be safe beside other gates.
func (t *Trace) OnlyReads() bool {
	return !slices.ContainsFunc(t.Steps, func(c shell.Command) bool { return !c.Does.Any(shell.Trivial | shell.ReadOnly) })
}

// Line follows each command of a line.
func (t *Trace) Line(dir, line string) {
	commands, _ := t.Tools.Commands(line, dir) // A guess is better than nothing.
	for _, c := range commands {
		if path.IsAbs(c.Dir) {
			c.Dir = dir // Such a path is often the repository's own, on some other machine.
		}
		t.follow(c)
		for _, output := range c.Outputs {
			t.Unfit("> "+output, t.Writes(c, output))
		}
	}
}

// Run follows one command that is given by its words.
func (t *Trace) Run(dir string, words []string) {
	t.follow(t.Tools.Resolve(shell.Command{Dir: dir, Words: words}))
}

func (t *Trace) follow(c shell.Command) {
	if len(c.Words) == 0 || t.depth > maxNesting {
		return
	}
	t.depth++
	defer func() { t.depth-- }()
	for _, wrapper := range c.Wrappers {
		// Flags such as --watch are the inner command's.
		wrapper.Does &^= shell.Watches | shell.Rewrites | shell.Trivial
		t.Unfit(wrapper.String(), t.hazardOf(wrapper))
	}
	if strings.Contains(c.Words[0], "/") && t.Execute(c.Dir, c.Words[0], false) || t.open(c) {
		return
	}
	t.Steps = append(t.Steps, c)
	t.collectSettings(c)
	t.Unfit(c.String(), t.hazardOf(c))
}

// open follows a tool that only runs other commands, and reports whether it did.
func (t *Trace) open(c shell.Command) bool {
	switch {
	case c.Is("make gmake"):
		return t.make(c)
	case c.Is("just"):
		return t.just(c)
	case c.Is(shell.Shells + " source ."):
		rest := shell.AfterFlags(c.Args(), "-o -euo -eo")
		onlyParses := slices.Contains(c.Words[:len(c.Words)-len(rest)], "-n")
		return len(rest) > 0 && !onlyParses && t.Execute(c.Dir, rest[0], true)
	case c.Is("ruby perl php"):
		t.Interpret(c, "-r")
	}
	return slices.ContainsFunc(t.Ecosystems, func(e Ecosystem) bool { return e.Follow != nil && e.Follow(t, c) })
}

// Interpret records the file that an interpreter is to run, and not only to parse. The flags named take a value.
func (t *Trace) Interpret(c shell.Command, valued shell.Words) {
	if rest := shell.AfterFlags(c.Args(), valued); len(rest) > 0 && !shell.Words("-c --check -l").Has(c.Word(1)) {
		t.Execute(c.Dir, rest[0], false)
	}
}

var (
	shellShebang = lazy.Regexp(`^#!.*\b(ba|z|da)?sh\b`)
	// scriptDir matches the usual spellings of "this script's folder" and "the current folder".
	scriptDir   = lazy.Regexp(`^(\$\(dirname [^)]*\)|\$\{?\w+\}?|\$\(pwd\))/`)
	toolingName = lazy.Regexp(`(?i)(^|[/_.-])(scripts?|tools?|hack|ci|tests?|lint(er)?|checks?|verify|validate|typecheck|build|runtests)([/_.-]|$)`)
)

// Execute records a file of the tree that is run, and reports whether it was read as a shell script.
func (t *Trace) Execute(dir, name string, isShell bool) bool {
	name = scriptDir().ReplaceAllString(name, "")
	file := cmp.Or(t.First(dir, name, name+".js"), t.First(".", name))
	if file == "" || strings.Contains(file, "node_modules/") {
		return false
	}
	text := t.Text(file)
	// A build tool's launcher, such as gradlew, stands for the tool.
	isLauncher := t.Tools.Resolve(shell.Command{Words: []string{file}}).Does.Any(shell.Compiles)
	isShell = (isShell || path.Ext(file) == ".sh" || shellShebang().MatchString(text)) && !isLauncher
	if !t.FirstVisit(file) {
		return isShell
	}
	t.Programs = append(t.Programs, file)
	if isShell {
		t.Steps = append(t.Steps, shell.Command{Dir: dir, Words: []string{"sh", Relative(dir, file)}})
		t.Line(dir, text)
	}
	return isShell
}

const (
	// PreloadFlags name a file that an interpreter loads first.
	PreloadFlags shell.Words = "-r --require --import --loader --experimental-loader --env-file --test-reporter"
	settingFlags shell.Words = "-c --config -config --config-file --rcfile -p --project --tsconfig --ignore-path --settings " +
		"--configuration --config-path --cov-config --append-config --rules --ruleset --baseline --exclude-from"
	notSettings shell.Words = "sh bash cc gcc g++ c++ clang clang++ rm cp mkdir grep wc diff cmp test [ head tail"
)

func (t *Trace) collectSettings(c shell.Command) {
	if file := t.First(c.Dir, c.Value("-f")); file != "" && c.Is("awk sed grep jq") {
		t.Settings = append(t.Settings, file)
	}
	if c.Is(notSettings) {
		return
	}
	for _, flag := range (settingFlags + " " + PreloadFlags).List() {
		for _, value := range c.Values(shell.Words(flag)) {
			file := t.First(c.Dir, value, path.Join(value, "tsconfig.json"))
			// `node -c x.js`, `ruby -c x.rb` and the like check a source file.
			checked := flag == "-c" && c.Is("node ruby perl")
			if file != "" && !checked && (settingFlags.Has(flag) || toolingName().MatchString(value)) {
				t.Settings = append(t.Settings, file)
			}
		}
	}
}
