package results

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A call is one simple command in a shell line.
type call struct {
	// words are the program and its arguments, after any wrapper. One that is not plain text is empty.
	words []string
	// starts and ends are each word's offsets in the line.
	starts, ends []int
	// consumed means that its output is read by something else, which may count on its form.
	consumed bool
	dir      string
}

type edit struct {
	from, to int
	text     string
}

func (c call) after(word int, flags string) []edit {
	return []edit{{c.ends[word], c.ends[word], " " + flags}}
}

// atEnd adds flags after the last option, where they outrank the others.
func (c call) atEnd(flags string) []edit {
	if i := slices.Index(c.words, "--"); i > 0 {
		return c.after(i-1, flags)
	}
	return c.after(len(c.words)-1, flags)
}

func (c call) word(i int) string {
	if i < len(c.words) {
		return c.words[i]
	}
	return ""
}

func (c call) from(i int) call {
	c.words, c.starts, c.ends = c.words[i:], c.starts[i:], c.ends[i:]
	return c
}

func (c call) program() string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(c.word(0)), ".exe"), ".js")
}

// calls lists a line's commands in order. A line that does not parse has none.
func calls(line, dir string) []call {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var found []call
	var consumedUntil uint
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			consumedUntil = max(consumedUntil, node.End().Offset())
		case *syntax.BinaryCmd:
			if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && !passesThrough(node.Y) {
				consumedUntil = max(consumedUntil, node.X.End().Offset())
			}
		case *syntax.Stmt:
			if slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrOut && r.N == nil }) {
				consumedUntil = max(consumedUntil, node.End().Offset())
			}
		case *syntax.CallExpr:
			c := call{dir: dir, consumed: node.Pos().Offset() < consumedUntil}
			for _, word := range node.Args {
				c.words = append(c.words, literal(word))
				c.starts, c.ends = append(c.starts, int(word.Pos().Offset())), append(c.ends, int(word.End().Offset()))
			}
			if c.word(0) == "cd" {
				dir = path.Join(dir, c.word(1))
			} else if len(c.words) > 0 {
				found = append(found, unwrap(c))
			}
		}
		return true
	})
	return found
}

func passesThrough(stmt *syntax.Stmt) bool {
	c, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && slices.Contains([]string{"tee", "cat"}, c.Args[0].Lit())
}

func literal(word *syntax.Word) string {
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: part.Parts}).Lit()
		}
	}
	return word.Lit()
}

var knownPrograms = []string{"go", "gotestsum", "pytest", "py.test", "unittest", "cargo", "jest", "vitest", "mocha", "node", "npm", "ctest"}

// unwrap steps past programs that only start another, such as env, npx, uv run and python -m.
func unwrap(c call) call {
	program := c.program()
	isPython := strings.HasPrefix(program, "python") || program == "coverage"
	wraps := slices.Contains([]string{"env", "exec", "time", "timeout", "nice", "npx", "bunx", "cross-env", "c8", "nyc", "xvfb-run"}, program) ||
		slices.Contains([]string{"uv", "poetry", "pipenv", "pdm", "hatch"}, program) && c.word(1) == "run" ||
		slices.Contains([]string{"pnpm", "yarn"}, program) && c.word(1) == "exec" ||
		program == "node" && slices.ContainsFunc(c.words, func(word string) bool { return strings.Contains(word, "node_modules/") })
	for i := 1; i < len(c.words) && (isPython || wraps); i++ {
		inner := c.from(i)
		if isPython && c.words[i-1] != "-m" || slices.Contains([]string{"--with", "--group", "--extra", "-p", "--package"}, c.words[i-1]) {
			continue
		}
		if slices.Contains(knownPrograms, inner.program()) {
			return unwrap(inner)
		}
	}
	return c
}

