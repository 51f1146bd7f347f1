package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/internal/spend"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

const (
	maxSteps   = 400
	maxActions = 2000
	// detailLimit is for one input or result, and detailsLimit for all on a page.
	detailLimit  = 4 << 10
	detailsLimit = 1 << 20
)

// judge is who runs gates and decides.
const judge = "flow"

type timeline struct {
	Steps     []*step
	StepsLeft int
}

// A step is one role's turn, one judgement, or one thing that happened between them.
type step struct {
	Seq     int64
	Who     string
	Attempt int
	// Opens says that the step is the first of its attempt.
	Opens bool
	// State is a verdict or a status, if the step has one.
	State, Summary string
	Input, Result  string
	Actions        []action
	ActionsLeft    int
	began, ended   time.Time
	// Left and Width place the step's bar, in percent of the run.
	Left, Width float64
}

// Took is for the template.
func (s *step) Took() time.Duration { return s.ended.Sub(s.began) }

type action struct {
	Seq                 int64
	Name, State, Detail string
	Arguments, Result   string
	Evidence            []evidence.RecordID
}

func newTimeline(events []evidence.Event) timeline {
	var steps []*step
	open := map[string]*step{}
	states := map[evidence.EventType]string{evidence.EventError: "error", evidence.EventPause: "paused", evidence.EventResume: "resumed"}
	begin := func(event evidence.Event, who string) *step {
		s := &step{Seq: event.Seq, Who: who, Attempt: event.Attempt, began: event.Time, ended: event.Time}
		steps = append(steps, s)
		return s
	}
	alone := func(event evidence.Event, state string) {
		s := begin(event, cmp.Or(event.Role, judge))
		s.State, s.Summary, s.Result = state, event.Text, event.Text
	}
	within := func(event evidence.Event, who string) *step {
		if open[who] == nil {
			open[who] = begin(event, who)
		}
		open[who].ended = event.Time
		return open[who]
	}
	for _, event := range events {
		role := cmp.Or(event.Role, "agent")
		switch event.Type {
		case evidence.EventTurn:
			delete(open, role)
			delete(open, judge)
			within(event, role).Input = event.Text
		case evidence.EventTurnEnd:
			s := within(event, role)
			s.Summary, s.Result = event.Text, event.Text
			delete(open, role)
		case evidence.EventModelEnd, evidence.EventToolEnd:
			within(event, role).add(event)
		case evidence.EventGateStart, evidence.EventGate, evidence.EventState:
			within(event, judge).add(event)
		case evidence.EventVerdict:
			if s := within(event, judge); event.Result != nil {
				s.State, s.Summary = string(event.Result.Verdict), event.Result.Summary
				for _, finding := range event.Result.Findings {
					s.Result += finding.Code + ": " + finding.Message + "\n"
				}
			}
			delete(open, judge)
		case evidence.EventNote, evidence.EventError:
			if open[event.Role] != nil {
				within(event, event.Role).add(event)
			} else if event.Text != "" {
				alone(event, states[event.Type])
			}
		case evidence.EventPause, evidence.EventResume, evidence.EventEnd:
			if event.Status != evidence.Finished {
				alone(event, cmp.Or(states[event.Type], string(event.Status)))
			}
		}
	}
	left := max(0, len(steps)-maxSteps)
	t := timeline{Steps: steps[left:], StepsLeft: left}
	t.fit()
	t.place(events[0].Time, events[len(events)-1].Time)
	return t
}

func (s *step) add(event evidence.Event) {
	a := action{Seq: event.Seq, Evidence: event.Evidence}
	switch {
	case event.Type == evidence.EventGateStart:
		if event.Gate != nil {
			s.Summary = "running " + event.Gate.Name
		}
		return
	case event.Tool != nil:
		a.Name, a.Detail, a.Arguments, a.Result = event.Tool.Name, string(event.Tool.Arguments), string(event.Tool.Arguments), event.Tool.Result
		if event.Tool.Denied {
			a.State = "denied"
		} else if event.Tool.Failed {
			a.State = "failed"
		}
	case event.Gate != nil:
		a.Name, a.State, a.Detail = event.Gate.Name, cmp.Or(proof.Trial(event.Text, *event.Gate), string(event.Gate.Outcome)), cmp.Or(event.Text, event.Gate.Command)
		s.Summary = ""
	case event.State != nil:
		a.Name, a.State, a.Detail = event.State.Name, string(event.State.Outcome), "expected "+event.State.Expected+", observed "+event.State.Observed
		a.Detail = cmp.Or(event.State.Problem, a.Detail)
	case event.Model != nil && event.Model.Error != "":
		a.Name, a.State, a.Detail, a.Result = event.Model.Name, "error", event.Model.Error, event.Model.Error
	case event.Model != nil && event.Text != "":
		a.Name, a.Detail, a.Result = "said", event.Text, event.Text
	case event.Model == nil && (event.Text != "" || len(event.Evidence) > 0):
		a.Name, a.Detail = string(event.Type), event.Text
	default:
		return
	}
	s.Actions = append(s.Actions, a)
}

// fit cuts the timeline to what a browser shows quickly. The end of a run matters most, so it is served first.
func (t timeline) fit() {
	bytesLeft, actionsLeft := detailsLimit, maxActions
	cut := func(text *string) {
		*text = plain.Ends(*text, min(detailLimit, max(bytesLeft, 120)))
		bytesLeft -= len(*text)
	}
	for _, s := range slices.Backward(t.Steps) {
		if s.Summary = plain.Line(plain.Head(s.Summary, 1000), 240); s.Result == s.Summary {
			s.Result = ""
		}
		cut(&s.Input)
		cut(&s.Result)
		s.ActionsLeft = max(0, len(s.Actions)-actionsLeft)
		s.Actions = s.Actions[s.ActionsLeft:]
		actionsLeft -= len(s.Actions)
		for i := range slices.Backward(s.Actions) {
			a := &s.Actions[i]
			a.Detail = plain.Head(a.Detail, 200)
			cut(&a.Arguments)
			cut(&a.Result)
		}
	}
}

func (t timeline) place(began, ended time.Time) {
	const thinnest = 1.5
	whole, attempt := float64(max(ended.Sub(began), 1)), 0
	for _, s := range t.Steps {
		s.Width = min(max(100*float64(s.Took())/whole, thinnest), 100)
		s.Left = min(max(100*float64(s.began.Sub(began))/whole, 0), 100-s.Width)
		s.Opens, attempt = s.Attempt > attempt, max(attempt, s.Attempt)
	}
}

// A costRow is what one role spent on one model. The row of the total has no model.
type costRow struct {
	Role, Model string
	spend.Total
}

func costs(events []evidence.Event) (rows []costRow) {
	total := costRow{Role: "Total"}
	for _, event := range events {
		if event.Type != evidence.EventModelEnd || event.Model == nil {
			continue
		}
		at := slices.IndexFunc(rows, func(row costRow) bool { return row.Role == event.Role && row.Model == event.Model.Name })
		if at < 0 {
			at, rows = len(rows), append(rows, costRow{Role: event.Role, Model: event.Model.Name})
		}
		rows[at].Add(*event.Model)
		total.Add(*event.Model)
	}
	if rows = slices.DeleteFunc(rows, func(row costRow) bool { return row.Calls == 0 }); len(rows) > 1 {
		rows = append(rows, total)
	}
	return rows
}
