// Package hook has the commands that agent hosts and git call, and those that set them up: hook, mcp, init, doctor, accept and pause.
package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/githook"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/housekeep"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/roles"
)

type hookOptions struct {
	*cli.App
	host, event string
	args        []string
	role        background.Role
}

func NewHook(app *cli.App) *cobra.Command {
	opts := &hookOptions{App: app}
	command := &cobra.Command{
		Use:   "hook HOST [EVENT]",
		Short: "Answer an agent host's hook event, or git's",
		Long: `Read one event of ` + cli.OneOf(host.Names()) + ` from stdin and
answer in that host's protocol. ` + "`flow init`" + ` makes the hosts call this.

"git pre-commit" judges the index and "git pre-push" the commits being pushed.
They exit with 1 if the verdict is rejected, and with 0 otherwise.`,
		Example:   "  flow hook claude < payload.json\n  flow hook git pre-commit",
		ValidArgs: append(host.Names(), "git"),
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name a host: %s", strings.Join(command.ValidArgs, ", "))
			}
			opts.host, opts.args = args[0], args[1:]
			return nil
		},
	}
	command.Flags().StringVar(&opts.event, "event", "", "the event's `name`, if the payload and the arguments give none")
	command.Flags().BoolVar(&opts.role.Waits, "wait", false, "wait for what the stop left to the background, for a host that can wake its agent")
	command.Flags().BoolVar(&opts.role.IsJob, "job", false, "be the background job of a stop")
	command.Flags().Lookup("job").Hidden = true
	return cli.Bind(command, opts, runHook)
}

func runHook(ctx context.Context, opts *hookOptions) error {
	if strings.EqualFold(opts.host, "git") {
		return runGitHook(ctx, opts)
	} else if cli.IsTerminal(opts.Stdin) {
		return errors.New("a host sends this command a payload on stdin; `flow doctor` tests it")
	} else if len(opts.args) > 0 {
		opts.event = opts.args[0]
	}
	call := hooks.Call{Host: opts.host, Event: opts.event, Stdin: opts.Stdin, Stdout: opts.Stdout, Stderr: opts.Stderr, Stopped: housekeep.Daily}
	if self, err := os.Executable(); err == nil {
		opts.role.Command = []string{self, "hook", opts.host, "--job"}
		ctx = exam.WithJob(ctx, self, "exam", "write")
	}
	*plumbing.Of(&call) = opts.role
	err := hooks.Answer(roles.Examiner{}.In(ctx), call)
	if errors.Is(err, background.ErrWake) {
		return cli.Rejected
	}
	return err
}

func runGitHook(ctx context.Context, opts *hookOptions) (status error) {
	stdin := opts.Stdin
	if cli.IsTerminal(stdin) {
		stdin = strings.NewReader("")
	}
	event, refs, err := githook.Infer(opts.event, opts.args, stdin)
	if err != nil {
		return err
	}
	var results []evidence.Result
	err = cli.WithWorkspace(ctx, func(workspace *evidence.Workspace) (err error) {
		progress := view.NewProgress(opts.Stderr)
		defer progress.Close()
		results, err = hooks.JudgeGit(ctx, workspace, event, refs, progress.Show)
		return err
	})
	for _, result := range results {
		if result.Verdict != evidence.Rejected {
			fmt.Fprintf(opts.Stderr, "flow: %s: %s\n", result.Verdict, view.Summary(result))
			continue
		}
		view.To(opts.Stderr).Result(result)
		fmt.Fprintf(opts.Stderr, "flow stopped the %s. Fix this, or add --no-verify to go on regardless.\n", strings.TrimPrefix(event, "pre-"))
		status = cli.Rejected
	}
	if ctx.Err() != nil {
		return cli.Rejected
	} else if err != nil {
		fmt.Fprintln(opts.Stderr, "flow: unverified: the work could not be checked:", plain.Line(cli.Message(err), 600))
	}
	return status
}

func NewMCP(app *cli.App) *cobra.Command {
	return cli.Bind(&cobra.Command{
		Use:     "mcp",
		Short:   "Let an agent verify its work and read evidence, over MCP on stdio",
		Example: "  flow mcp\n  claude mcp add flow -- flow mcp",
	}, app, runMCP)
}

func runMCP(ctx context.Context, app *cli.App) error {
	return hooks.ServeMCP(roles.Examiner{}.In(ctx), ".", app.Stdin, app.Stdout)
}
