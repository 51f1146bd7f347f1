package roles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/prompts"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/internal/toolbox"
	"github.com/flow/flow/roles/model"
)

// A Duty is what a turn is for. Only Work may change files.
type Duty string

// The duties.
const (
	// Prepare reads ahead for those who come later.
	Prepare Duty = "prepare"
	// Route picks a specialist.
	Route Duty = "route"
	// Work does the task.
	Work Duty = "work"
	// Inspect looks at an attempt that the judge has not rejected, and can lower its verdict.
	Inspect Duty = "check"
	// Answer does a task that asks for words and no change.
	Answer Duty = "answer"
)

// A Turn is one role's assignment.
type Turn struct {
	Role string
	// Label names the turn in the log, where several of one role run at once. It defaults to Role.
	Label   string
	Duty    Duty
	Attempt int
	// Brief is the task with all that is known about it. Update is what has happened since the
	// role's last turn; a role that remembers that turn gets only the update.
	Brief, Update string
	Images        []model.Image
	// Level is the weakest evidence that counts.
	Level evidence.Level
	// GivesVerdict asks an inspection for a verdict with proof, on the whole task and on each of Criteria.
	GivesVerdict bool
	Criteria     []string
	// HandOffs is how many more times the work may change hands.
	HandOffs int
	// Hidden is a path that the file tools must not show.
	Hidden string
	Budget Budget
	Log    *evidence.Log
	// Events returns the run's stored events so far.
	Events func() []evidence.Event
}

// An activeTurn is a turn in progress.
type activeTurn struct {
	*Team
	Turn
	box toolbox.Box
	// brokeOff is why an agent CLI did not finish, whatever its exit status.
	brokeOff string
	// changed caches the paths that differ between the base and changedAt.
	changed   []evidence.Change
	changedAt evidence.TreeID
}

