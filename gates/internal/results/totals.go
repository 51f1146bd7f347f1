package results

import (
	"strings"

	"github.com/flow/flow/internal/lazy"
)

var surefireTotals = lazy.Regexp(`^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`)

// totalsOnly reads the runners that name their tests in report files, or have none to name.
type totalsOnly struct{ scope }

const mavenRunner = "maven"

func (totalsOnly) active() bool { return false }
func (totalsOnly) end()         {}

func (t totalsOnly) read(line string) bool {
	switch {
	case line == "Error: no test specified":
		t.recognise("npm")
	case line == "[INFO] No tests to run." || line == "[INFO] Tests are skipped.":
		t.recognise(mavenRunner)
	case strings.HasPrefix(line, "> Task ") && containsAny(line, ":test NO-SOURCE", ":test SKIPPED"):
		t.recognise("gradle")
	case strings.HasPrefix(line, "> Task ") && containsAny(line, ":test UP-TO-DATE", ":test FROM-CACHE"):
		t.report.Replayed = true
	case t.hints.isTest && hasAnyPrefix(line, "[ERROR] COMPILATION ERROR", "error: could not compile `", "● Validation Error", "failed to load config from "):
		t.broke("", "", t.firstErrors(line))
	case hasAnyPrefix(line, "[", "Tests run: ") && strings.Contains(line, "Tests run: ") && surefireTotals().MatchString(line):
		m := surefireTotals().FindStringSubmatch(line)
		totals := counts{Failed: number(m[2]) + number(m[3]), Skipped: number(m[4])}
		totals.Passed = max(0, number(m[1])-total(totals))
		t.commit(mavenRunner, &batch{}, totals)
	default:
		return false
	}
	return true
}

func (t totalsOnly) firstErrors(headline string) string {
	var text excerpt
	text.add(headline)
	for _, d := range t.report.Diagnostics {
		if !d.Warning && len(text.tail) == 0 {
			text.add(d.File + ": " + d.Message)
		}
	}
	return text.String()
}