func (inv *Invocation) rewrite(line string) string {
	found := calls(line, inv.place.dir)
	inv.hints.opaque = len(found) == 0
	var edits []edit
	for _, c := range found {
		if changes := inv.adjust(c, 0); !c.consumed {
			edits = append(edits, changes...)
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(b.from, a.from) })
	for _, e := range edits {
		line = line[:e.from] + e.text + line[e.to:]
	}
	return line
}

// adjust notes what a command runs, and returns the changes that make it name its tests.
func (inv *Invocation) adjust(c call, depth int) []edit {
	program := c.program()
	switch program {
	case "go":
		return inv.adjustGo(c, depth)
	case "gofmt", "goimports", "gofumpt":
		inv.hints.listsUnformatted = inv.hints.listsUnformatted || hasFlag(c.words, "-l") && !hasFlag(c.words, "-w")
	case "pytest", "py.test":
		inv.hints.runs["pytest"] = inv.hints.runs["pytest"] || !c.consumed
		if hasFlag(c.words, "-q", "-qq", "--quiet") {
			return c.atEnd("--verbosity=1")
		}
	case "unittest":
		if !hasFlag(c.words, "-v", "--verbose") {
			return c.atEnd("-v")
		}
	case "cargo":
		return inv.adjustCargo(c)
	case "jest", "vitest", "mocha", "react-scripts":
		if flag := inv.scriptRunnerFlag(c); flag != "" {
			return c.atEnd(flag)
		}
	case "npm", "pnpm", "yarn", "bun":
		return inv.adjustPackageScript(c, depth)
	case "ctest":
		if !hasFlag(c.words, "--output-on-failure", "--build-and-test") {
			return c.after(0, "--output-on-failure")
		}
	case "mvn", "mvnw", "gradle", "gradlew":
		inv.hints.runs["jvm"] = true
		if i := slices.Index(c.words, "test"); i > 0 && strings.HasPrefix(program, "gradle") && !hasFlag(c.words, "cleanTest", "clean", "--rerun", "-x", "--exclude-task") {
			return c.after(i-1, "cleanTest --no-build-cache")
		}
	case "echo", "test", "[", "true", "false", "exit", "grep", "cat", "tee", "ruff", "mypy", "tsc", "eslint":
	default:
		if program == "node" && hasFlag(c.words, "--test") {
			inv.hints.runs[nodeRunner] = true
			break
		}
		inv.hints.opaque = inv.hints.opaque || !c.consumed
		inv.readScripts(c)
	}
	return nil
}

// readScripts looks into the makefile or the shell script that a command runs.
func (inv *Invocation) readScripts(c call) {
	files := slices.Clone(c.words[:min(len(c.words), 3)])
	switch c.program() {
	case "make", "gmake":
		files = append(files, "Makefile", "makefile", "GNUmakefile", path.Join(c.word(2), "Makefile"))
	case "just":
		files = append(files, "justfile", "Justfile")
	}
	for _, file := range files {
		text := inv.place.readFile(path.Join(c.dir, file))
		inv.hints.scripts += "\n" + text
		inv.hints.runs["jvm"] = inv.hints.runs["jvm"] || containsAny(text, "mvn", "gradle")
		for line := range strings.Lines(text) {
			if included, ok := strings.CutPrefix(strings.TrimPrefix(line, "-"), "include "); ok {
				inv.hints.scripts += "\n" + inv.place.readFile(path.Join(c.dir, strings.TrimSpace(included)))
			}
		}
	}
}

func (inv *Invocation) adjustGo(c call, depth int) []edit {
	at := 1
	if c.word(at) == "-C" {
		at += 2
	}
	if c.word(at) != "test" || depth > 0 {
		inv.hints.opaque = inv.hints.opaque || slices.Contains([]string{"test", "run", "tool"}, c.word(at))
		return nil
	}
	if c.word(at+1) == "-C" && c.word(at+2) != "" {
		at += 2
	} else if strings.HasPrefix(c.word(at+1), "-C=") {
		at++
	}
	var flags []string
	if !hasFlag(c.words, "-v", "-json") {
		flags = append(flags, "-v")
	}
	if !hasFlag(c.words, "-count") {
		flags = append(flags, "-count=1")
	}
	inv.hints.goVerbose = !c.consumed && !slices.Contains(c.words, "-v=false")
	if len(flags) == 0 {
		return nil
	}
	return c.after(at, strings.Join(flags, " "))
}

