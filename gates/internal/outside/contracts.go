package outside

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

func (c *Checks) contracts() []evidence.StateResult {
	var checked []evidence.StateResult
	noAgent := len(c.Trajectory) == 0 && (c.Input.Door == config.DoorVerify || c.Agent == "git")
	for _, named := range c.Config.Contracts {
		switch {
		case !config.RunsAt(named.When, c.Input.Door):
		case noAgent:
			c.Notes = append(c.Notes, fmt.Sprintf("the contract %s does not apply here: there is no agent's trajectory to check", named.Name))
		default:
			began := time.Now()
			result := c.checkContract(named)
			result.Name, result.Kind, result.DurationMS = named.Name, "contract", time.Since(began).Milliseconds()
			checked = append(checked, result)
		}
	}
	return checked
}

func (c *Checks) checkContract(named config.Contract) evidence.StateResult {
	rules, err := c.loadContract(named.File)
	if err != nil {
		return evidence.StateResult{Outcome: evidence.CouldNotRun, Problem: err.Error()}
	}
	run, gap := c.trajectory()
	run.Metadata.Scenario = named.Scenario
	report := rules.Check(run)
	for _, warning := range report.Warnings {
		c.Notes = append(c.Notes, named.Name+": "+warning)
	}
	latest := rules.Check(c.sinceLastPrompt(run))
	var broken, found, unproved []string
	for i, result := range report.Results {
		// A forbidden call stays made, whatever is missing from the record.
		lasting := slices.Contains([]string{"not_called", "not_called_with", "called_before", "tool_allowlist", "requires_confirmation", "budget"}, result.Type)
		if result.Unusable {
			unproved = append(unproved, fmt.Sprintf("%s:%d: %s", named.File, result.Line, result.Message))
		} else if !result.Passed && lasting && latest.Results[i].Passed {
			// The agent cannot undo it, and must not be blocked for it at every later prompt.
			unproved = append(unproved, fmt.Sprintf("%s was broken earlier in this conversation: %s", result.Title(), result.Message))
		} else if !result.Passed && (gap == "" || lasting) {
			broken, found = append(broken, result.Title()), append(found, result.Message)
		}
	}
	switch {
	case broken != nil:
		return evidence.StateResult{Outcome: evidence.Failed, Expected: strings.Join(broken, " and ") + " to hold", Observed: "otherwise: " + strings.Join(found, "; ")}
	case unproved != nil:
		return evidence.StateResult{Outcome: evidence.CouldNotRun, Problem: strings.Join(unproved, "; ")}
	case len(report.Results) == 0:
		return evidence.StateResult{Outcome: evidence.CouldNotRun, Problem: named.File + " asserts nothing; add an assertion or a policy"}
	case gap != "":
		return evidence.StateResult{Outcome: evidence.CouldNotRun, Problem: gap}
	}
	kept := plain.Count(len(report.Results), "rule") + " kept"
	return evidence.StateResult{Outcome: evidence.Passed, Expected: kept, Observed: kept}
}

// sinceLastPrompt is the part of a host's conversation that answers the person's latest prompt. A run is one such part.
func (c *Checks) sinceLastPrompt(run *contract.Cassette) *contract.Cassette {
	part := *run
	for i, turn := range run.Turns {
		if turn.Role == contract.User && c.Input.Door == config.DoorHook {
			part.Turns = run.Turns[i:]
		}
	}
	return &part
}

// loadContract reads from the base, so that an agent cannot edit the contract that judges it.
func (c *Checks) loadContract(file string) (*contract.Contract, error) {
	content, err := c.Base.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not in the base; check its path in %s, and add it before the work begins", file, config.FileName)
	} else if err != nil {
		return nil, err
	}
	return contract.Parse(file, content)
}

// trajectory gives the run as a cassette, and says why it is incomplete if it is.
func (c *Checks) trajectory() (_ *contract.Cassette, gap string) {
	events, message := c.Trajectory, strings.TrimSpace(c.Message)
	if !slices.ContainsFunc(events, func(e evidence.Event) bool {
		return e.Type == evidence.EventModelEnd || e.Type == evidence.EventToolEnd
	}) {
		gap = "flow cannot see this agent's tool calls; `when:` limits a contract to run or hook"
	}
	run := contract.FromEvents(events)
	if len(run.Turns) == 0 {
		return run, gap
	}
	last := run.Turns[len(run.Turns)-1]
	replied := last.Role == contract.Assistant && len(last.Calls) == 0
	if replied && strings.Contains(strings.TrimSpace(last.Text()), message) {
		return run, gap
	}
	// A host often writes the final message after the stop. If more than that is missing, the transcript lags.
	answered := len(last.Calls) > 0 && !slices.ContainsFunc(last.Calls, func(call contract.Call) bool { return call.Result == nil })
	if c.Input.Door == config.DoorHook && !answered {
		gap = "the host's transcript does not yet hold the whole turn"
	}
	if message != "" && (!replied || c.Input.Door != config.DoorRun) {
		run.Turns = append(run.Turns, contract.Turn{Role: contract.Assistant, Content: &message})
	}
	return run, gap
}
