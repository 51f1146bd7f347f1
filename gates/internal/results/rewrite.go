package results

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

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
	inv.hints.filtered = inv.hints.filtered || c.consumed && (program == "pytest" || program == "jest" || program == "vitest" || program == "go" && c.word(1) == "test")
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
			inv.hints.outOfReach = inv.hints.outOfReach || depth > 0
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
