// Package outside checks what is in no tree: databases, and what the agent did on its way.
package outside

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

// Checks are the state checks and contracts of some work.
type Checks struct {
	*work.Work
	Agent, Message string
	Trajectory     []evidence.Event
	// Deadline, if set, limits the queries.
	Deadline time.Time
	// Notes gathers what was left unchecked, and why.
	Notes []string
}

// Run makes all the checks. Their results are never reused.
func (c *Checks) Run(ctx context.Context) []evidence.StateResult {
	return append(c.State(ctx), c.contracts()...)
}

// Declared lists the project's state checks and the task's.
func (c *Checks) Declared() []config.StateCheck { return slices.Concat(c.Config.State, c.Task.State) }

// Reach tries each database once. A result is named by the check that first uses it.
func (c *Checks) Reach(ctx context.Context) (results []evidence.StateResult) {
	tried := map[string]bool{}
	for _, check := range c.Declared() {
		if tried[check.DB] {
			continue
		}
		tried[check.DB] = true
		if db, err := openDatabase(ctx, c.Workspace.Root, check); err != nil {
			results = append(results, couldNotCheck(check, err))
		} else {
			db.Close()
			results = append(results, evidence.StateResult{Name: check.Name, Kind: "sql", Outcome: evidence.Passed})
		}
	}
	return results
}
