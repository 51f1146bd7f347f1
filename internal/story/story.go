// Package story turns a run's log into what a reader wants from it: the steps, the claims with their
// sources, and the differences from another run.
package story

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
)

// A Story is one run, told in order. It is what `flow show --json` prints.
type Story struct {
	// Result is the final one. Until a judged run has it, the verdict is unverified; other runs have no verdict.
	evidence.Result
	Kind    string             `json:"kind"`
	Title   string             `json:"title"`
	Agent   string             `json:"agent,omitempty"`
	Status  evidence.RunStatus `json:"status"`
	Started time.Time          `json:"started"`
	Updated time.Time          `json:"updated"`
	// Message is the agent's final message.
	Message    string                  `json:"message,omitempty"`
	Question   string                  `json:"question,omitempty"`
	StopReason orchestrator.StopReason `json:"stop_reason,omitempty"`
	Usage      []roles.Usage           `json:"usage,omitempty"`
	Branch     string                  `json:"branch,omitempty"`
	Steps      []Step                  `json:"steps"`
	// Records are those that the steps and the result cite.
	Records []evidence.Record `json:"records"`

	// Decided means that Result is a final verdict.
	Decided bool `json:"-"`

	task string
}

// Read tells a run, or the latest if the ID is empty. Held-out checks are hidden, unless holdouts asks for them.
func Read(ctx context.Context, store *evidence.Store, id evidence.RunID, holdouts bool) (Story, error) {
	run, events, err := load(ctx, store, id)
	if err != nil {
		return Story{}, err
	} else if show := MayShow(run, holdouts); holdouts && !show {
		return Story{}, errors.New("held-out checks are shown only once the run has finished, since its agent could read them")
	} else if !show {
		hideHoldouts(events)
	}
	return tell(ctx, store, events)
}

// tell makes the story of a log that begins with its start.
func tell(ctx context.Context, records evidence.Records, events []evidence.Event) (Story, error) {
	first, start := events[0], events[0].Start
	s := Story{Kind: start.Kind, Title: start.Title, Agent: start.Agent, Message: start.Message, Status: evidence.Running,
		Started: first.Time, Updated: events[len(events)-1].Time, Steps: steps(events), Records: []evidence.Record{},
		Usage: roles.Account(events), task: start.Task}
	s.Result = evidence.Result{Schema: 1, ID: first.Run, Base: start.Base}
	for _, event := range events {
		s.Tree = cmp.Or(event.Tree, s.Tree)
		switch event.Type {
		case evidence.EventEnd:
			if s.Status, s.Decided = event.Status, event.Result != nil; s.Decided {
				s.Result = *event.Result
			}
		case evidence.EventResume:
			s.Status = evidence.Running
		}
	}
	if outcome, err := orchestrator.Summarize(events); err == nil {
		s.Result, s.Status, s.Message, s.Question = outcome.Result, outcome.Status, outcome.Answer, outcome.Question
		s.StopReason, s.Branch = outcome.StopReason, outcome.Branch
	} else if !s.Decided && start.Base != "" {
		s.Verdict, s.Summary = evidence.Unverified, "the run has not finished"
	}
	s.Gates, s.Claims = append([]evidence.GateResult{}, s.Gates...), append([]evidence.Claim{}, s.Claims...)
	s.Findings = append([]evidence.Finding{}, s.Findings...)
	return s, s.gatherRecords(ctx, records)
}

func (s *Story) gatherRecords(ctx context.Context, records evidence.Records) error {
	ids := cited(s.Result)
	for _, step := range s.Steps {
		ids = append(ids, step.Evidence...)
	}
	for _, id := range distinct(ids) {
		if record, err := records.Record(ctx, id); err == nil {
			s.Records = append(s.Records, record)
		} else if !errors.Is(err, evidence.ErrNotFound) {
			return err
		}
	}
	slices.SortStableFunc(s.Records, func(a, b evidence.Record) int { return a.Started.Compare(b.Started) })
	return nil
}

// Record returns one of the cited records.
func (s Story) Record(id evidence.RecordID) (evidence.Record, bool) {
	for _, record := range s.Records {
		if record.ID == id {
			return record, true
		}
	}
	return evidence.Record{}, false
}

func cited(result evidence.Result) (ids []evidence.RecordID) {
	for _, gate := range result.Gates {
		ids = append(ids, gate.Evidence)
	}
	for _, comparison := range result.Comparisons {
		ids = append(ids, comparison.Gate.Evidence)
	}
	for _, claim := range result.Claims {
		ids = append(ids, claim.Evidence)
	}
	for _, criterion := range result.Criteria {
		ids = append(ids, evidence.RecordID(criterion.Evidence))
	}
	for _, finding := range result.Findings {
		ids = append(ids, finding.Evidence)
	}
	return ids
}

// distinct keeps the order, and drops repeats and empty IDs.
func distinct(ids []evidence.RecordID) []evidence.RecordID {
	seen := map[evidence.RecordID]bool{"": true}
	kept := []evidence.RecordID{}
	for _, id := range ids {
		if !seen[id] {
			seen[id], kept = true, append(kept, id)
		}
	}
	return kept
}

// Words spells an outcome or a status for people.
func Words[T ~string](value T) string { return strings.ReplaceAll(string(value), "_", " ") }
