package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/textfile"
)

const maxMessageSize = 4 << 20

// policyFlags choose what judges the work.
type policyFlags struct{ base, task, config string }

func (f *policyFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.base, "base", "", "the `revision` from before the work, whose flow.yml judges it (default HEAD, with the working flow.yml)")
	command.Flags().StringVar(&f.task, "task", "", "the task `file`, with its acceptance checks")
	command.Flags().StringVar(&f.config, "config", "", "a `file` to use in place of flow.yml")
}

func (f *policyFlags) request() (request gates.Request, err error) {
	request = gates.Request{Base: f.base, TaskName: f.task, ConfigFile: f.config}
	if f.task != "" {
		request.Task, err = textfile.Read(f.task, config.MaxSize)
	}
	return request, err
}

func verifyCommand(a *app) *cobra.Command {
	var policy policyFlags
	command := &cobra.Command{
		Use:     "verify",
		GroupID: groupStart,
		Short:   "Judge the working tree",
		Long: `Run the gates on the working tree, compare the results with the base's, check the
agent's claims, and answer verified (exit 0), rejected (1) or unverified (2).`,
		Example: "  flow verify\n  flow verify --base main --task task.md --claims message.md --json",
		Args:    cobra.NoArgs,
	}
	policy.register(command)
	claims := command.Flags().String("claims", "", "a `file` with the agent's final message, or - for stdin")
	fresh := command.Flags().Bool("fresh", false, "reuse no earlier result")
	asJSON := jsonFlag(command)
	printResult := a.withCIReports(command)
	observers := observerFlags(a, command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		request, err := policy.request()
		if err != nil {
			return err
		}
		if request.Message, err = a.readMessage(*claims); err != nil {
			return err
		}
		if err := observers.open(ctx, workspace); err != nil {
			return err
		}
		progress := view.NewProgress(a.stderr)
		request.Fresh, request.Listener = *fresh, observers.beside(progress.Show)
		result, err := gates.Judge(ctx, workspace, request)
		progress.Close()
		if err = errors.Join(err, observers.close(workspace)); err != nil {
			return err
		}
		return printResult(result, *asJSON)
	})
	return command
}

func (a *app) readMessage(path string) (string, error) {
	if path == "" {
		return "", nil
	} else if path != "-" {
		return textfile.Read(path, maxMessageSize)
	}
	data, err := io.ReadAll(io.LimitReader(a.stdin, maxMessageSize+1))
	if err != nil {
		return "", err
	} else if len(data) > maxMessageSize {
		return "", textfile.TooLarge("stdin", maxMessageSize)
	}
	return textfile.Decode("stdin", data)
}

func gatesCommand(a *app) *cobra.Command {
	var policy policyFlags
	command := &cobra.Command{
		Use:     "gates",
		GroupID: groupSetup,
		Short:   "List the gates, where each came from, and what is not covered",
		Example: "  flow gates\n  flow gates --task task.md --json",
		Args:    cobra.NoArgs,
	}
	policy.register(command)
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		request, err := policy.request()
		if err != nil {
			return err
		}
		plan, err := gates.List(ctx, workspace, request)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(struct {
				Schema int `json:"schema"`
				gates.Plan
			}{1, plan})
		}
		view.Plan(a.stdout, plan)
		return nil
	})
	return command
}
