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

// hideHoldouts leaves of each held-out check its name and its outcome, as the agent's feedback does.
func hideHoldouts(events []evidence.Event) {
	start := events[0].Start
	if parsed, err := task.Parse("task", start.Task); len(parsed.Holdout) > 0 || err != nil && strings.Contains(start.Task, "holdout") {
		start.Task = hiddenFrontMatter + parsed.Body
	}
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
		gate.Command, gate.Dir, gate.Evidence, gate.Tests = heldOut, "", "", nil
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
	for i := range result.State {
		hideState(&result.State[i])
	}
	for _, findings := range [][]evidence.Finding{result.Findings, result.Waived} {
		for i, finding := range findings {
			if finding.Holdout {
				findings[i] = evidence.Finding{Code: finding.Code, Verdict: finding.Verdict, Gate: finding.Gate, Key: finding.Key, Waiver: finding.Waiver,
					Holdout: true, Message: "the held-out check " + finding.Gate + " did not pass"}
			}
		}
	}
}

// CheckReadable refuses the record of a held-out check while its run's agent may still be at work.
func CheckReadable(ctx context.Context, store *evidence.Store, record evidence.Record) error {
	if record.Run == "" {
		return nil
	}
	run, err := store.Run(ctx, record.Run)
	if errors.Is(err, evidence.ErrNotFound) || err == nil && run.Status == evidence.Finished {
		return nil
	} else if err != nil {
		return err
	}
	events, err := store.Events(ctx, run.ID, 0)
	if slices.ContainsFunc(events, func(e evidence.Event) bool { return e.Gate != nil && e.Gate.Holdout && e.Gate.Evidence == record.ID }) {
		return errors.New(string(record.ID) + " is a held-out check, and can be read once its run has finished")
	}
	return err
}