// Take plays a turn, or the rest of one that the log shows to have begun. It ends with a turn_end
// event whose Data is a [Report], or with a pause event if the role has a question.
func (t *Team) Take(ctx context.Context, turn Turn) error {
	turn.Label = cmp.Or(turn.Label, turn.Role)
	active := &activeTurn{Team: t, Turn: turn, box: toolbox.Box{
		Workspace: t.workspace, Files: toolbox.Files{Root: t.workspace.Root, Hidden: turn.Hidden, Extra: t.outside.folders}, Run: turn.Log.ID(),
		Sandbox: t.sandbox(turn.Duty != Work), ReadOnly: turn.Duty != Work,
	}}
	report, err := active.play(ctx)
	if question, asked := errors.AsType[loop.Question](err); asked {
		return active.emit(ctx, evidence.Event{Type: evidence.EventPause, Text: string(question)})
	} else if err != nil {
		return err
	}
	report.Duty = turn.Duty
	data, err := json.Marshal(report)
	if err != nil {
		return err
	}
	end := evidence.Event{Type: evidence.EventTurnEnd, Text: report.Summary, Data: data, Evidence: report.cited()}
	if turn.Duty == Work {
		if end.Tree, err = t.workspace.Snapshot(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return active.emit(ctx, end)
}

func (t *activeTurn) play(ctx context.Context) (Report, error) {
	switch player := t.modelFor(t.Role); {
	case t.hasProgram() && (t.Duty == Work || t.Duty == Answer):
		if _, err := t.Budget.allow(t.Events(), 0); err != nil {
			return Report{}, err
		}
		return t.runProgram(ctx)
	case player == nil && (t.Duty == Work || t.Duty == Answer):
		return Report{}, fmt.Errorf("the %s has no model: %w", t.Role, ErrNobody)
	case player == nil, t.hasProgram() && t.Duty == Route:
		return Report{Skipped: true}, nil
	default:
		return t.runModel(ctx, player)
	}
}

func (t *activeTurn) emit(ctx context.Context, event evidence.Event) error {
	event.Role, event.Attempt = t.Label, t.Attempt
	return t.Log.Append(ctx, event)
}

// begun returns the role's events since the start of a turn that has not ended, if there is one.
func (t *activeTurn) begun() (events []evidence.Event) {
	for _, event := range t.Events() {
		switch {
		case event.Role != t.Label:
		case event.Type == evidence.EventTurnEnd:
			events = nil
		case event.Type == evidence.EventTurn || events != nil:
			events = append(events, event)
		}
	}
	return events
}

func lastTree(events []evidence.Event) evidence.TreeID {
	for _, event := range slices.Backward(events) {
		if event.Tree != "" {
			return event.Tree
		}
	}
	return ""
}

const (
	workSteps  = 100
	otherSteps = 30
)

func (t *activeTurn) runModel(ctx context.Context, player model.Model) (Report, error) {
	events := slices.Clone(t.Events())
	for i, event := range events {
		// The task is in an earlier turn's input, which the log has masked.
		if event.Type == evidence.EventTurn && event.Role == t.Label {
			events[i].Text = mask.ForAgent(ctx, event.Text)
		}
	}
	history := loop.Replay(events, t.Label, t.Duty == Work)
	t.box.History = history
	l := &loop.Loop{
		Role: t.Label, Attempt: t.Attempt, Model: player, Images: t.Images, Log: t.Log, History: history,
		MaxSteps: otherSteps, Reminder: t.reminder(), Review: t.reviewer(),
		Allow: func(inputTokens int) (int, error) { return t.Budget.allow(t.Events(), inputTokens) },
	}
	if t.Duty == Work {
		l.MaxSteps = workSteps
	}
	l.MaxSteps = cmp.Or(t.config.Team.Roles[t.Role].MaxSteps, l.MaxSteps)
	if stub := t.settings.StubTool; stub != nil {
		l.Stub = func(call evidence.ToolCall) (string, error) { return stub(t.Label, call) }
	}
	offered, locked, err := t.tools(ctx)
	if err != nil {
		return Report{}, err
	}
	l.Tools, l.Advise = offered, func(ctx context.Context) loop.Advice { return t.advise(ctx, locked) }
	if l.System, err = t.system(ctx); err != nil {
		return Report{}, err
	}
	if err := t.open(ctx, l); err != nil {
		return Report{}, err
	}
	ending, err := l.Run(ctx)
	if err != nil {
		return Report{}, err
	}
	if ending.Report == nil {
		return t.fromProse(ctx, ending.Text, ending.Cut)
	}
	var report Report
	return report, json.Unmarshal(ending.Report, &report)
}

// open begins the turn, or picks it up and says if the files have changed meanwhile.
func (t *activeTurn) open(ctx context.Context, l *loop.Loop) error {
	tree, err := t.workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	begun := t.begun()
	if begun == nil {
		input := t.Update
		if !l.History.Remembers() || input == "" {
			input = paragraphs(t.Brief, t.Update)
		}
		return l.Begin(ctx, input, tree)
	}
	if seen := slices.DeleteFunc(begun, func(e evidence.Event) bool { return e.Type == evidence.EventResume }); lastTree(seen) == tree {
		return nil
	}
	return l.Say(ctx, "You were interrupted, and files have changed since your last step. Read again what you rely on.")
}

func (t *activeTurn) reminder() string {
	switch t.Duty {
	case Work:
		return "Words change nothing. Do the task with the tools, then call report. If it cannot be done, call give_up."
	case Route:
		return "Call hand_off with the name of a specialist."
	default:
		return "Call report to finish."
	}
}

// system is the same for all of a role's turns, so that the provider can cache it. The safety rules come last.
func (t *activeTurn) system(ctx context.Context) (string, error) {
	role, err := t.rolePrompt(ctx, t.Role)
	if err != nil {
		return "", err
	}
	duty := prompts.Get("duty-" + string(t.Duty))
	if t.GivesVerdict {
		duty = paragraphs(duty, prompts.Get("duty-verdict"))
	}
	guidance, err := t.guidance(ctx)
	return mask.ForAgent(ctx, paragraphs(role, duty, guidance, prompts.Get("safety"))), err
}

func (t *Team) rolePrompt(ctx context.Context, name string) (string, error) {
	role := t.config.Team.Roles[name]
	if role.PromptFile != "" {
		var err error
		if role.Prompt, err = t.readBase(ctx, role.PromptFile); err != nil {
			return "", fmt.Errorf("flow.yml: the prompt_file of role %s, %s, cannot be read (%w); give the path, from the root, of a file that git does not ignore", name, role.PromptFile, err)
		}
	}
	return paragraphs(cmp.Or(role.Prompt, prompts.Get(name)), role.Instructions), nil
}

func paragraphs(parts ...string) string {
	parts = lists.Map(parts, strings.TrimSpace)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
