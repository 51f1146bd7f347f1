package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/model"
)

const interrupted = "This call was interrupted, and may or may not have taken effect. Look at the current state before you make it again."

// DispatcherName is the tool through which unlocked tools are called.
const DispatcherName = "use_unlocked_tool"

type dispatch struct {
	Name      string `json:"name" jsonschema:"the unlocked tool"`
	Arguments string `json:"arguments,omitempty" jsonschema:"its arguments, as a JSON object"`
}

// Dispatcher stands for tools that a rule may unlock later. With it the list of tools never changes,
// which would cost the provider's cache, and a locked tool is never shown.
func Dispatcher() Tool {
	return Typed(DispatcherName, "Call a tool that a later message says is unlocked.", func(context.Context, dispatch) (Result, error) {
		return Result{}, errors.New("name the unlocked tool to call")
	})
}

// describe gives a call's form in the log, where a dispatched call appears as the tool that it is for.
func describe(call model.Call) evidence.ToolCall {
	call = undispatch(call)
	arguments := json.RawMessage(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	if !json.Valid(arguments) {
		arguments, _ = json.Marshal(map[string]string{"_raw": call.Arguments})
	}
	return evidence.ToolCall{ID: call.ID, Name: call.Name, Arguments: arguments}
}

func undispatch(call model.Call) model.Call {
	var inner struct {
		Name      string
		Arguments json.RawMessage
	}
	if call.Name != DispatcherName || json.Unmarshal([]byte(call.Arguments), &inner) != nil || inner.Name == "" {
		return call
	}
	call.Name = inner.Name
	if json.Unmarshal(inner.Arguments, &call.Arguments) != nil {
		call.Arguments = string(inner.Arguments)
	}
	return call
}

// answer gives one call its result.
func (l *Loop) answer(ctx context.Context, call model.Call) error {
	h, logged := l.History, describe(call)
	wasStarted := h.started
	if !wasStarted {
		starting := logged
		if err := l.record(ctx, evidence.Event{Type: evidence.EventToolStart, Tool: &starting}); err != nil {
			return err
		}
	}
	tool, allowed := l.find(ctx, logged.Name)
	began := time.Now()
	var result Result
	var err error
	switch {
	case !allowed:
		names := strings.Join(lists.Map(l.Tools, func(tool Tool) string { return tool.Name }), ", ")
		logged.Denied, err = true, fmt.Errorf("you have no tool named %q. Your tools are: %s", plain.Line(logged.Name, 60), names)
	case h.objection != "":
		logged.Denied, err = true, errors.New(h.objection)
	case h.report != nil:
		err = errors.New("not run, because your turn had already ended")
	case wasStarted && !tool.Repeatable:
		result = Result{Text: interrupted, Failed: true}
	case l.Stub != nil && !tool.Control:
		if result.Text, err = l.Stub(logged); err != nil {
			return err
		}
	default:
		if result, err = tool.Call(ctx, undispatch(call).Arguments); result.arguments != nil {
			// A state registry holds the database against what the tool was given, not against the model's slips.
			logged.Arguments = result.arguments
		}
	}
	_, isFatal := errors.AsType[Fatal](err)
	_, isQuestion := errors.AsType[Question](err)
	if isFatal || isQuestion || err != nil && ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	} else if err != nil {
		result.Text, result.Failed = "Error: "+err.Error(), true
	}
	logged.Result, logged.Failed, logged.DurationMS = l.present(ctx, logged.Name, result), result.Failed, time.Since(began).Milliseconds()
	if err := l.record(ctx, evidence.Event{Type: evidence.EventToolEnd, Tool: &logged, Evidence: result.Evidence, Tree: result.Tree, Data: result.Report}); err != nil {
		return err
	}
	if len(h.pending) == 0 && h.report == nil && h.repeats() == repeatWarning {
		return l.note(ctx, "", remark{Said: "You keep making the same call and getting the same result. Do something else, or finish."})
	}
	return nil
}

// present masks a result, caps it and adds the rules' annotation.
func (l *Loop) present(ctx context.Context, tool string, result Result) string {
	text := plain.Ends(mask.ForAgent(ctx, cmp.Or(result.Text, "(no output)")), min(maxResult, max(l.room()/2, 1000)))
	if annotation := l.advice(ctx).Annotations[tool]; annotation != "" {
		text += "\n\n" + annotation
	}
	return text
}

func (l *Loop) find(ctx context.Context, name string) (Tool, bool) {
	named := func(tool Tool) bool { return tool.Name == name }
	tools := l.Tools
	if !slices.ContainsFunc(tools, named) {
		tools = l.advice(ctx).Unlocked
	}
	if at := slices.IndexFunc(tools, named); at >= 0 {
		return tools[at], true
	}
	return Tool{}, false
}
