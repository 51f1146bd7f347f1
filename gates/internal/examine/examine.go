// Package examine holds the work to tests that were written from the task alone.
package examine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/treepath"
)

// A Request is a case with its examiner.
type Request struct {
	Case     *work.Case
	Lab      *lab.Lab
	Known    *facts.Facts
	Examiner *exam.Examiner
	Log      *evidence.Log
	Attempt  int
}

// A session holds what is known so far.
type session struct {
	Request
	facts.Exam
	// err is the first of flow's own. After it nothing runs.
	err error
}

// Write has the blind exam written, so that a later judgement of the same base and task finds it ready.
func Write(ctx context.Context, r Request) error {
	s := &session{Request: r}
	if len(s.testGates("")) > 0 {
		s.obtain(ctx, blind)
	}
	return s.err
}

// Hold runs the exam on the base and on the new code. It has it written first, if it is not yet.
func Hold(ctx context.Context, r Request) (*facts.Exam, error) {
	s := &session{Request: r}
	s.By, s.Tests, s.Files, s.Usage.Reused = r.Examiner.Name, []evidence.ExamTest{}, []evidence.ExamFile{}, true
	if len(s.testGates("")) == 0 {
		s.Problem = "no gate runs tests"
		return &s.Exam, nil
	}
	first := s.obtain(ctx, blind)
	if s.Problem = first.Problem; s.Problem == "" {
		s.mark(ctx, first)
	}
	if s.wantsOracle(ctx) {
		second := s.obtain(ctx, oracle)
		second.Files = slices.DeleteFunc(second.Files, func(file file) bool { return slices.ContainsFunc(first.Files, file.samePath) })
		if s.mark(ctx, second); second.Problem != "" && second.Problem != wroteNothing {
			s.Notes = append(s.Notes, "the old code was not tried as an oracle: "+second.Problem)
		}
	}
	s.hearDisputes(ctx)
	return &s.Exam, cmp.Or(s.err, context.Cause(ctx))
}

// task is all that the person has asked for.
func (s *session) task() string {
	return strings.TrimSpace(s.Case.Task.Shown() + "\n\n" + s.Examiner.Answers)
}

// wantsOracle keeps a stop from waiting for a model that has yet to begin.
func (s *session) wantsOracle(ctx context.Context) bool {
	if !s.Examiner.Oracle || s.Late || s.Problem != "" && s.Problem != wroteNothing || exam.Count(&s.Exam.Exam, evidence.ExamFailed) > 0 {
		return false
	} else if _, written := s.recall(ctx, oracle); written {
		return true
	}
	hasTime := s.Lab.Deadline.IsZero() || time.Until(s.Lab.Deadline) > s.Examiner.Time || s.Examiner.Command != ""
	return hasTime && s.Known.Proof != nil && len(s.Known.Proof.Unrun) > 0
}

// testGates lists the gates that may run a file, the nearest first.
func (s *session) testGates(file string) (gates []int) {
	for i, gate := range s.Known.Gates {
		runsTests := gate.Spec.Kind == config.KindTest || gate.Spec.Kind == config.KindCheck && gate.Now.Report.Counts != nil
		if runsTests && !gate.Spec.Holdout && (file == "" || treepath.IsUnder(gate.Spec.Dir, file)) {
			gates = append(gates, i)
		}
	}
	slices.SortStableFunc(gates, func(a, b int) int { return len(s.Known.Gates[b].Spec.Dir) - len(s.Known.Gates[a].Spec.Dir) })
	return gates
}

func (s *session) describeRunners() (text string) {
	for _, gate := range lists.Map(s.testGates(""), func(i int) config.Gate { return s.Known.Gates[i].Spec }) {
		if text += "- " + plain.InDir(gate.Dir, gate.Run) + "\n"; gate.Select != "" {
			text += "  For some files alone: " + gate.Select + "\n"
		}
	}
	return text
}

var errLate = errors.New("hook.budget ran out before the exam was written")

// limited ends at the sitting's own limit, or with a stop's budget.
func (s *session) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := s.Examiner.Time
	if deadline := s.Lab.Deadline; !deadline.IsZero() && time.Until(deadline) < limit {
		return context.WithDeadlineCause(ctx, deadline, errLate)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than examine.budget's %s", plain.Duration(limit)))
}
