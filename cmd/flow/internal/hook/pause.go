package hook

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
)

type pauseOptions struct {
	*cli.App
	scope string
}

type pauseJSON struct {
	Schema int `json:"schema"`
	hooks.Pause
}

func NewPause(app *cli.App) *cobra.Command {
	opts := &pauseOptions{App: app, scope: "turn"}
	command := &cobra.Command{
		Use:   "pause [turn|conversation|off]",
		Short: "Stop the hook from blocking, for a turn or a conversation",
		Long: `Let the agent in this work tree stop without being sent back: in the turn that is under
way or comes next, or in its whole conversation. The work is still judged, and the pause is
recorded under your name. The same words on a line of a prompt do the same.
An agent's own call of this command is refused.`,
		Example:   "  flow pause\n  flow pause conversation\n  flow pause off",
		ValidArgs: []string{"turn", "conversation", "off"},
		Args:      cli.Arg(&opts.scope, 0),
	}
	return cli.InWorkspace(app.WithJSON(command), opts, runPause)
}

func runPause(ctx context.Context, workspace *evidence.Workspace, opts *pauseOptions) error {
	pause, err := hooks.PauseBlocking(ctx, workspace, opts.scope)
	if err != nil {
		return err
	}
	text := "The hook will not block for one " + pause.Scope
	if pause.Scope == "off" {
		text = "The hook blocks again"
	}
	fmt.Fprintf(opts.Text(), "%s (recorded as run %s).\n", text, pause.ID)
	return opts.PrintJSON(pauseJSON{1, pause})
}
