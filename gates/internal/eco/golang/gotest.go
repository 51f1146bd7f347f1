package golang

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

const goRunner = "go test"

var (
	goPackageLine  = lazy.Regexp(`(?:^|\b)(ok  |FAIL)\t(\S+)(?:\t(\d[\d.]*s|\(cached\))| \[(build|setup) failed\])`)
	goSource       = lazy.Regexp(`(?m)^\s*(\S+\.go):(\d+)(?::| \+0x|$)`)
	gotestsumEntry = lazy.Regexp(`^=== (FAIL|SKIP): (\S+) (\S+) .*\(`)
)

// goTest reads go test, plain, verbose or as JSON, and gotestsum.
type goTest struct {
	results.Scope
	current goPackage
	// byImportPath holds the packages whose JSON events are interleaved.
	byImportPath map[string]*goPackage
	// interrupted is a package that ended in the middle of a test, and before is the state until then.
	// If that test ends after all, what came between was its own output.
	interrupted *goPackage
	before      results.Collector
	// buildErrors is what the compiler said of the package that it named last.
	buildErrors         results.Excerpt
	building            bool
	verbose, sawPackage bool
	silentPass          bool
	digest              results.Run
}

func (g *goTest) Active() bool { return g.current.verbose && g.current.verdict == "" }

func (g *goTest) Read(line string) bool {
	if strings.HasPrefix(line, `{"`) && !g.Active() && g.readEvent(line) {
		return true
	}
	if g.interrupted != nil {
		if _, name, _ := goResult(line); g.interrupted.open[name] != nil && g.current.open[name] == nil {
			g.current, g.interrupted, *g.Collector = *g.interrupted, nil, g.before
			for _, test := range g.current.Tests {
				test.Suite = ""
			}
		}
	}
	return g.readText(&g.current, line) || g.readDigest(line)
}

func (g *goTest) readText(pkg *goPackage, line string) bool {
	if strings.Contains(line, "\t") && g.readPackageLine(pkg, line) || pkg.verdict != "" && strings.HasPrefix(line, "coverage: ") {
		return true
	}
	if strings.HasPrefix(line, "# ") && !pkg.verbose {
		g.building = true
	} else if g.building = g.building && !pkg.verbose && line != "" && !results.HasAnyPrefix(line, "=== ", "--- "); g.building && len(g.buildErrors.Tail) == 0 {
		g.buildErrors.Add(line)
	}
	return pkg.read(line)
}

func (g *goTest) readPackageLine(pkg *goPackage, line string) bool {
	if strings.HasPrefix(line, "?   \t") || strings.HasPrefix(line, "\t") && strings.Contains(line, "\t\tcoverage: ") {
		g.Recognise(goRunner)
		return true
	}
	if !results.ContainsAny(line, "ok  \t", "FAIL\t") || strings.HasPrefix(line, " ") {
		return false
	}
	m := goPackageLine().FindStringSubmatch(line)
	if m == nil {
		return false
	}
	g.sawPackage, g.building = true, false
	if m[4] != "" {
		g.Recognise(goRunner)
		g.Broke(m[2], "", cmp.Or(g.buildErrors.String(), m[4]+" failed"))
		return true
	}
	ok := m[1] != "FAIL"
	if len(pkg.open) > 0 && pkg == &g.current && g.interrupted == nil {
		saved := *pkg
		saved.Tests = slices.Clone(pkg.Tests)
		g.interrupted, g.before = &saved, *g.Collector
	}
	g.Report.Replayed = g.Report.Replayed || m[3] == "(cached)"
	g.verbose = g.verbose || pkg.verbose
	if !pkg.verbose && !strings.Contains(line, "[no tests to run]") && (ok || len(pkg.Tests) > 0) {
		g.silentPass = true
	}
	g.close(pkg, m[2], ok)
	return true
}

