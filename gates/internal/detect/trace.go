package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flow/flow/gates/internal/shellword"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// maxNesting bounds wrappers and scripts that call one another.
const maxNesting = 64

// A trace is what a command comes down to once its scripts, targets and wrappers are opened.
type trace struct {
	*repo
	steps  []step
	bodies []string
	// files are read as settings, and programs are run or sourced.
	files, programs []string
	// hazard says why the command is not fit to be a gate, as in "runs `go get`, which installs software".
	hazard string
	seen   map[string]bool
	depth  int
}

func (r *repo) trace(dir, command string) *trace {
	t := &trace{repo: r, seen: map[string]bool{}}
	t.shell(dir, command)
	return t
}

func (t *trace) unfit(command, why string) {
	t.hazard = cmp.Or(t.hazard, "runs `"+plain.Line(command, 60)+"`, which "+why)
}

func (t *trace) firstVisit(key string) bool {
	seen := t.seen[key]
	t.seen[key] = true
	return !seen
}

func (t *trace) has(kind string) bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return s.kind() == kind })
}

// doesWork is false for a script that only prints or exits.
func (t *trace) doesWork() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return !s.trivial() })
}

// onlyReads reports whether every step is known to be safe beside other gates.
func (t *trace) onlyReads() bool {
	return !slices.ContainsFunc(t.steps, func(s step) bool { return !s.trivial() && !s.onlyReads() })
}

func (t *trace) shell(dir, text string) {
	file, err := parseShell(text)
	if err != nil {
		for _, command := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("\n;&|", r) }) {
			t.command(dir, strings.Fields(command))
		}
		return
	}
	t.walk(dir, text, file)
}

func (t *trace) walk(dir, text string, root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				t.walk(dir, text, node) // a cd in there ends with it
				return false
			}
		case *syntax.Redirect:
			if target := shellword.Unquoted(text, node.Word.Parts); (node.Op == syntax.RdrOut || node.Op == syntax.AppOut || node.Op == syntax.RdrAll) && t.inTree(dir, target) {
				t.unfit("> "+target, writesFiles)
			}
		case *syntax.CallExpr:
			if words := wordsOf(text, node); len(words) == 2 && (words[0] == "cd" || words[0] == "pushd") {
				dir = descend(dir, words[1])
			} else {
				t.command(dir, words)
			}
		}
		return true
	})
}

// descend follows a path from a folder, unless only a shell could tell where it leads.
func descend(dir, to string) string {
	if strings.ContainsAny(to, "$`~") || path.IsAbs(to) {
		return dir
	}
	return path.Join(dir, to)
}

// inTree reports whether writing to a path, as a command spells it, is sure to change the tree.
func (r *repo) inTree(dir, target string) bool {
	return target != "" && !strings.ContainsAny(target, "$`~") && !path.IsAbs(target) && !r.ignored(path.Join(dir, target))
}

var (
	assignment   = lazy.Regexp(`^\w+=`)
	pythonName   = lazy.Regexp(`^(python|pypy)[\d.]*$|^py$`)
	shellShebang = lazy.Regexp(`^#!.*\b(ba|z|da)?sh\b`)
	// scriptDir matches the usual spellings of "this script's folder" and "the current folder".
	scriptDir = lazy.Regexp(`^(\$\(dirname [^)]*\)|\$\{?\w+\}?|\$\(pwd\))/`)
)

// wrappers run the command that follows them. The values are their flags that take an argument.
var wrappers = map[string][]string{
	"env": {"-u"}, "cross-env": nil, "time": nil, "exec": nil, "nice": {"-n"}, "xvfb-run": nil, "xargs": {"-n", "-I", "-P"}, "timeout": {"-s", "-k"},
	"dotenv": {"-e", "-v", "-c"}, "c8": {"-r", "--reporter", "--lines", "--include", "--exclude"}, "nyc": {"-r", "--reporter", "--lines", "--require"}, "corepack": nil,
}

