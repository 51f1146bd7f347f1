package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

type recordOptions struct {
	saving
	file string
	argv []string
}

func newRecord(app *cli.App) *cobra.Command {
	opts := &recordOptions{saving: saving{App: app}}
	return cli.Bind(opts.register(&cobra.Command{
		Use:   "record [CASSETTE] -- COMMAND...",
		Short: "Record any agent through a proxy",
		Long: `Run a command with OPENAI_BASE_URL and ANTHROPIC_BASE_URL pointed at a loopback proxy, which
forwards to where they pointed before and records the conversation. The exit status is the command's.`,
		Example: "  flow contract record --scenario refund -- python agent.py\n  flow contract record -o refund.agentrun.json -- node agent.js",
		Args: func(command *cobra.Command, args []string) error {
			dash := command.ArgsLenAtDash()
			if dash < 0 || dash > 1 || dash == len(args) || dash == 1 && opts.output != "" {
				return misplaced("record -o run.agentrun.json")
			} else if opts.argv = args[dash:]; dash == 1 {
				opts.file = args[0]
			}
			return nil
		},
	}, "tests/scenarios/NAME"+contract.Extension), opts, runRecord)
}

func misplaced(example string) error {
	return fmt.Errorf("name one cassette, and put the command after --, as in `flow contract %s -- python agent.py`", example)
}

func runRecord(ctx context.Context, opts *recordOptions) error {
	defer mask.OpenHere().Close()
	name := cmp.Or(opts.scenario, time.Now().Format("run-20060102-150405"))
	if opts.output = cmp.Or(opts.file, opts.output, filepath.Join("tests", "scenarios", name+contract.Extension)); opts.output != "-" {
		if err := contract.CanSave(opts.output); err != nil {
			return err
		}
	}
	recorder := new(tape.Recorder)
	ended := runAgainst(ctx, opts.App, recorder.Serve, opts.argv)
	if cassette := recorder.Cassette(); len(cassette.Turns) > 0 {
		return cmp.Or(opts.save(cassette), ended)
	}
	return cmp.Or(ended, errors.New("no reply of a model passed through the proxy, so nothing was written; "+
		"the agent must take its base URL from OPENAI_BASE_URL or ANTHROPIC_BASE_URL"))
}

type replayOptions struct {
	*cli.App
	file string
	argv []string
}

func newReplay(app *cli.App) *cobra.Command {
	opts := &replayOptions{App: app}
	return cli.Bind(&cobra.Command{
		Use:   "replay CASSETTE -- COMMAND...",
		Short: "Serve a cassette's answers to any agent, with no network or key",
		Long: `Run a command against a loopback server that gives the recorded answers.

The agent's tools still run for real, unless it takes their recorded results from
POST $FLOW_REPLAY_TOOLS/NAME.

Exit status: 1 if the agent diverges from the recording, and otherwise the command's.`,
		Example: "  flow contract replay refund.agentrun.json -- python agent.py",
		Args: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 1 || len(args) < 2 {
				return misplaced("replay run.agentrun.json")
			}
			opts.file, opts.argv = args[0], args[1:]
			return nil
		},
	}, opts, runReplay)
}

func runReplay(ctx context.Context, opts *replayOptions) error {
	cassette, err := contract.LoadCassette(opts.file)
	if err != nil {
		return err
	}
	player := tape.NewPlayer(cassette)
	ended := runAgainst(ctx, opts.App, player.Serve, opts.argv)
	if _, exited := errors.AsType[cli.Exit](ended); ended != nil && !exited {
		return ended
	} else if err := player.Finish(); err != nil {
		fmt.Fprintf(opts.Stderr, "flow: %s\n", plain.Text(opts.file+": "+err.Error()))
		return cli.Rejected
	}
	fmt.Fprintf(opts.Stderr, "flow: the replay matched %s\n", plain.Text(opts.file))
	return ended
}

// runAgainst runs a program against a server that lasts as long as it does. A failure of the program is its [cli.Exit].
func runAgainst(ctx context.Context, app *cli.App, serve func(getenv func(string) string) (*tape.Server, error), argv []string) error {
	server, err := serve(os.Getenv)
	if err != nil {
		return err
	}
	defer server.Close()
	program := exec.CommandContext(ctx, argv[0], argv[1:]...)
	program.Env = append(os.Environ(), server.Env...)
	program.Stdin, program.Stdout, program.Stderr = app.Stdin, app.Stdout, app.Stderr
	program.Cancel, program.WaitDelay = func() error { return program.Process.Signal(os.Interrupt) }, 5*time.Second
	err = program.Run()
	if failed, exited := errors.AsType[*exec.ExitError](err); exited && failed.ExitCode() > 0 && ctx.Err() == nil {
		return cli.Exit(failed.ExitCode())
	} else if err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	return nil
}
