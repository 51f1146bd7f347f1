package orchestrator

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/orchestrator/internal/worktree"
	"github.com/flow/flow/roles"
)

// An Outcome is where a run stands. It is what `flow run --json` prints.
type Outcome struct {
	// Result is the final one if Status is Finished. Until then its verdict is unverified, and its
	// Tree is the last that was recorded.
	evidence.Result
	Status     evidence.RunStatus `json:"status"`
	StopReason StopReason         `json:"stop_reason,omitempty"`
	// Kind is question, exploration, review, trivial, implementation or complex.
	Kind string `json:"kind"`
	// Question is what a paused run waits for.
	Question string `json:"question,omitempty"`
	// Answer is the worker's last word: the answer to a question, or what was changed.
	Answer string `json:"answer,omitempty"`
	// Citations back the answer to a question, an exploration or a review.
	Citations []roles.Observation `json:"citations,omitempty"`
	Criteria  []Criterion         `json:"criteria,omitempty"`
	// Outputs are those of the roles that have a schema of their own.
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
	Usage   []roles.Usage              `json:"usage,omitempty"`
	// Branch has the work of a run with Options.Worktree.
	Branch string `json:"branch,omitempty"`
}

// A Criterion is one of a task's acceptance criteria. Its fields are those of [evidence.Criterion].
type Criterion evidence.Criterion

// Summarize says where the run with these events stands. It gives [ErrNotTask] for any other log.
func Summarize(events []evidence.Event) (Outcome, error) {
	s, err := fold(events)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Status: s.status, StopReason: s.stop, Kind: s.setup.Kind, Usage: roles.Account(events), Outputs: s.outputs()}
	outcome.Result = evidence.Result{Schema: 1, ID: s.id, Verdict: evidence.Unverified, Summary: "the run has not finished",
		Base: s.start.Base, Tree: s.tree, Iterations: s.attempts(), Gates: []evidence.GateResult{}, Claims: []evidence.Claim{}, Findings: []evidence.Finding{}}
	if s.setup.Worktree {
		outcome.Branch = worktree.Branch(s.id)
	}
	if s.question != nil {
		outcome.Question, outcome.Summary = s.question.Text, "the run waits for an answer"
	}
	if s.status != evidence.Finished || s.result == nil {
		return outcome, nil
	}
	outcome.Result = *s.result
	var report roles.Report
	if s.current.report != nil && !s.current.report.GaveUp {
		report = *s.current.report
	}
	outcome.Answer, outcome.Citations, outcome.Result.Criteria = report.Summary, report.Observations, mapCriteria(s, report)
	for _, criterion := range outcome.Result.Criteria {
		outcome.Criteria = append(outcome.Criteria, Criterion(criterion))
	}
	return outcome, nil
}

func (s *state) outputs() map[string]json.RawMessage {
	outputs := map[string]json.RawMessage{}
	groups := []map[string]roles.Report{s.prepared, s.current.inspections}
	if report := s.current.report; report != nil {
		groups = append(groups, map[string]roles.Report{work(s, 0).roles[0]: *report})
	}
	for _, reports := range groups {
		for role, report := range reports {
			if report.Output != nil {
				outputs[role] = report.Output
			}
		}
	}
	return outputs
}

// numbered lists the criteria by the numbers that the executor is given.
func (s *state) numbered() []string {
	if !s.setup.Rigorous {
		return s.task.Criteria()
	}
	return lists.Map(s.task.Asks(), func(item task.Item) string { return item.Text })
}

// mapCriteria adds to the judge's criteria the records that the worker cites, which are shown and meet nothing.
// A run that is not rigorous lists those that it numbered and any that is unmet, with the evidence that such a run always had.
func mapCriteria(s *state, report roles.Report) (criteria []evidence.Criterion) {
	judged := s.result.Criteria
	for i, text := range s.numbered() {
		c, cited := evidence.Criterion{Text: text, Status: evidence.Unknown}, string(report.Criteria[i+1])
		isSame := func(other evidence.Criterion) bool { return other.Text == text }
		if at := slices.IndexFunc(judged, isSame); at >= 0 {
			c = judged[at]
		}
		if c.Status == evidence.Unknown && cited != "" && !slices.ContainsFunc(s.assessed(), isSame) {
			c.Evidence, c.Reason = cited, "only the executor says that this record shows it"
		} else if !s.setup.Rigorous {
			named := namedEvidence(text, *s.result)
			if c.Evidence = cmp.Or(cited, named, c.Evidence); len(judged) == 0 && named != "" {
				c.Status = evidence.Met
			}
		}
		criteria = append(criteria, c)
	}
	for _, c := range judged {
		if (s.setup.Rigorous || c.Status == evidence.Unmet) && !slices.ContainsFunc(criteria, func(other evidence.Criterion) bool { return other.Text == c.Text }) {
			criteria = append(criteria, c)
		}
	}
	return criteria
}

func namedEvidence(criterion string, result evidence.Result) string {
	same := func(name string) bool { return strings.EqualFold(strings.TrimRight(criterion, "."), name) }
	quoted := func(text string) bool { return strings.Contains(criterion, "`"+text+"`") }
	for _, gate := range result.Gates {
		if gate.Outcome == evidence.Passed && (same(gate.Name) || quoted(gate.Name) || quoted(gate.Command)) {
			return string(gate.Evidence)
		}
	}
	for _, check := range result.State {
		if check.Outcome == evidence.Passed && (same(check.Name) || quoted(check.Name)) {
			return check.Name
		}
	}
	if result.Progress == nil || result.Verdict != evidence.Verified {
		return ""
	}
	words := strings.FieldsFunc(criterion, func(r rune) bool { return strings.ContainsRune(" `.,:;()", r) })
	for _, test := range slices.Concat(result.Progress.Fixed, result.Progress.New) {
		if name := test[strings.LastIndexAny(test, " .:/")+1:]; strings.HasPrefix(strings.ToLower(name), "test") && len(name) > 5 && slices.Contains(words, name) {
			return test
		}
	}
	return ""
}

// AgentCommand returns the shell command that [Resume] would run as the executor of the run with
// these events, or "". A person should see it before resuming a run that came from elsewhere.
func AgentCommand(events []evidence.Event) string {
	s, err := fold(events)
	if err != nil {
		return ""
	}
	return s.setup.AgentCommand
}
