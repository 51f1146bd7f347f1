package node

import (
	"cmp"
	_ "embed"
	"path"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

//go:embed preload.cjs
var preload string

func adjust(inv *results.Invocation, c shell.Command) (edits []shell.Edit, known bool) {
	c = c.From(packagedProgram(c))
	switch program := strings.TrimSuffix(c.Program(), ".js"); {
	case shell.Words("jest vitest mocha react-scripts").Has(program):
		inv.Filtered = inv.Filtered || c.Consumed && (program == "jest" || program == "vitest")
		if flag := listingFlag(inv, c, program); flag != "" {
			inv.OutOfReach = inv.OutOfReach || inv.Depth > 0
			edits = c.AtEnd(flag)
		}
	case c.Is(managers):
		edits = adjustScript(inv, c)
	case program == "node" && c.Sets("--test"):
		inv.Runs[nodeRunner] = true
	default:
		return nil, false
	}
	return edits, true
}

// listingFlag is the flag that makes a runner list its tests, unless a reporter was chosen.
func listingFlag(inv *results.Invocation, c shell.Command, program string) string {
	chosen := c.Sets("--reporter --reporters -R --json")
	inv.Runs[program] = !chosen && !c.Consumed
	switch {
	case (program == "jest" || program == "react-scripts" && c.Word(1) == "test") && !c.Sets("--verbose"):
		return "--verbose"
	case program == "vitest" && !shell.Words("bench list init").Has(c.Word(1)) && !chosen && inv.Gate.Report == "":
		// The flag replaces the reporters of the configuration, one of which may write the gate's report.
		return "--reporter=verbose"
	}
	return ""
}

const maxScriptDepth = 5

// adjustScript passes flags through npm and its like, which add them to the end of the script.
func adjustScript(inv *results.Invocation, c shell.Command) []shell.Edit {
	call, ok := readManagerCall(inv.Repo, c)
	if !ok || call.fansOut || call.dirs[0] != c.Dir || inv.Depth >= maxScriptDepth {
		inv.Opaque = true
		return nil
	}
	script, flags := manifestOf(inv.Repo, c.Dir).Scripts[call.name], ""
	if call.exec || script == "" {
		return inv.Adjust(inv.Repo.Tools.Resolve(c.From(call.at)))
	}
	inv.Depth++
	for _, edit := range inv.AdjustLine(c, script) {
		if edit.From == len(strings.TrimRight(script, " ")) {
			flags = strings.TrimSpace(edit.Text)
		}
	}
	inv.Depth--
	// Only npm is sure to pass a further "--" on.
	switch isNpm := c.Is("npm"); {
	case flags == "" || c.Sets("--reporter --verbose") || !isNpm && (strings.HasPrefix(flags, "-- ") || c.Has("--")):
		return nil
	case isNpm && !c.Has("--"):
		flags = "-- " + flags
	}
	return c.After(len(c.Words)-1, flags)
}

// ask reaches a jest or vitest to which no flag can be passed.
func ask(inv *results.Invocation) {
	isProject := inv.Repo.Has(path.Join(inv.Dir(), "package.json")) || inv.Repo.Has("package.json")
	// vitest's flag replaces the configured reporters, one of which may write the gate's report.
	if !inv.MayAsk() || !inv.Opaque && !inv.OutOfReach || inv.Gate.Report != "" || !isProject {
		return
	}
	// Without the file the gate still runs, and gives totals.
	if file, err := results.PreloadFile("flow-preload-%x.cjs", preload); err == nil && !strings.Contains(file, `"`) {
		inv.Env = append(inv.Env, "NODE_OPTIONS="+strings.TrimSpace(inv.Getenv("NODE_OPTIONS")+` --require "`+filepath.ToSlash(file)+`"`))
	}
}

func formats(s results.Scope) []results.Format {
	placeholder := results.Lines(func(line string) bool {
		if line != "Error: no test specified" {
			return false
		}
		s.Recognise("npm")
		return true
	})
	return []results.Format{
		&listing{s.NewRun("")}, &vitest{Run: s.NewRun("vitest")}, &jest{Run: s.NewRun("jest")}, &nodeSpec{Run: s.NewRun(nodeRunner)},
		&tap{Run: s.NewRun(tapRunner)}, &mocha{Run: s.NewRun("mocha")},
		placeholder, s.BreaksOn("● Validation Error", "failed to load config from "),
	}
}

var (
	pnpmLabel   = lazy.Regexp(`^(([\w@./-]+) [\w:.-]+)\$ `)
	turboLabel  = lazy.Regexp(`^([\w@./-]+:[\w:.-]+): cache (?:miss|hit|bypass)`)
	eslintLine  = lazy.Regexp(`^ +(\d+):\d+ +(error|warning) +(.*?)(?:  +(\S+))?$`)
	biomeHeader = lazy.Regexp(`^(\S+?)(?::(\d+):\d+)? (\S+) +(?:FIXABLE +)?━`)
	noPackage   = lazy.Regexp(`Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)[^']*'`)
)

// label reads the line with which pnpm or turbo starts a package.
func label(s results.Scope, line string) (label, dir string) {
	if m := results.Submatch(line, "$ ", pnpmLabel); m != nil && s.Exists(path.Join(s.Dir, m[2])) {
		return m[1], path.Join(s.Dir, m[2])
	} else if m != nil {
		return m[1], s.Dir
	} else if m := results.Submatch(line, ": cache ", turboLabel); m != nil {
		s.Report.Replayed = s.Report.Replayed || strings.Contains(line, ": cache hit")
		return m[1], s.Dir
	}
	return "", ""
}

// findings reads biome, eslint, prettier, and what tsc says of no file.
func findings(f *results.Findings) func(string) bool {
	var biome []string // A header that awaits its message.
	eslintFile := ""
	return func(line string) bool {
		switch indent, text := results.IndentOf(line); {
		case line == "":
			eslintFile = ""
		case biome != nil:
			mark, message, _ := strings.Cut(text, " ")
			warning := mark != "✖" && mark != "×"
			f.Found(facts.Diagnostic{File: f.Relative(biome[1]), Line: results.Number(biome[2]), Rule: biome[3], Message: message, Warning: warning})
			biome = nil
		case indent > 0 && results.StartsWithDigit(text) && results.ContainsAny(text, " error ", " warning ") && eslintLine().MatchString(line):
			m := eslintLine().FindStringSubmatch(line)
			eslintFile = cmp.Or(eslintFile, f.Previous)
			f.Found(facts.Diagnostic{File: f.Relative(eslintFile), Line: results.Number(m[1]), Warning: m[2] == "warning", Message: m[3], Rule: m[4]})
		case strings.HasSuffix(line, "━"):
			biome = biomeHeader().FindStringSubmatch(line)
		case strings.HasPrefix(line, "[warn] ") && f.Exists(f.Relative(line[len("[warn] "):])):
			f.Unformatted(line[len("[warn] "):], 0)
		case strings.HasPrefix(line, "error TS"):
			rule, message, _ := strings.Cut(line[len("error "):], ": ")
			f.Found(facts.Diagnostic{Rule: rule, Message: message})
		default:
			return false
		}
		return true
	}
}

var cannotRun = []results.Sign{
	{Prefix: "npm ", Part: "npx canceled due to missing packages"},
	{Prefix: "npm ", Part: "could not determine executable to run"},
	{Prefix: "Usage Error: ", Part: "Couldn't find the node_modules state file"},
	{Part: "ERR_PNPM_UNSUPPORTED_ENGINE", Indented: true},
	{Prefix: "error ", Part: `The engine "node" is incompatible`},
	{Prefix: "Command not found: "},
}

// absent tells a declared dependency that is not installed from a broken import.
func absent(o *results.Obstacles, line string) {
	m, dir := results.Submatch(line, "Cannot find ", noPackage), path.Clean(o.Dir)
	if m != nil && o.FirstSight(m[1]) && dependsOn(o.Repo, dir, m[1]) && o.Repo.Installed(dir, "node_modules/"+m[1]) == "" {
		o.NotInstalled(m[1])
	}
}
