package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// exitTimedOut is what timeout(1) gives.
const exitTimedOut cli.Exit = 124

type execOptions struct {
	*cli.App
	args    []string
	timeout time.Duration
}

func NewExec(app *cli.App) *cobra.Command {
	opts := &execOptions{App: app}
	command := &cobra.Command{
		Use:   "exec -- COMMAND [ARG...]",
		Short: "Run one command and record it as evidence",
		Long: `Run one command through a terminal and record it, bound to the tree that it ran on.
A single argument is taken as a shell command. flow exits with the command's status,
or with 124 after a timeout.`,
		Example: "  flow exec -- go test ./...\n  flow exec --timeout 30s -- 'make check | tail'",
		Args:    cli.Args(&opts.args, 1),
	}
	command.Flags().SetInterspersed(false)
	command.Flags().DurationVar(&opts.timeout, "timeout", config.DefaultTimeout, "end the command and its children after this `time`")
	return cli.InWorkspace(app.WithJSON(command), opts, runExec)
}

func runExec(ctx context.Context, workspace *evidence.Workspace, opts *execOptions) error {
	dir, err := currentDirIn(workspace.Root)
	if err != nil {
		return err
	}
	record, err := workspace.ExecAsRun(ctx, evidence.Command{Line: shellLine(opts.args), Dir: dir, Timeout: opts.timeout, Echo: opts.Text()})
	if err != nil {
		return err
	}
	err = opts.PrintJSON(cli.RecordJSON{Schema: 1, Record: record})
	status, ending := cli.Exit(record.ExitCode), fmt.Sprintf("exit %d", record.ExitCode)
	if record.TimedOut {
		status, ending = exitTimedOut, "timed out"
	}
	took := plain.Duration(record.Ended.Sub(record.Started))
	fmt.Fprintf(opts.Stderr, "flow: recorded %s: %s, %s, tree %s\n", record.ID, ending, took, record.TreeBefore.Short())
	return cmp.Or[error](err, context.Cause(ctx), status)
}

func shellLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = plain.Quote(arg)
	}
	return strings.Join(words, " ")
}

func currentDirIn(root string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	} else if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	return filepath.Rel(root, dir)
}
