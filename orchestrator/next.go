package orchestrator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
)

// A StopReason says why a run ended.
type StopReason string

// The reasons to stop.
const (
	// StopDecided: the verdict is verified or unverified, which another attempt would not fix.
	StopDecided StopReason = "decided"
	// StopMaxIterations: the last attempt was rejected too.
	StopMaxIterations StopReason = "max_iterations"
	// StopNoProgress: an attempt ended with the same tree and the same failure as an earlier one.
	StopNoProgress StopReason = "no_progress"
	// StopGaveUp: the executor said that the task cannot be done.
	StopGaveUp StopReason = "gave_up"
	// StopBudget: the tokens, money, time or steps are used up.
	StopBudget StopReason = "budget"
	// StopPlanDeclined: a person said no to the plan.
	StopPlanDeclined StopReason = "plan_declined"
	// StopStubbed: the tools' results were played back, so there is nothing to judge.
	StopStubbed StopReason = "stubbed"
)

type action int

const (
	// wait means that the run has ended or is paused.
	wait action = iota
	takeBaseline
	takeTurns
	askApproval
	judge
	// lower adds the inspectors' findings to the verdict.
	lower
	finish
)

// A step is the next thing to do.
type step struct {
	action  action
	attempt int
	// roles take their turns side by side.
	roles []string
	duty  roles.Duty
	// stop and detail say why the run finishes.
	stop   StopReason
	detail string
}

// next decides what happens next. It has no effects, and reads nothing but the state.
func next(s *state) step {
	now := s.current
	switch {
	case s.status == evidence.Finished || s.question != nil:
		return step{action: wait}
	case s.declined:
		return step{action: finish, stop: StopPlanDeclined}
	case !s.baselined:
		return step{action: takeBaseline}
	}
	for _, role := range s.setup.Before {
		if _, done := s.prepared[role]; !done {
			return step{action: takeTurns, roles: []string{role}, duty: roles.Prepare}
		}
	}
	switch {
	case s.setup.ApprovePlan && !s.approved:
		return step{action: askApproval}
	case now.report == nil:
		return work(s, now.number)
	case now.report.GaveUp:
		return step{action: finish, stop: StopGaveUp, detail: now.report.Summary}
	case s.setup.Stubbed:
		return step{action: finish, stop: StopStubbed}
	case now.result == nil:
		return step{action: judge, attempt: now.number}
	case now.result.Verdict != evidence.Rejected:
		return inspect(s)
	}
	for _, earlier := range s.earlier {
		if failure(earlier.result) == failure(now.result) {
			return step{action: finish, stop: StopNoProgress,
				detail: fmt.Sprintf("attempt %d ended with the same files and the same failure as attempt %d", now.number, earlier.number)}
		}
	}
	if now.number >= s.setup.MaxIterations {
		return step{action: finish, stop: StopMaxIterations}
	}
	return work(s, now.number+1)
}

func work(s *state, attempt int) step {
	role, duty := cmp.Or(s.current.worker, config.RoleExecutor), roles.Work
	switch {
	case s.setup.Kind == task.Review:
		role, duty = config.RoleReviewer, roles.Answer
	case task.ReadOnly(s.setup.Kind):
		role, duty = config.RoleExplorer, roles.Answer
	case s.setup.MaxHops > 0 && s.current.worker == "":
		role, duty = config.RoleRouter, roles.Route
	}
	return step{action: takeTurns, attempt: attempt, roles: []string{role}, duty: duty}
}

func inspect(s *state) step {
	now := s.current
	waiting := slices.DeleteFunc(slices.Clone(s.setup.After), func(role string) bool {
		_, done := now.inspections[role]
		return done
	})
	if len(waiting) > 0 {
		return step{action: takeTurns, attempt: now.number, roles: waiting, duty: roles.Inspect}
	} else if len(objections(s))+len(s.assessed()) > 0 && !now.lowered {
		return step{action: lower, attempt: now.number}
	} else if s.asks() {
		return work(s, now.number+1)
	}
	return step{action: finish, stop: StopDecided}
}

// objections are what speaks against an attempt that the judge has not rejected.
func objections(s *state) (findings []evidence.Finding) {
	if failure := s.current.report.Failure; failure != nil && !s.shownDone(s.current.result) {
		findings = append(findings, *failure)
	}
	for _, role := range s.setup.After {
		findings = append(findings, s.current.inspections[role].Findings...)
	}
	return findings
}

// failure identifies a tree and what is wrong with it, apart from wording, times and record IDs.
func failure(result *evidence.Result) string {
	var parts []string
	for _, finding := range result.Findings {
		parts = append(parts, fmt.Sprint(finding.Code, "\x00", finding.Gate, "\x00", finding.Test, "\x00", finding.File))
	}
	for _, check := range result.State {
		parts = append(parts, check.Name+"\x00"+check.Observed)
	}
	slices.Sort(parts)
	return string(result.Tree) + strings.Join(slices.Compact(parts), "\n")
}
