package conversation

import (
	"context"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/prose"
)

// pauses holds what `flow pause` has ordered in a work tree, until a conversation takes it.
const pauses = memo.Table[machine.Pause]("hook-conversation/pause")

// OrderPause leaves a pause for the next conversation that has a prompt or a stop in the work tree.
func OrderPause(ctx context.Context, workspace *evidence.Workspace, pause machine.Pause) error {
	return pauses.Put(ctx, workspace.Store, workspace.Root, pause)
}

// takePause gives the pause that was ordered in any of some work trees to the conversation in all of them.
func takePause(ctx context.Context, places ...*conversation) error {
	for _, c := range places {
		pause, _, err := pauses.Get(ctx, c.workspace.Store, c.workspace.Root)
		if err != nil {
			return err
		} else if pause.Scope == "" || c.Event.Nameless() {
			continue
		}
		for _, each := range places {
			each.next(ctx, machine.Paused(pause))
			if err := each.save(ctx); err != nil {
				return err
			}
		}
		if err := OrderPause(ctx, c.workspace, machine.Pause{}); err != nil {
			return err
		}
	}
	return nil
}

// pauseWords are a line or a sentence of their own, so that "add a flow pause command" pauses nothing.
var pauseWords = lazy.Regexp(`(?im)(?:^|[.!?] )\s*flow:? pause(?: (turn|conversation|off))? *(?:[.!:,;]|\r?$)`)

// pauseIn returns what a person's prompt orders, or "".
func pauseIn(prompt string) (scope machine.Scope) {
	if isReason(prompt) {
		// It quotes a gate's output, which the agent can write.
		return ""
	}
	for _, match := range pauseWords().FindAllStringSubmatch(prose.WithoutCode(prompt), -1) {
		if scope = machine.Scope(strings.ToLower(match[1])); scope == "" {
			scope = machine.ForTurn
		}
	}
	return scope
}
