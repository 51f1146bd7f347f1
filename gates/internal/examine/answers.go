package examine

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/related"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// An ending is how a test ended on one tree.
type ending int

const (
	// absent: the gate did not run it.
	absent ending = iota
	passed
	failed
	skipped
	// unloaded: its file did not compile or import.
	unloaded
	// unnamed: the gate failed, and names no tests.
	unnamed
	hung
	// unanswered: the run could not be made.
	unanswered
)

type answer struct {
	ending
	text   string
	record evidence.RecordID
	took   time.Duration
}

// answers has one for each question that was asked.
type answers map[*question]answer

func (a answers) has(endings ...ending) bool {
	for _, one := range a {
		if slices.Contains(endings, one.ending) {
			return true
		}
	}
	return false
}

// findGate runs a sheet on the base with each gate in turn, until one of them takes it.
func (s *session) findGate(ctx context.Context, one *sheet) (got answers) {
	for _, gate := range s.testGates(one.Path) {
		lines := []string{"", s.retargeted(s.Known.Gates[gate].Spec, s.Known.Gates[gate].Scripts, one.Path)}
		if one.isHelper && !one.isAlone {
			lines = lines[:1]
		}
		for _, line := range slices.Compact(lines) {
			one.gate, one.line = gate, line
			if got = s.ask(ctx, one, facts.Base, one.questions); got.has(passed, failed, skipped, unloaded, unnamed, hung) {
				return got
			}
		}
	}
	return got
}

// retargeted is a `select:` for a gate that names the tests that it runs, as `pytest test_a.py` does, or "".
func (s *session) retargeted(gate config.Gate, scripts, file string) string {
	words, replaced := strings.Split(gate.Run, " "), false
	for i, word := range words {
		name, _, _ := strings.Cut(strings.Trim(word, `"'`), "::")
		isTest := func(name string) bool {
			name = path.Join(gate.Dir, name)
			return s.Case.Diff.RoleOf(name) == change.Test && s.Case.Base.Text(name) != ""
		}
		// The first word after an interpreter may be the runner itself.
		if isNamed := isTest(name) || isTest(strings.ReplaceAll(name, ".", "/")+path.Ext(file)); isNamed && i > 0 && !strings.Contains(name, "run") {
			if words[i] = ""; !replaced {
				words[i], replaced = config.SelectFiles, true
			}
		}
	}
	switch {
	case gate.Select != "":
	case replaced:
		return strings.Join(words, " ")
	case takesFiles().MatchString(gate.Run):
		return gate.Run + " " + config.SelectFiles
	case strings.HasSuffix(gate.Run, "npm test") && takesFiles().MatchString(strings.TrimSpace(scripts)):
		return gate.Run + " -- " + config.SelectFiles
	}
	return ""
}

// takesFiles finds a lone command whose settings may name its tests, and which runs a file that it is given all the same.
var takesFiles = lazy.Regexp(`^[^;&|<>\n]*\b(?:pytest|mocha)\b[^;&|<>\n]*$`)

// ask runs some of a sheet's questions on the base or on the new code.
func (s *session) ask(ctx context.Context, one *sheet, on facts.Mix, questions []*question) answers {
	got := s.run(ctx, one, on, one.others, questions)
	helpers := lists.Filter(one.others, func(other *sheet) bool { return other.isHelper })
	// A file that does not compile may be another one of the exam.
	if got.has(unloaded) && len(one.others) > len(helpers) {
		got = s.run(ctx, one, on, helpers, questions)
	}
	// Or the work has a test of the same name.
	if got.has(unloaded) && on == facts.Now && len(s.Case.Diff.Tests) > 0 {
		if without := s.run(ctx, one, facts.OldChecks, helpers, questions); !without.has(unloaded, unanswered) {
			return without
		}
	}
	return got
}

