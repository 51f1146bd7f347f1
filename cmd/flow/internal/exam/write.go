package exam

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/roles"
)

// newWrite is the job that a hook starts at a prompt.
func newWrite(app *cli.App) *cobra.Command {
	command := &cobra.Command{Use: "write", Short: "Write an exam in the background", Example: "  flow exam write < order.json", Hidden: true}
	return cli.InWorkspace(command, app, runWrite)
}

func runWrite(ctx context.Context, workspace *evidence.Workspace, app *cli.App) error {
	background.CloseInherited()
	var order exam.Order
	if err := json.NewDecoder(app.Stdin).Decode(&order); err != nil {
		return fmt.Errorf("a hook gives this command its order on stdin: %w", err)
	}
	// The hook waits for one line.
	fmt.Fprintln(app.Stdout, "begun")
	return gates.WriteExam(roles.Examiner{}.In(ctx), workspace, gates.Request{Base: string(order.Base), Task: order.Task, Door: gates.DoorHook})
}
