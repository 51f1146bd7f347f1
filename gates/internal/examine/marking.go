package examine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// mark gives each test of a paper its status.
func (s *session) mark(ctx context.Context, written paper) {
	for _, one := range s.sheetsOf(written) {
		s.checkOnBase(ctx, one)
		passes := len(one.questions) == 0
		if open := one.open(); len(open) > 0 {
			now := s.ask(ctx, one, facts.Now, one.questions)
			passes = lists.All(one.questions, func(q *question) bool { return now[q].ending == passed })
			for _, q := range open {
				s.markAnswer(ctx, one, q, now[q])
			}
		}
		s.Files = append(s.Files, evidence.ExamFile{Path: one.Path, Content: one.Content, Passes: passes})
		for _, q := range one.questions {
			s.Tests = append(s.Tests, q.ExamTest)
		}
	}
}

// checkOnBase drops the questions that the base shows to be unfair.
func (s *session) checkOnBase(ctx context.Context, one *sheet) {
	if len(one.open()) == 0 {
		return
	}
	got := s.findGate(ctx, one)
	// A file with no test of its own is a helper, unless it breaks the run.
	if one.isHelper = one.isHelper && !got.has(passed, failed, unloaded, unnamed); one.isHelper && len(one.others) > 0 {
		one.questions = nil
	}
	for _, q := range one.open() {
		q.onBase, q.Evidence = got[q], got[q].record
		if reason := s.unfairOnBase(ctx, one, q); reason != "" {
			q.drop(reason)
		} else if q.Kind == "" && q.onBase.ending == passed {
			q.Kind = evidence.ExamKeeps
		} else if q.Kind == "" {
			q.Kind = evidence.ExamAsks
		}
	}
}

func (s *session) unfairOnBase(ctx context.Context, one *sheet, q *question) string {
	base := q.onBase
	guess := s.guessed(ctx, one, base)
	switch {
	case base.ending == absent:
		return "no gate runs its file; a `select:` with {files} would"
	case base.ending == skipped:
		return "it is skipped"
	case base.ending == unanswered:
		return "it could not be run on the base: " + plain.Line(base.text, 300)
	case forgotten(one, base) != "":
		return "it is broken: it never imports " + forgotten(one, base)
	case guess != "":
		return guesses(guess)
	case base.ending == unloaded && !s.lacksOnlyWhatIsAsked(base):
		return "it is broken: its file does not load on the base"
	case q.Kind == "" && s.Examiner.Command == "":
		return "it has no comment that ties it to words of the task"
	case q.Kind == evidence.ExamAsks && base.ending == passed:
		return "it is about new behaviour, and passes on the base"
	case q.Kind != evidence.ExamAsks && q.Kind != "" && base.ending == unloaded:
		return "it is about what is to stay, and shares a file with tests that need a new name"
	case q.Kind != evidence.ExamAsks && q.Kind != "" && base.ending != passed:
		return "it is about what is to stay, and does not pass on the base"
	case triesNothing(q.body):
		return "it tries nothing of the project"
	}
	return ""
}

func guesses(name string) string {
	return fmt.Sprintf("it guesses the name %s, which the task does not give", name)
}

func (s *session) markAnswer(ctx context.Context, one *sheet, q *question, now answer) {
	if now.record != "" {
		q.Evidence = now.record
	}
	switch guess := s.guessed(ctx, one, now); {
	case now.ending == passed && q.onBase.ending == passed && s.Known.Gates[one.gate].Now.Report.Counts == nil:
		q.drop("its gate names no tests, and passes with it on both sides")
	case now.ending == passed:
		q.Status = evidence.ExamPassed
	case now.ending == unanswered:
		q.Status, q.Reason = evidence.ExamDoubtful, "it could not be run on the new code: "+plain.Line(now.text, 300)
	case forgotten(one, now) != "":
		q.drop("it is broken: it never imports " + forgotten(one, now))
	case guess != "":
		q.drop(guesses(guess))
	case now.ending == unnamed && s.Known.Gates[one.gate].Now.Result.Outcome != evidence.Passed:
		q.drop("its gate names no tests, and fails without it")
	default:
		q.Status, q.Reason = s.blame(ctx, one, q, now)
	}
	if q.Status == evidence.ExamFailed || q.Status == evidence.ExamDoubtful {
		q.Failure, q.Source = plain.Ends(now.text, 2000), plain.Head(q.source, 2000)
	}
}

