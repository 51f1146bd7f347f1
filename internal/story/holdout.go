package story

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/task"
)

const (
	heldOut           = "(held out)"
	hiddenFrontMatter = "(The task's checks are not shown, as some are held out.)\n\n"
)

// MayShow is the one rule for held-out checks. They are for a person who asks for them, and only
// once the run has finished: until then its agent could be the one who asks.
func MayShow(run evidence.Run, asked bool) bool { return asked && run.Status == evidence.Finished }

// CheckReportable refuses an HTML report that may not be shown. Unlike a story, a report hides nothing.
func CheckReportable(ctx context.Context, store *evidence.Store, id evidence.RunID, holdouts bool) error {
	run, events, err := load(ctx, store, id)
	if err != nil || MayShow(run, holdouts) {
		return err
	} else if _, holds := withoutHoldouts(events[0].Start.Task); holds {
		return errors.New("the report would show this run's held-out checks; once the run has finished, add --holdouts if it is for a person")
	}
	return nil
}

// LoadRecord reads a record. To name that of a held-out check is to ask for it.
func LoadRecord(ctx context.Context, store *evidence.Store, id evidence.RecordID) (evidence.Record, error) {
	record, err := store.Record(ctx, id)
	if err != nil || record.Run == "" {
		return record, err
	}
	run, events, err := load(ctx, store, record.Run)
	if errors.Is(err, evidence.ErrNotFound) || MayShow(run, true) {
		return record, nil
	}
	if slices.ContainsFunc(events, func(e evidence.Event) bool { return e.Gate != nil && e.Gate.Holdout && e.Gate.Evidence == record.ID }) {
		return evidence.Record{}, errors.New(string(record.ID) + " is a held-out check, and can be read once its run has finished")
	}
	return record, err
}

func load(ctx context.Context, store *evidence.Store, id evidence.RunID) (evidence.Run, []evidence.Event, error) {
	run, err := store.Run(ctx, id)
	if err != nil {
		return run, nil, err
	}
	events, err := store.Events(ctx, run.ID, 0)
	if err == nil && (len(events) == 0 || events[0].Start == nil) {
		err = errors.New("the run's log has no start")
	}
	return run, events, err
}

// withoutHoldouts drops a task's front matter if it has held-out checks, or is unreadable and may have some.
func withoutHoldouts(text string) (shown string, holds bool) {
	if parsed, err := task.Parse("task", text); len(parsed.Holdout) > 0 || err != nil && strings.Contains(text, "holdout") {
		return hiddenFrontMatter + parsed.Shown(), true
	}
	return text, false
}

// hideHoldouts leaves of each held-out check its name and its outcome, as the agent's feedback does.
func hideHoldouts(events []evidence.Event) {
	events[0].Start.Task, _ = withoutHoldouts(events[0].Start.Task)
	for i := range events {
		event := &events[i]
		if event.Gate != nil && event.Gate.Holdout {
			hideGate(event.Gate)
			event.Evidence = nil
		}
		if event.State != nil {
			hideState(event.State)
		}
		if event.Result != nil {
			hideResult(event.Result)
		}
	}
}

func hideGate(gate *evidence.GateResult) {
	if gate.Holdout {
		gate.Command, gate.Dir, gate.Evidence, gate.Tests, gate.Selected = heldOut, "", "", nil, nil
	}
}

func hideState(state *evidence.StateResult) {
	if state.Holdout {
		state.Query, state.Expected, state.Observed, state.Problem = heldOut, "", "", ""
	}
}

func hideResult(result *evidence.Result) {
	for i := range result.Gates {
		hideGate(&result.Gates[i])
	}
	for i := range result.Comparisons {
		hideGate(&result.Comparisons[i].Gate)
	}
	if result.Proof != nil && slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool { return gate.Holdout }) {
		for i := range result.Proof.Survivors {
			result.Proof.Survivors[i].Evidence = ""
		}
	}
	for i := range result.State {
		hideState(&result.State[i])
	}
	for _, findings := range [][]evidence.Finding{result.Findings, result.Waived} {
		for i, finding := range findings {
			if finding.Holdout {
				findings[i] = evidence.Finding{Code: finding.Code, Verdict: finding.Verdict, Gate: finding.Gate, Key: finding.Key,
					Waiver: finding.Waiver, Holdout: true, Message: "the held-out check " + finding.Gate + " did not pass"}
			}
		}
	}
}
