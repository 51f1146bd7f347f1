package jvm

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

// anyReports are where Maven and Gradle write, in a project and two levels of modules.
const anyReports = "{,*/,*/*/}{target/{surefire,failsafe}-reports,build/test-results/*}/TEST-*.xml"

func adjust(_ *results.Invocation, c shell.Command) (edits []shell.Edit, known bool) {
	if i := slices.Index(c.Words, "test"); i > 0 && c.Is(gradle) && !c.Sets("cleanTest clean --rerun -x --exclude-task") {
		edits = c.After(i-1, "cleanTest --no-build-cache")
	}
	return edits, c.Is(maven) || c.Is(gradle)
}

var surefireTotals = lazy.Regexp(`^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`)

// formats read only totals: the tests are named in report files.
func formats(s results.Scope) []results.Format {
	return []results.Format{s.BreaksOn("[ERROR] COMPILATION ERROR"), results.Lines(func(line string) bool {
		switch m := results.Submatch(line, "Tests run: ", surefireTotals); {
		case m != nil:
			totals := evidence.TestCounts{Failed: results.Number(m[2]) + results.Number(m[3]), Skipped: results.Number(m[4])}
			totals.Passed = max(0, results.Number(m[1])-results.Total(totals))
			run := s.NewRun("maven")
			run.Commit(totals)
		case line == "[INFO] No tests to run." || line == "[INFO] Tests are skipped.":
			s.Recognise("maven")
		case strings.HasPrefix(line, "> Task ") && results.ContainsAny(line, ":test NO-SOURCE", ":test SKIPPED"):
			s.Recognise("gradle")
		case strings.HasPrefix(line, "> Task ") && results.ContainsAny(line, ":test UP-TO-DATE", ":test FROM-CACHE"):
			s.Report.Replayed = true
		default:
			return false
		}
		return true
	})}
}

var stackFrame = lazy.Regexp(`at (?:\S+/)?([\w.$]+)\.[^.(]+\((\w+\.(java|kt|groovy|scala)):(\d+)\)`)

func locate(at results.Place, test *facts.Test, testClass, trace string) {
	for _, m := range stackFrame().FindAllStringSubmatch(trace, -1) {
		if class, _, _ := strings.Cut(m[1], "$"); strings.HasPrefix(testClass, class) {
			source := path.Join("src/test", strings.Replace(m[3], "kt", "kotlin", 1), path.Dir(strings.ReplaceAll(class, ".", "/")), m[2])
			if found, _ := doublestar.Glob(os.DirFS(filepath.Join(at.Root, at.Dir)), "{,*/,*/*/}"+source); len(found) > 0 {
				at.Locate(test, found[0], m[4])
			}
			return
		}
	}
}

var cannotRun = []results.Sign{
	{Prefix: "[ERROR] ", Part: "Could not transfer artifact"},
	{Prefix: "[ERROR] Failed to execute goal", Part: " at specified path "},
	{Prefix: "[ERROR] ", Part: "in offline mode"},
	{Prefix: "[ERROR] ", Part: "invalid target release"},
	{Prefix: "[ERROR] ", Part: "error: release version "},
	{Part: "JAVA_HOME is not set"},
	{Part: "JAVA_HOME environment variable is not defined"},
}
