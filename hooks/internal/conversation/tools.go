package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/flow/flow/evidence"
	sqlstate "github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
)

// toolCalls has a row for each call, so that a long turn does not slow the events that follow.
const toolCalls = memo.Table[evidence.ToolCall]("hook-tool-call")

// NeedsToolEvents reports whether a state check looks at the agent's tool calls.
func NeedsToolEvents(policy config.Config) bool {
	return slices.ContainsFunc(policy.State, func(check config.StateCheck) bool { return check.NeedsToolEvents() })
}

// policyNow is the flow.yml of the turn's base, or else the one on disk.
func (c *conversation) policyNow(ctx context.Context) (config.Config, error) {
	if c.HasBase() {
		return config.FromTree(ctx, c.workspace, c.Base)
	}
	return config.FromDisk(c.workspace)
}

// toolUsed keeps a tool call for the state checks of this turn.
func (c *conversation) toolUsed(ctx context.Context) error {
	policy, _ := c.policyNow(ctx)
	if !NeedsToolEvents(policy) || c.Event.Nameless() {
		return nil
	}
	// Two hook files may bring one call.
	if c.ToolCalls > 0 && c.ToolRoute != c.Event.Route.Name {
		return nil
	}
	number := strconv.Itoa(c.ToolCalls)
	call := evidence.ToolCall{ID: cmp.Or(c.Event.ToolID, number), Name: c.Event.Tool, Failed: c.Event.ToolFailed}
	if json.Valid(c.Event.Input) {
		call.Arguments = mask.Default().JSON(c.Event.Input)
	}
	if err := toolCalls.Put(ctx, c.workspace.Store, c.Owner+number, call); err != nil {
		return err
	}
	c.ToolCalls, c.ToolRoute = c.ToolCalls+1, c.Event.Route.Name
	c.Wrote = c.Wrote || !call.Failed && slices.ContainsFunc(policy.State, func(check config.StateCheck) bool { return c.mayList(ctx, check, call.Name) })
	return c.save(ctx)
}

// mayList is also true of a registry that cannot be read, so that the judge gets to say so.
func (c *conversation) mayList(ctx context.Context, check config.StateCheck, tool string) bool {
	if !check.NeedsToolEvents() {
		return false
	} else if !c.HasBase() {
		return true
	}
	content, err := c.workspace.ReadFile(ctx, c.Base, check.Registry)
	if err != nil {
		return true
	}
	registry, err := sqlstate.ParseRegistry(check.Registry, content)
	return err != nil || plumbing.Of(registry).Listed(c.Event.Caller.Name, tool) != ""
}

// trajectory returns what the agent did in this turn, if any check is going to look at it.
// Without it, such a check could not run, and says so.
func (c *conversation) trajectory(ctx context.Context, policy config.Config) ([]evidence.Event, error) {
	if len(policy.Contracts) == 0 && !NeedsToolEvents(policy) {
		return nil, nil
	}
	var events []evidence.Event
	// A transcript can lag and tool events cannot, but only a transcript has the replies that a contract needs.
	if (len(policy.Contracts) > 0 || c.ToolCalls == 0) && stampOf(c.Event.Transcript, "") != "" {
		read, _ := host.ReadTranscript(c.Event.Transcript)
		if events = read.Events; len(policy.Contracts) == 0 {
			events = c.sincePrompt(events)
		}
	}
	for i := range c.ToolCalls {
		call, _, err := toolCalls.Get(ctx, c.workspace.Store, c.Owner+strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(events, func(e evidence.Event) bool { return isCall(e, call) }) {
			events = append(events, evidence.Event{Type: evidence.EventToolEnd, Tool: &call})
		}
	}
	return events, nil
}

// isCall compares by content too, since some hosts give a call no ID in its event.
func isCall(event evidence.Event, call evidence.ToolCall) bool {
	canonical := func(arguments json.RawMessage) string {
		var value any
		_ = json.Unmarshal(arguments, &value)
		sorted, _ := json.Marshal(value)
		return string(sorted)
	}
	return event.Type == evidence.EventToolEnd &&
		(event.Tool.ID == call.ID || event.Tool.Name == call.Name && canonical(event.Tool.Arguments) == canonical(call.Arguments))
}

// sincePrompt leaves out earlier turns, whose rows may rightly have changed since.
func (c *conversation) sincePrompt(events []evidence.Event) []evidence.Event {
	for i, event := range slices.Backward(events) {
		if event.Type == evidence.EventTurn && event.Role == host.RoleUser && !isReason(event.Text) {
			return events[i:]
		}
	}
	return events
}