func (g *goTest) close(pkg *goPackage, importPath string, ok bool) {
	importPath = strings.Clone(importPath)
	if ok && pkg.verdict == "PASS" {
		pkg.Tests = slices.DeleteFunc(pkg.Tests, func(t *facts.Test) bool { return t.Status == facts.Failed || t.Status == facts.Unfinished })
		pkg.Named.Failed, pkg.open = 0, nil
	}
	pkg.explain()
	for _, test := range pkg.Tests {
		if test.Suite = importPath; test.Message != "" {
			g.locateSource(test)
		}
	}
	crashed := !pkg.crash.Empty() && !ok
	if crashed || len(pkg.open) > 0 || !ok && pkg.Named.Failed == 0 {
		g.Broke(importPath, "", cmp.Or(pkg.crash.String(), pkg.stray.String(), "the test binary exited before its tests ended"))
	}
	switch {
	case len(pkg.open) > 0 || pkg.verbose && pkg.verdict == "" && (ok || crashed):
		pkg.CutShort()
	case pkg.verbose:
		pkg.Commit(pkg.Named)
	default:
		pkg.Take(pkg.Named)
	}
	*pkg = goPackage{Run: pkg.Run}
}

// locateSource finds the file that a message names. Go prints only its base name, so
// the folder is the longest end of the import path that holds such a file.
func (g *goTest) locateSource(test *facts.Test) {
	for _, m := range goSource().FindAllStringSubmatch(test.Message, 20) {
		if strings.Contains(m[1], "/") {
			if !path.IsAbs(m[1]) && g.Exists(m[1]) {
				test.File, test.Line = m[1], results.Number(m[2])
				return
			}
			continue
		}
		for folder, more := test.Suite, true; more; _, folder, more = strings.Cut(folder+"/", "/") {
			folder = strings.TrimSuffix(folder, "/")
			for _, file := range []string{path.Join(g.Dir, folder, m[1]), path.Join(folder, m[1])} {
				if g.Exists(file) {
					test.File, test.Line = file, results.Number(m[2])
					return
				}
			}
			if folder == "" {
				break
			}
		}
	}
}

func (g *goTest) readEvent(line string) bool {
	var event struct{ Action, Package, ImportPath, Output string }
	if !strings.Contains(line, `"Action":"`) || json.Unmarshal([]byte(line), &event) != nil || event.Package+event.ImportPath == "" {
		return false
	}
	text := strings.TrimRight(event.Output, "\n")
	if event.Action == "build-output" {
		g.buildErrors.Add(text)
		g.NewFindings().Read(text)
	}
	if event.Action != "output" {
		return true
	}
	pkg := g.byImportPath[event.Package]
	if pkg == nil {
		if len(g.byImportPath) >= results.MaxSuites {
			g.Report.Partial = true
			return true
		}
		pkg = &goPackage{Run: g.NewRun(goRunner)}
		g.byImportPath[event.Package] = pkg
	}
	if strings.Contains(text, "\t"+event.Package) && g.readPackageLine(pkg, text) {
		delete(g.byImportPath, event.Package)
	} else {
		pkg.read(results.Clean(text))
	}
	return true
}

// readDigest reads what gotestsum prints last, which is all there is in its short formats.
func (g *goTest) readDigest(line string) bool {
	switch {
	case results.HasAnyPrefix(line, "=== FAIL: ", "=== SKIP: "):
		m := gotestsumEntry().FindStringSubmatch(line)
		if g.digest.CloseEntry(); m != nil {
			g.digest.Entry = results.Failure{Open: true, Test: g.digest.Add(m[2], m[3], goMarks.Status(m[1]))}
		}
	case strings.HasPrefix(line, "DONE ") && strings.Contains(line, " test") && strings.Contains(line, " in ") && results.StartsWithDigit(line[5:]):
		g.digest.CloseEntry()
		if totals := results.CountWords(line); !g.sawPackage {
			totals.Passed = max(0, results.Number(strings.Fields(line)[1])-results.Total(totals))
			g.digest.Commit(totals)
		}
		g.digest.Discard()
	case g.digest.Entry.Open && strings.HasPrefix(line, "=== "):
		g.digest.CloseEntry()
	case g.digest.Entry.Open:
		g.digest.Entry.Read(g.Place, line)
	default:
		return false
	}
	return true
}

func (g *goTest) End() {
	if g.current.verbose {
		g.close(&g.current, "", g.current.verdict == "PASS")
	}
	for _, importPath := range slices.Sorted(maps.Keys(g.byImportPath)) {
		if pkg := g.byImportPath[importPath]; pkg.verbose {
			g.close(pkg, importPath, false)
		}
	}
	// Under -v, a package that passes in silence ran nothing.
	if g.silentPass && !g.verbose && !g.Hints.Verbose {
		g.Report.Partial, g.Uncounted = true, true
	}
}