func (inv *Invocation) adjustCargo(c call) []edit {
	at := slices.IndexFunc(c.words[1:], func(word string) bool { return !hasAnyPrefix(word, "+", "-") }) + 1
	if c.word(at) == "nextest" && c.word(at+1) == "run" {
		at++
	} else if c.word(at) != "test" {
		return nil
	}
	inv.hints.runs["cargo"], inv.hints.isTest = true, true
	var edits []edit
	for i, word := range c.words {
		if word == "-q" || word == "--quiet" {
			edits = append(edits, edit{c.ends[i-1], c.ends[i], ""})
		}
	}
	if !hasFlag(c.words, "--no-fail-fast", "--fail-fast", "--max-fail") {
		edits = append(edits, c.after(at, "--no-fail-fast")...)
	}
	return edits
}

// scriptRunnerFlag is the flag that makes a JavaScript runner list its tests, unless a reporter was chosen.
func (inv *Invocation) scriptRunnerFlag(c call) string {
	program := c.program()
	chosen := hasFlag(c.words, "--reporter", "--reporters", "-R", "--json")
	inv.hints.runs[program] = !chosen && !c.consumed
	switch {
	case program == "jest" || program == "react-scripts" && c.word(1) == "test":
		if !hasFlag(c.words, "--verbose") {
			return "--verbose"
		}
	case program == "vitest" && !slices.Contains([]string{"bench", "list", "init"}, c.word(1)):
		// The flag replaces the reporters of the configuration, one of which may write the gate's report.
		if !chosen && inv.gate.Report == "" {
			return "--reporter=verbose"
		}
	}
	return ""
}

const maxScriptDepth = 5

// adjustPackageScript passes flags through npm and its like, which add them to the end of the script.
func (inv *Invocation) adjustPackageScript(c call, depth int) []edit {
	at := slices.IndexFunc(c.words[1:], func(word string) bool { return word != "-s" && word != "--silent" }) + 1
	isRun := c.word(at) == "run" || c.word(at) == "run-script"
	if isRun {
		for at++; c.word(at) == "-s" || c.word(at) == "--silent"; {
			at++
		}
	}
	manager := c.program()
	script := inv.place.manifest(c.dir).Scripts[c.word(at)]
	if script == "" && manager != "npm" && slices.Contains(knownPrograms, c.word(at)) && at > 0 {
		return inv.adjust(c.from(at), depth)
	}
	elsewhere := hasFlag(c.words, "-w", "--workspace", "--workspaces", "-ws", "--prefix", "-r", "--recursive", "--filter", "-C")
	if script == "" || elsewhere || depth >= maxScriptDepth || manager == "bun" && !isRun {
		inv.hints.opaque = true
		return nil
	}
	inv.hints.scripts += "\n" + script
	var flags string
	for _, inner := range calls(script, c.dir) {
		inner.consumed = inner.consumed || c.consumed
		end := len(strings.TrimRight(script, " "))
		if edits := inv.adjust(inner, depth+1); len(edits) == 1 && edits[0].from == end && !inner.consumed && inner.program() != "cargo" {
			flags = strings.TrimSpace(edits[0].text)
		}
	}
	// Only npm is sure to pass a further "--" on.
	if flags == "" || hasFlag(c.words, "--reporter", "--verbose") || manager != "npm" && strings.HasPrefix(flags, "-- ") {
		return nil
	}
	if manager == "npm" && !slices.Contains(c.words, "--") {
		flags = "-- " + flags
	} else if manager != "npm" && slices.Contains(c.words, "--") {
		return nil
	}
	return c.after(len(c.words)-1, flags)
}
