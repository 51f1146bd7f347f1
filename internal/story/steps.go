package story

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles"
)

// The roles that no agent plays.
const (
	roleJudge  = "judge"
	rolePerson = "person"
	roleFlow   = "flow"
)

// A Step is one role's turn, one judgement, one question to a person, or a note.
type Step struct {
	// Number counts from 1. Seq is that of the step's first event.
	Number  int       `json:"number"`
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Role    string    `json:"role"`
	Attempt int       `json:"attempt,omitempty"`
	// Input is what the role was given. After names the steps whose results went into it.
	Input string `json:"input"`
	After []int  `json:"after,omitempty"`
	// Result is empty for a step that never ended.
	Result   string              `json:"result"`
	Evidence []evidence.RecordID `json:"evidence"`
	Tree     evidence.TreeID     `json:"tree,omitempty"`

	Actions      []Action               `json:"actions,omitempty"`
	Observations []roles.Observation    `json:"observations,omitempty"`
	Checks       []evidence.Comparison  `json:"checks,omitempty"`
	State        []evidence.StateResult `json:"state,omitempty"`
	Verdict      evidence.Verdict       `json:"verdict,omitempty"`
	Claims       []evidence.Claim       `json:"claims,omitempty"`
	Findings     []evidence.Finding     `json:"findings,omitempty"`
}

// An Action is one use of a tool.
type Action struct {
	Tool string `json:"tool"`
	// Subject is the command, the path or the pattern.
	Subject  string              `json:"subject,omitempty"`
	Failed   bool                `json:"failed,omitempty"`
	Evidence []evidence.RecordID `json:"evidence,omitempty"`
}

// A teller folds events into steps. Roles may work side by side, so each has its own open step.
type teller struct {
	steps []Step
	open  map[string]int
	// ended are the steps whose results no later one has taken up, and taken those that the latest took.
	ended, taken []int
	// said is the message whose claims the next judgement checks.
	said string
}

func steps(events []evidence.Event) []Step {
	t := &teller{steps: []Step{}, open: map[string]int{}, said: events[0].Start.Message}
	for _, event := range events[1:] {
		t.read(event)
	}
	for i := range t.steps {
		t.steps[i].Evidence = distinct(t.steps[i].Evidence)
	}
	return t.steps
}

func (t *teller) add(event evidence.Event, role string) *Step {
	t.steps = append(t.steps, Step{Number: len(t.steps) + 1, Seq: event.Seq, Time: event.Time, Role: role, Attempt: event.Attempt})
	return &t.steps[len(t.steps)-1]
}

// step returns a role's open step, which it begins if there is none.
func (t *teller) step(event evidence.Event, role string) *Step {
	if _, ok := t.open[role]; !ok {
		if len(t.ended) > 0 {
			t.taken, t.ended = t.ended, nil
		}
		t.open[role] = len(t.steps)
		t.add(event, role).After = t.taken
	}
	step := &t.steps[t.open[role]]
	step.Evidence = append(step.Evidence, event.Evidence...)
	return step
}

func (t *teller) end(event evidence.Event, role, result string) *Step {
	step := t.step(event, role)
	step.Result, step.Tree = result, event.Tree
	t.ended = append(t.ended, step.Number)
	delete(t.open, role)
	return step
}

func (t *teller) read(event evidence.Event) {
	switch event.Type {
	case evidence.EventTurn:
		// What was open before a turn, such as the checks of the base, is over.
		delete(t.open, roleJudge)
		if step := t.step(event, event.Role); step.Input == "" {
			step.Input = event.Text
		}
	case evidence.EventToolEnd:
		// The call that hands in a report is told as the step's result.
		if step := t.step(event, event.Role); event.Tool != nil && event.Data == nil {
			step.Actions = append(step.Actions, Action{event.Tool.Name, subject(event.Tool.Arguments), event.Tool.Failed || event.Tool.Denied, event.Evidence})
		}
	case evidence.EventTurnEnd:
		t.endTurn(event)
	case evidence.EventGate, evidence.EventState, evidence.EventVerdict:
		t.judge(event)
	case evidence.EventPause:
		if _, asking := t.open[event.Role]; asking {
			t.end(event, event.Role, "asked a question")
		}
		t.step(event, rolePerson).Input = event.Text
	case evidence.EventResume:
		if _, asked := t.open[rolePerson]; asked && event.Text != "" {
			t.end(event, rolePerson, event.Text)
		} else if !asked {
			t.add(event, roleFlow).Result = "resumed"
		}
	case evidence.EventNote, evidence.EventError:
		t.note(event)
	case evidence.EventEnd:
		if event.Status != evidence.Finished {
			t.add(event, roleFlow).Result = fmt.Sprintf("%s: %s", event.Status, event.Text)
		}
	}
}

func (t *teller) endTurn(event evidence.Event) {
	var report roles.Report
	if _ = json.Unmarshal(event.Data, &report); report.Skipped {
		if at, begun := t.open[event.Role]; begun {
			t.steps[at].Result = "left out: no model is configured"
			delete(t.open, event.Role)
		}
		return
	}
	result := cmp.Or(event.Text, report.Message, "said nothing")
	switch {
	case report.GaveUp:
		result = "gave up: " + result
	case report.HandOff != "":
		result = fmt.Sprintf("handed the task to the %s: %s", report.HandOff, result)
	case report.Interrupted:
		result = "was cut off: " + result
	}
	t.said = cmp.Or(report.Message, report.Summary)
	step := t.end(event, event.Role, result)
	step.Observations, step.Claims, step.Findings = report.Observations, report.Claims, report.Findings
}

func (t *teller) judge(event evidence.Event) {
	step := t.step(event, roleJudge)
	step.Input = t.said
	switch {
	case event.Gate != nil:
		step.Checks = append(step.Checks, evidence.Comparison{Name: event.Text, Gate: *event.Gate})
		if event.Attempt == 0 && event.Text != "" && len(step.Checks) == 1 {
			step.Result = "looked at the base"
		}
	case event.State != nil:
		step.State = append(step.State, *event.State)
	case event.Result != nil:
		result := event.Result
		step = t.end(event, roleJudge, result.Summary)
		step.Verdict, step.Claims, step.Findings, step.Evidence = result.Verdict, result.Claims, result.Findings, append(step.Evidence, cited(*result)...)
	}
}

func (t *teller) note(event evidence.Event) {
	if _, working := t.open[event.Role]; working {
		if step := t.step(event, event.Role); event.Text != "" {
			step.Actions = append(step.Actions, Action{Tool: string(event.Type), Subject: event.Text})
		}
	} else if event.Text != "" {
		step := t.add(event, roleFlow)
		step.Result, step.Evidence = event.Text, event.Evidence
	}
}

func subject(arguments json.RawMessage) string {
	var known struct{ Command, Pattern, Path, Question string }
	_ = json.Unmarshal(arguments, &known)
	return plain.Line(cmp.Or(known.Command, known.Pattern, known.Path, known.Question, string(arguments)), 300)
}
