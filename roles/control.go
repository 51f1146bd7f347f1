package roles

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/roles/internal/loop"
)

const reportTool = "report"

type giveUpArguments struct {
	Reason string `json:"reason"`
}

type askArguments struct {
	Question string `json:"question"`
}

type handOffArguments struct {
	To   string `json:"to"`
	Note string `json:"note,omitempty" jsonschema:"what they should know"`
}

// controls are the tools that end or suspend a turn. No configuration removes them.
func (t *activeTurn) controls() ([]loop.Tool, error) {
	var tools []loop.Tool
	if t.Duty != Route {
		report, err := t.reportTool()
		if err != nil {
			return nil, err
		}
		tools = append(tools, report)
	}
	if t.Duty == Work || t.Duty == Answer {
		tools = append(tools, loop.Typed("give_up", "End the run, because the task cannot be done honestly.", giveUp))
	}
	if t.Duty == Work || t.Role == config.RolePlanner {
		tools = append(tools, loop.Typed("ask_user", "Ask the person something that the task and the files cannot tell you.", t.ask))
	}
	if router := t.config.Team.Router; router != nil && (t.Duty == Route || t.Duty == Work) {
		description := "Pass the task to a specialist:"
		for _, name := range router.Specialists {
			description += fmt.Sprintf("\n- %s: %s", name, t.config.Team.Roles[name].Description)
		}
		tools = append(tools, loop.Typed("hand_off", description, t.handOff))
	}
	for i := range tools {
		tools[i].Control, tools[i].Repeatable = true, true
	}
	return tools, nil
}

func (t *activeTurn) reportTool() (loop.Tool, error) {
	var tool loop.Tool
	switch t.Duty {
	case Work:
		tool = reporting("Say that the task is done, with evidence.", t.reportWork)
	case Inspect:
		if tool = reporting("Finish, with your findings.", t.reportReading); t.GivesVerdict {
			tool = reporting("Finish, with your verdict on the whole task and on each criterion.", t.reportVerdict)
		}
	default:
		tool = reporting("Finish, with your findings.", func(ctx context.Context, in readingReport) (Report, error) {
			findings := lists.Map(in.Findings, func(found fileFinding) inspectionFinding { return inspectionFinding{fileFinding: found} })
			return t.reportReading(ctx, inspectionReport{Summary: in.Summary, Findings: findings})
		})
	}
	schema := t.config.Team.Roles[t.Role].Output
	if schema == nil {
		return tool, nil
	}
	tool, err := tool.With("output", json.RawMessage(schema))
	if err != nil {
		return tool, fmt.Errorf("flow.yml: the output of role %s: %w", t.Role, err)
	}
	return tool, nil
}

// reporting makes the tool that checks a report and ends the turn with it.
func reporting[In any](description string, check func(context.Context, In) (Report, error)) loop.Tool {
	return loop.TypedWithRaw(reportTool, description, func(ctx context.Context, in In, raw json.RawMessage) (loop.Result, error) {
		report, err := check(ctx, in)
		if err != nil {
			return loop.Result{}, err
		}
		var own struct{ Output json.RawMessage }
		if err := json.Unmarshal(raw, &own); err != nil {
			return loop.Result{}, err
		}
		report.Output = own.Output
		return finish(report)
	})
}

func giveUp(_ context.Context, in giveUpArguments) (loop.Result, error) {
	if strings.TrimSpace(in.Reason) == "" {
		return loop.Result{}, errors.New("give the reason")
	}
	return finish(Report{Summary: in.Reason, GaveUp: true})
}

func (t *activeTurn) ask(_ context.Context, in askArguments) (loop.Result, error) {
	if answer, answered := t.box.History.Answer(); answered {
		return loop.Result{Text: "The person answers: " + answer}, nil
	} else if strings.TrimSpace(in.Question) == "" {
		return loop.Result{}, errors.New("give the question")
	}
	return loop.Result{}, loop.Question(in.Question)
}

func (t *activeTurn) handOff(_ context.Context, in handOffArguments) (loop.Result, error) {
	specialists, to := t.config.Team.Router.Specialists, strings.ToLower(strings.TrimSpace(in.To))
	switch {
	case t.HandOffs <= 0:
		return loop.Result{}, errors.New("the limit on hand-offs is reached; finish the task yourself, or give up")
	case to == t.Role || !slices.Contains(specialists, to):
		return loop.Result{}, fmt.Errorf("hand off to another specialist, one of: %s", strings.Join(specialists, ", "))
	}
	return finish(Report{Summary: in.Note, HandOff: to})
}
