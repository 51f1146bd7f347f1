package outside

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// registry reads the registry from where the judging flow.yml came from, so that an agent cannot edit it.
func (c *Checks) registry(check config.StateCheck) (*state.Registry, error) {
	tree, where := c.Base, "the base"
	if c.Input.Base == "" {
		tree, where = c.Tree, "the tree"
	}
	content, err := tree.ReadFile(check.Registry)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; add it before the work begins, and do not ignore it in git", where, check.Registry)
	} else if err != nil {
		return nil, err
	}
	return state.ParseRegistry(check.Registry, content)
}

func (c *Checks) nothingToCheck(check config.StateCheck) bool {
	if !check.NeedsToolEvents() {
		return false
	}
	registry, err := c.registry(check)
	if err != nil || len(c.toolEvents(registry)) > 0 {
		return false
	}
	c.Notes = append(c.Notes, fmt.Sprintf("%s: not checked, as flow saw no call of a tool in %s", check.Name, check.Registry))
	return true
}

// listed gives a tool's ID in the registry, or "". A run calls the tool of one of its MCP servers server_tool.
func (c *Checks) listed(registry *state.Registry, name string) string {
	id := plumbing.Of(registry).Listed(c.Agent, name)
	for _, server := range slices.Sorted(maps.Keys(c.Config.Models.MCP)) {
		if tool, found := strings.CutPrefix(name, server+"_"); found && id == "" {
			id = plumbing.Of(registry).Listed(c.Agent, "mcp__"+server+"__"+tool)
		}
	}
	return id
}

// toolEvents writes the registry's tools' calls that reported success as an event file.
func (c *Checks) toolEvents(registry *state.Registry) []byte {
	var lines bytes.Buffer
	emitter, started := state.NewEmitter(&lines, "agent"), map[string]json.RawMessage{}
	for _, event := range c.Trajectory {
		call := event.Tool
		if call != nil && event.Type == evidence.EventToolStart {
			started[call.ID] = call.Arguments
		}
		if call == nil || event.Type != evidence.EventToolEnd || call.Failed || call.Denied {
			continue
		}
		if tool := c.listed(registry, call.Name); tool != "" {
			arguments := call.Arguments
			if len(arguments) == 0 {
				arguments = started[call.ID]
			}
			if emitter.Emit(tool, arguments) != nil {
				// With no parameters, the step is reported as one that could not be checked.
				_ = emitter.Emit(tool, struct{}{})
			}
		}
	}
	return lines.Bytes()
}

func (c *Checks) registryEvents(registry *state.Registry, check config.StateCheck) (io.ReadCloser, error) {
	if check.Events != "" {
		path, err := locate(c.Workspace.Root, check.Events)
		if err != nil {
			return nil, err
		}
		return os.Open(path)
	} else if lines := c.toolEvents(registry); len(lines) > 0 {
		return io.NopCloser(bytes.NewReader(lines)), nil
	}
	return nil, fmt.Errorf("flow saw no call of a tool in %s", check.Registry)
}

func (c *Checks) checkRegistry(ctx context.Context, db *state.DB, check config.StateCheck) evidence.StateResult {
	start := time.Now()
	registry, err := c.registry(check)
	if err != nil {
		return couldNotCheck(check, err)
	}
	calls, err := c.registryEvents(registry, check)
	if err != nil {
		return couldNotCheck(check, err)
	}
	defer calls.Close()
	options := state.Options{Window: check.Within, Poll: min(check.Within, 100*time.Millisecond),
		QualifiedTables: true, JSONColumns: true, Overwrites: true, Witnesses: check.Witnesses}
	if check.Events != "" {
		options.WorkflowID = check.Workflow
	}
	verified, err := db.Verify(ctx, registry, calls, options)
	if err != nil {
		return couldNotCheck(check, err)
	}
	result := summarize(verified)
	result.Name, result.Kind, result.DurationMS = check.Name, "sql", time.Since(start).Milliseconds()
	return result
}

// summarize reports the first step that the database contradicts, even if others could not be checked.
func summarize(verified *state.Result) evidence.StateResult {
	var failed []state.Step
	var others, unchecked []string
	for _, reason := range verified.RunLevelReasons {
		unchecked = append(unchecked, reason.Message)
	}
	for _, step := range verified.Steps {
		if step.Status == state.Verified {
			continue
		}
		line := fmt.Sprintf("%s: %s", cmp.Or(step.IntendedEffect.Narrative, step.ToolID), step.Reasons[0].Message)
		// A value that was masked before it reached the judge cannot be held against the agent.
		if !step.Status.Contradicted() || bytes.Contains(step.Request, []byte("[masked]")) {
			unchecked = append(unchecked, line)
		} else if failed = append(failed, step); len(failed) > 1 {
			others = append(others, line)
		}
	}
	switch {
	case len(failed) > 0:
		step, reason := failed[0], failed[0].Reasons[0]
		problem := fmt.Sprintf("%s reported success, but %s. %s", step.ToolID, reason.Message, reason.NextAction())
		if len(others) > 0 {
			problem += " Also: " + plain.List(others, 5)
		}
		return evidence.StateResult{Outcome: evidence.Failed, Query: step.IntendedEffect.Narrative, Expected: reason.Expected, Observed: reason.Observed, Problem: problem}
	case len(unchecked) > 0:
		return evidence.StateResult{Outcome: evidence.CouldNotRun, Problem: plain.List(unchecked, 5)}
	}
	effects := "the effects of " + plain.Count(len(verified.Steps), "call")
	return evidence.StateResult{Outcome: evidence.Passed, Expected: effects, Observed: effects}
}