// blame says whose fault it is that a test did not pass on the new code.
func (s *session) blame(ctx context.Context, one *sheet, q *question, now answer) (evidence.ExamStatus, string) {
	if now.ending == unloaded && !s.lacksOnlyWhatIsAsked(now) {
		if q.onBase.ending == passed {
			return evidence.ExamDoubtful, "it passed on the base, and no longer loads"
		} else if s.givesSignature(q) && len(missingNames(now.text)) == 0 {
			return evidence.ExamDoubtful, signatureDiffers
		}
		return evidence.ExamDropped, "it is broken, or guesses a signature: its file does not load on the new code"
	} else if status, reason := s.doubtOfName(now); status != "" {
		return status, reason
	} else if now.ending == unloaded && isBystander(one, q, now) {
		return evidence.ExamDropped, "it could not run, as its file needs " + missingNames(now.text)[0]
	}
	again, isSteady := s.repeat(ctx, one, q, now)
	switch {
	case again.ending == unanswered:
		return evidence.ExamDoubtful, "its failure could not be repeated: " + plain.Line(again.text, 300)
	case !isSteady:
		return evidence.ExamDropped, "it is flaky, or depends on another test"
	case now.ending == absent || now.ending == skipped:
		return evidence.ExamDoubtful, "it ran on the base, and does not run on the new code"
	case now.ending == hung:
		return evidence.ExamDoubtful, "it does not end on the new code"
	case now.ending == unnamed:
		return evidence.ExamDoubtful, "its gate fails with it and names no tests, so it may be broken"
	case q.Kind == evidence.ExamOracle && !isCrash(q, now.text):
		return evidence.ExamDoubtful, "the old code gave another result, and a person should see whether the task asks for that"
	case q.onBase.ending != passed && now.ending == failed:
		if status, reason := s.ownError(ctx, q, again); status != "" {
			return status, reason
		} else if name, isFlag := s.guessedOption(ctx, q); isFlag {
			return evidence.ExamDropped, guesses(name)
		} else if name != "" {
			return evidence.ExamDoubtful, "it may rest on the option " + name + ", which the task does not give"
		}
	}
	return evidence.ExamFailed, ""
}

const (
	mostRepeats = 4
	repeatTime  = 4 * time.Second
)

// repeat runs a test by itself on both sides: once more, and then for as long as that is quick.
func (s *session) repeat(ctx context.Context, one *sheet, q *question, now answer) (again answer, isSteady bool) {
	if now.ending == hung || now.ending == unloaded {
		return now, true
	}
	alone := []*question{q}
	var spent time.Duration
	for i := 0; i == 0 || i < mostRepeats && spent < repeatTime; i++ {
		if again = s.ask(ctx, one, facts.Now, alone)[q]; again.ending != now.ending {
			return again, false
		}
		spent += again.took
	}
	base := s.ask(ctx, one, facts.Base, alone)[q]
	if base.ending == unanswered {
		return base, false
	}
	return again, base.ending == q.onBase.ending
}

// isBystander reports whether it is another test of the file that needs what is missing.
func isBystander(one *sheet, q *question, now answer) bool {
	needsIt := func(q *question) bool {
		lacked := func(name string) bool { return hasWord(q.source, name) }
		return q.Status != evidence.ExamDropped && slices.ContainsFunc(missingNames(now.text), lacked)
	}
	return !needsIt(q) && slices.ContainsFunc(one.questions, needsIt)
}