func (t *trace) command(dir string, words []string) {
	for len(words) > 0 && assignment().MatchString(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 || t.depth > maxNesting {
		return
	}
	t.depth++
	defer func() { t.depth-- }()
	tool, args := strings.TrimSuffix(path.Base(words[0]), ".exe"), words[1:]
	if pythonName().MatchString(tool) {
		tool = "python"
	}
	if valued, ok := wrappers[tool]; ok {
		if args = afterFlags(args, valued...); tool == "timeout" && len(args) > 0 {
			args = args[1:]
		}
		t.command(dir, args)
		return
	}
	if strings.Contains(words[0], "/") && t.execute(dir, words[0], false) || t.open(dir, tool, args) {
		return
	}
	s := step{dir: dir, tool: tool, args: args}
	t.steps = append(t.steps, s)
	t.collectSettings(s)
	if why := t.hazardOf(s); why != "" {
		t.unfit(s.String(), why)
	}
}

// open follows a tool that only runs other commands, and reports whether it did.
func (t *trace) open(dir, tool string, args []string) bool {
	line := tool + " " + strings.Join(args, " ")
	switch tool {
	case "npm", "pnpm", "yarn", "bun":
		return t.packageManager(dir, tool, args)
	case "npx", "pnpx", "bunx":
		t.npx(dir, line, args)
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		t.runAll(dir, args)
	case "concurrently":
		for _, command := range operands(args, "-n", "--names", "-c", "--prefix-colors", "-p", "--prefix", "-s", "--success", "-m") {
			if manager, script, _ := strings.Cut(command, ":"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
				t.runAll(dir, []string{script + strings.Repeat("*", strings.Count(script, "*"))})
			} else {
				t.shell(dir, command)
			}
		}
	case "turbo", "lerna", "nx":
		return t.taskRunner(dir, args)
	case "make", "gmake":
		return t.make(dir, args)
	case "just":
		return t.just(dir, args)
	case "uv", "poetry", "pdm", "pipenv", "hatch":
		if len(args) == 0 || args[0] != "run" {
			return false
		}
		if tool == "hatch" || tool == "uv" && !slices.Contains(args, "--no-sync") {
			t.unfit(line, installs)
		}
		t.command(dir, afterFlags(args[1:], "--group", "--extra", "--with", "--python", "-p", "--package", "--project"))
	case "python", "coverage":
		return t.pythonCommand(dir, tool, args)
	case "sh", "bash", "zsh", "dash", "source", ".":
		rest := afterFlags(args, "-o", "-euo", "-eo")
		if len(rest) > 0 && len(rest) < len(args) && strings.HasSuffix(args[len(args)-len(rest)-1], "c") {
			t.shell(dir, rest[0])
			return true
		}
		return len(rest) > 0 && !slices.Contains(args[:len(args)-len(rest)], "-n") && t.execute(dir, rest[0], true)
	case "go", "deno":
		if rest := operands(args); len(rest) > 1 && rest[0] == "run" {
			t.execute(dir, cmp.Or(t.first(dir, path.Join(rest[1], "main.go")), rest[1]), false)
		}
		return false
	case "node", "tsx", "ts-node", "zx", "jiti", "ruby", "perl", "php":
		if script := flagValue(args, "--run"); script != "" {
			return t.script(dir, script, nil)
		}
		if rest := afterFlags(args, preloadFlags...); len(rest) > 0 && !slices.Contains(args, "--test") {
			if strings.Contains(rest[0], "node_modules/") {
				t.command(dir, append([]string{strings.TrimSuffix(rest[0], path.Ext(rest[0]))}, rest[1:]...))
				return true
			}
			if !slices.Contains([]string{"-c", "--check", "-l"}, args[0]) {
				t.execute(dir, rest[0], false)
			}
		}
		return false
	default:
		return false
	}
	return true
}

func (t *trace) pythonCommand(dir, tool string, args []string) bool {
	if i := slices.Index(args, "-m"); i >= 0 && (tool == "python" && len(afterFlags(args[:i], "-W", "-X")) == 0 || args[0] == "run") {
		if module := strings.ReplaceAll(flagValue(args, "-m"), ".", "/"); module != "" {
			t.execute(dir, cmp.Or(t.first(dir, module+".py"), module+"/__main__.py"), false)
		}
		t.command(dir, args[i+1:])
		return true
	}
	if rest := afterFlags(args, "-W", "-X"); len(rest) > 0 {
		t.execute(dir, rest[0], false)
	}
	return false
}

var (
	toolingName = lazy.Regexp(`(?i)(^|[/_.-])(scripts?|tools?|hack|ci|tests?|lint(er)?|checks?|verify|validate|typecheck|build|runtests|gradlew|mvnw)([/_.-]|$)`)
)

// execute records a file of the tree that is run, and reports whether it was read as a shell script.
func (t *trace) execute(dir, name string, isShell bool) bool {
	name = scriptDir().ReplaceAllString(name, "")
	file := cmp.Or(t.first(dir, name, name+".js"), t.first(".", name))
	if file == "" || strings.Contains(file, "node_modules/") {
		return false
	}
	base, text := path.Base(file), t.text(file)
	isShell = (isShell || path.Ext(file) == ".sh" || shellShebang().MatchString(text)) && base != "gradlew" && base != "mvnw"
	if !t.firstVisit(file) {
		return isShell
	}
	t.programs = append(t.programs, file)
	if isShell {
		t.steps = append(t.steps, step{dir: dir, tool: "sh", args: []string{relative(dir, file)}})
		t.shell(dir, text)
	}
	return isShell
}

var (
	preloadFlags = []string{"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--test-reporter"}
	settingFlags = []string{"-c", "--config", "-config", "--config-file", "--rcfile", "-p", "--project", "--tsconfig", "--ignore-path", "--settings",
		"--configuration", "--config-path", "--cov-config", "--append-config", "--rules", "--ruleset", "--baseline", "--exclude-from"}
	notSettings = []string{"sh", "bash", "cc", "gcc", "g++", "c++", "clang", "clang++", "rm", "cp", "mkdir", "grep", "wc", "diff", "cmp", "test", "[", "head", "tail"}
)

func (t *trace) collectSettings(s step) {
	if file := t.first(s.dir, flagValue(s.args, "-f")); file != "" && s.is("awk", "sed", "grep", "jq") {
		t.files = append(t.files, file)
	}
	if slices.Contains(notSettings, s.tool) {
		return
	}
	for _, flag := range slices.Concat(settingFlags, preloadFlags) {
		for _, value := range flagValues(s.args, flag) {
			file := t.first(s.dir, value, path.Join(value, "tsconfig.json"))
			// `node -c x.js`, `ruby -c x.rb` and the like check a source file.
			checked := flag == "-c" && slices.Contains([]string{"node", "ruby", "perl"}, s.tool)
			if file != "" && !checked && (slices.Contains(settingFlags, flag) || toolingName().MatchString(value)) {
				t.files = append(t.files, file)
			}
		}
	}
}
