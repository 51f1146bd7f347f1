package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/plain"
)

func contractRecordCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "record [CASSETTE] -- COMMAND...",
		Short: "Record any agent through a proxy",
		Long: `Run a command with OPENAI_BASE_URL and ANTHROPIC_BASE_URL pointed at a loopback proxy, which
forwards to where they pointed before and records the conversation. The exit status is the command's.`,
		Example: "  flow contract record --scenario refund -- python agent.py\n  flow contract record -o refund.agentrun.json -- node agent.js",
	}
	var flags cassetteFlags
	flags.register(command, "tests/scenarios/NAME"+contract.Extension)
	command.RunE = func(command *cobra.Command, args []string) error {
		dash := command.ArgsLenAtDash()
		switch {
		case dash < 0 || dash > 1 || dash == len(args) || dash == 1 && flags.output != "":
			return errors.New("name one cassette, and put the command after --, as in `flow contract record -o run.agentrun.json -- python agent.py`")
		case dash == 1:
			flags.output = args[0]
		case flags.output == "" && flags.scenario != "":
			flags.output = filepath.Join("tests", "scenarios", flags.scenario+contract.Extension)
		case flags.output == "":
			flags.output = filepath.Join("tests", "scenarios", time.Now().Format("run-20060102-150405")+contract.Extension)
		}
		return a.record(command.Context(), flags, args[dash:])
	}
	return command
}

func (a *app) record(ctx context.Context, flags cassetteFlags, argv []string) error {
	if flags.output != "-" {
		if err := contract.CanSave(flags.output); err != nil {
			return err
		}
	}
	recorder := new(tape.Recorder)
	server, err := recorder.Serve(os.Getenv)
	if err != nil {
		return err
	}
	ended := a.runAgainst(ctx, server, argv)
	cassette := recorder.Cassette()
	if len(cassette.Turns) > 0 {
		if err := a.saveCassette(flags, cassette); err != nil {
			return err
		}
	} else if ended == nil {
		return errors.New("no reply of a model passed through the proxy, so nothing was written; the agent must take its base URL from OPENAI_BASE_URL or ANTHROPIC_BASE_URL")
	}
	return ended
}

func contractReplayCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "replay CASSETTE -- COMMAND...",
		GroupID: groupCassettes,
		Short:   "Serve a cassette's answers to any agent, with no network or key",
		Long: `Run a command against a loopback server that gives the recorded answers.

The agent's tools still run for real, unless it takes their recorded results from
POST $FLOW_REPLAY_TOOLS/NAME.

Exit status: 1 if the agent diverges from the recording, and otherwise the command's.`,
		Example: "  flow contract replay refund.agentrun.json -- python agent.py",
		RunE: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("name one cassette, and put the command after --, as in `flow contract replay run.agentrun.json -- python agent.py`")
			}
			return a.replay(command.Context(), args[0], args[1:])
		},
	}
}

func (a *app) replay(ctx context.Context, file string, argv []string) error {
	cassette, err := contract.LoadCassette(file)
	if err != nil {
		return err
	}
	player := tape.NewPlayer(cassette)
	server, err := player.Serve(os.Getenv)
	if err != nil {
		return err
	}
	ended := a.runAgainst(ctx, server, argv)
	if _, exited := errors.AsType[exitStatus](ended); ended != nil && !exited {
		return ended
	}
	if err := player.Finish(); err != nil {
		fmt.Fprintf(a.stderr, "flow: %s\n", plain.Text(file+": "+err.Error()))
		return exitRejected
	}
	fmt.Fprintf(a.stderr, "flow: the replay matched %s\n", plain.Text(file))
	return ended
}

// runAgainst runs a program against a server, and closes the server. A failure of the program is its exitStatus.
func (a *app) runAgainst(ctx context.Context, server *tape.Server, argv []string) error {
	defer server.Close()
	program := exec.CommandContext(ctx, argv[0], argv[1:]...)
	program.Env = append(os.Environ(), server.Env...)
	program.Stdin, program.Stdout, program.Stderr = a.stdin, a.stdout, a.stderr
	program.Cancel, program.WaitDelay = func() error { return program.Process.Signal(os.Interrupt) }, 5*time.Second
	err := program.Run()
	if failed, exited := errors.AsType[*exec.ExitError](err); exited && failed.ExitCode() > 0 && ctx.Err() == nil {
		return exitStatus(failed.ExitCode())
	} else if err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	return nil
}
