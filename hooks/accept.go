package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// An Acceptance is a person's decision on the findings of one run.
type Acceptance struct {
	// ID is the record of the decision, once it is made. Run had the findings.
	ID     evidence.RunID `json:"id,omitempty"`
	Run    evidence.RunID `json:"run"`
	Person string         `json:"person"`
	Reason string         `json:"reason,omitempty"`
	// Findings can be accepted. Unchecked cannot: they say that something was not checked.
	Findings  []evidence.Finding `json:"accepted"`
	Unchecked []evidence.Finding `json:"unchecked,omitempty"`
}

// OpenFindings prepares the acceptance of a run's findings or, with no ID, of those of the latest verdict in this work tree.
// It refuses a caller that an agent has started.
func OpenFindings(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (Acceptance, error) {
	if err := onlyAPerson("accept findings"); err != nil {
		return Acceptance{}, err
	}
	result, err := verdictOf(ctx, workspace, id)
	if err != nil {
		return Acceptance{}, err
	}
	open := Acceptance{Run: result.ID, Person: personAt(ctx, workspace), Findings: []evidence.Finding{}}
	for _, f := range result.Findings {
		switch {
		case f.Code == finding.Released || gates.Acceptance(ctx, workspace.Store, f) != "":
		case f.Key == "" || finding.Unchecked.Has(f):
			open.Unchecked = append(open.Unchecked, f)
		default:
			open.Findings = append(open.Findings, f)
		}
	}
	return open, nil
}

func onlyAPerson(action string) error {
	if name := agentVariable(); name != "" {
		return fmt.Errorf("only a person can %s, and this command comes from an agent (%s is set); run it in a terminal of your own", action, name)
	}
	return nil
}

func personAt(ctx context.Context, workspace *evidence.Workspace) string {
	name, _ := plumbing.Of(workspace).Git(ctx, "config", "user.name")
	return cmp.Or(strings.TrimSpace(string(name)), os.Getenv("USER"), os.Getenv("USERNAME"), "the user")
}

// runsSearched is how far back the latest verdict is looked for.
const runsSearched = 500

func verdictOf(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (evidence.Result, error) {
	runs, err := workspace.Store.Runs(ctx, runsSearched)
	if id != "" {
		runs = make([]evidence.Run, 1)
		runs[0], err = workspace.Store.Run(ctx, id)
	}
	if err != nil {
		return evidence.Result{}, err
	}
	for _, run := range slices.DeleteFunc(runs, func(run evidence.Run) bool { return run.Verdict == "" }) {
		events, err := workspace.Store.Events(ctx, run.ID, 0)
		if err != nil {
			return evidence.Result{}, err
		}
		if id == "" && events[0].Start.Dir != workspace.Root {
			continue
		}
		for _, event := range slices.Backward(events) {
			if event.Result != nil {
				return *event.Result, nil
			}
		}
	}
	return evidence.Result{}, errors.New("there is no verdict yet; run `flow verify` first")
}

// Record makes the decision, as a run of its own. Later verdicts list the findings as waived.
func (a *Acceptance) Record(ctx context.Context, workspace *evidence.Workspace) error {
	title := fmt.Sprintf("%s accepted %s of run %s", a.Person, plain.Count(len(a.Findings), "finding"), a.Run)
	log, err := workspace.Store.Begin(ctx, evidence.Start{Kind: "accept", Title: title, Message: a.Reason, Commit: plumbing.Of(workspace).Head(ctx), Dir: workspace.Root}, nil)
	if err != nil {
		return err
	}
	a.ID = log.ID()
	for _, f := range a.Findings {
		err = cmp.Or(err, log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: "accepted " + f.Code + ": " + f.Message}))
	}
	if err == nil {
		err = gates.Accept(ctx, workspace.Store, a.Findings, a.Person, a.Reason)
	}
	return errors.Join(err, log.End(ctx, nil, err))
}
