package hooks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/conversation"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/plumbing"
)

// A Pause is a person's order that the hook blocks nothing. Stops are still judged, and their findings stay open.
type Pause struct {
	// ID is the record of the order.
	ID     evidence.RunID `json:"id"`
	Person string         `json:"person"`
	// Scope is "turn", "conversation", or "off" for the end of a pause.
	Scope string `json:"scope"`
}

// PauseBlocking records a pause for the conversation that next has a prompt or a stop in the work tree.
// It refuses a caller that an agent has started.
func PauseBlocking(ctx context.Context, workspace *evidence.Workspace, scope string) (pause Pause, err error) {
	if !slices.Contains([]machine.Scope{machine.ForTurn, machine.ForConversation, machine.Off}, machine.Scope(scope)) {
		return pause, fmt.Errorf("cannot pause for %q; use turn, conversation or off", scope)
	} else if err := onlyAPerson("pause blocking"); err != nil {
		return pause, err
	}
	pause = Pause{Person: personAt(ctx, workspace), Scope: scope}
	title := pause.Person + " paused blocking for one " + scope
	if machine.Scope(scope) == machine.Off {
		title = pause.Person + " ended the pause of blocking"
	}
	log, err := workspace.Store.Begin(ctx, evidence.Start{Kind: "pause", Title: title, Commit: plumbing.Of(workspace).Head(ctx), Dir: workspace.Root}, nil)
	if err != nil {
		return pause, err
	}
	pause.ID = log.ID()
	err = conversation.OrderPause(ctx, workspace, machine.Pause{Scope: machine.Scope(scope), By: fmt.Sprintf("%s (run %s)", pause.Person, pause.ID)})
	return pause, errors.Join(err, log.End(ctx, nil, err))
}