func (s *session) run(ctx context.Context, one *sheet, on facts.Mix, beside []*sheet, questions []*question) answers {
	e := lab.Experiment{Gate: one.gate, Name: exam.OnNewCode, On: on, Select: one.line, Limit: s.limitFor(one.gate)}
	if on == facts.Base {
		e.Name = exam.OnBase
	}
	picks := slices.Compact(lists.Map(questions, func(q *question) facts.Pick { return q.pick }))
	if one.line != "" || s.Lab.CanPick(one.gate, picks) {
		e.Tests = picks
	}
	e.Edit = func(string) map[string][]byte {
		files := map[string][]byte{one.Path: []byte(one.Content)}
		for _, other := range beside {
			files[other.Path] = []byte(other.Content)
		}
		return files
	}
	var seen lab.Observation
	if s.err == nil {
		seen, s.err = s.Lab.Try(ctx, s.Known, e)
	}
	if seen.Result.Evidence != "" {
		s.Runs = append(s.Runs, evidence.Comparison{Name: string(e.Name), Tree: seen.Tree, Gate: seen.Result})
	}
	outcome := seen.Result.Outcome
	isLate := outcome == evidence.Deferred || outcome == evidence.TimedOut && seen.Duration() < e.Limit && !s.Lab.Deadline.IsZero()
	s.Late = s.Late || isLate
	got := answers{}
	for _, q := range questions {
		its := answer{ending: unanswered, text: "hook.budget ran out"}
		if !isLate {
			its = answerOf(s.testsOf(one, q, seen.Report), seen)
		}
		if its.ending == unloaded && len(missingNames(its.text)) == 0 {
			// javac names what is missing on a line of its own.
			lines := lists.Filter(strings.Split(s.outputOf(ctx, seen.Result.Evidence), "\n"), func(line string) bool { return len(missingNames(line)) > 0 })
			its.text = strings.Join(slices.Compact(append([]string{its.text}, lines...)), "\n")
		}
		its.record, its.took = seen.Result.Evidence, seen.Duration()
		got[q] = its
	}
	return got
}

// limitFor allows for a cold build in the copy.
func (s *session) limitFor(gate int) time.Duration {
	return min(3*s.Known.Gates[gate].Now.Duration()+3*time.Minute, cmp.Or(s.Known.Gates[gate].Spec.Timeout, config.DefaultTimeout))
}

// testsOf finds a question's tests in a report. Where flow can find none in any file's source, they are those that the gate does not have.
func (s *session) testsOf(one *sheet, q *question, report facts.Report) []facts.Test {
	covers := related.Covers([]facts.Pick{q.pick})
	its := lists.Filter(report.Tests, func(test facts.Test) bool {
		return covers(test) && (q.pick.Definition != "" || q.body == nil || facts.Names(test.Name, q.Name))
	})
	if len(its) > 0 || q.body != nil || !one.isAlone {
		return its
	}
	known := map[facts.Pick]bool{}
	for _, test := range s.Known.Gates[one.gate].Now.Report.Tests {
		known[facts.Pick{Suite: test.Suite, Name: test.Name}] = true
	}
	return lists.Filter(report.Tests, func(test facts.Test) bool { return !known[facts.Pick{Suite: test.Suite, Name: test.Name}] })
}

func answerOf(its []facts.Test, seen lab.Observation) answer {
	report, outcome := seen.Report, seen.Result.Outcome
	having := func(status facts.Status) []facts.Test {
		return lists.Filter(its, func(test facts.Test) bool { return test.Status == status })
	}
	switch failures := having(facts.Failed); {
	case len(failures) > 0:
		messages := lists.Map(failures, func(test facts.Test) string { return test.Message })
		return answer{ending: failed, text: strings.TrimSpace(strings.Join(slices.Compact(messages), "\n"))}
	case len(having(facts.Passed)) > 0:
		return answer{ending: passed}
	case len(having(facts.Skipped)) > 0:
		return answer{ending: skipped}
	case outcome == evidence.TimedOut:
		return answer{ending: hung}
	case len(having(facts.Unfinished)) > 0:
		// It brought its runner down.
		return answer{ending: failed, text: whyUnloaded(report)}
	case seen.Unbuilt || outcome == evidence.Failed && len(report.Broken)+len(report.Diagnostics) > 0:
		return answer{ending: unloaded, text: whyUnloaded(report)}
	case outcome == evidence.Failed && report.Counts == nil:
		return answer{ending: unnamed, text: report.Tail}
	case outcome == evidence.Passed && report.Counts == nil,
		// Some runners name only the tests that fail.
		report.Partial && seen.Result.Selected != nil && report.Counts != nil && report.Counts.Passed > 0:
		return answer{ending: passed}
	case outcome == evidence.Passed, outcome == evidence.Failed, outcome == evidence.NoTests:
		return answer{ending: absent}
	case report.Missing != "" && seen.Result.Evidence != "":
		return answer{ending: unloaded, text: whyUnloaded(report)}
	}
	return answer{ending: unanswered, text: cmp.Or(seen.Problem, string(outcome))}
}

func whyUnloaded(report facts.Report) string {
	var lines []string
	for _, suite := range report.Broken {
		lines = append(lines, suite.Message)
	}
	for _, found := range report.Diagnostics {
		lines = append(lines, found.Message)
	}
	return cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), report.Tail)
}

// outputOf gives "" for a record that cannot be read.
func (s *session) outputOf(ctx context.Context, id evidence.RecordID) string {
	store := s.Case.Workspace.Store
	record, err := store.Record(ctx, id)
	if err != nil {
		return ""
	}
	output, _ := store.Excerpt(ctx, record, 200_000)
	return plain.Text(output)
}
