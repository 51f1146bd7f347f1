package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

func resumeCommand(a *app) *cobra.Command {
	var options orchestrator.Options
	command := &cobra.Command{
		Use:     "resume ID",
		GroupID: groupRuns,
		Short:   "Continue a run that is paused or was cut off",
		Long: `Continue a run from its last recorded event, with the model or agent that began it unless
you name another. Finished steps are not done again.`,
		Example: "  flow resume 3fa9\n  flow resume 3fa9 --answer 'Keep the old column.'\n  flow resume 3fa9 --answer yes",
		Args:    cobra.ExactArgs(1),
	}
	teamFlags(command, &options.Team)
	answer := command.Flags().String("answer", "", "the `text` that a paused run waits for")
	asJSON, extensions := jsonFlag(command), runExtensions(a, command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		return a.conduct(ctx, workspace, options, extensions, *asJSON, func(options orchestrator.Options) (orchestrator.Outcome, error) {
			return orchestrator.Resume(ctx, workspace, evidence.RunID(args[0]), *answer, options)
		})
	})
	a.resumeInQueue(command, answer, asJSON)
	return command
}

// askAtTerminal lets a run put its questions to a person who is there. Elsewhere the run pauses.
func askAtTerminal(a *app, _ *cobra.Command) runExtension {
	return runExtension{before: func(_ context.Context, _ *evidence.Workspace, options *orchestrator.Options) error {
		for _, stream := range []any{a.stdin, a.stderr} {
			if file, ok := stream.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
				return nil
			}
		}
		lines := bufio.NewReader(a.stdin)
		options.Ask = func(ctx context.Context, question string) (string, error) {
			fmt.Fprintf(a.stderr, "\n%s\n(An empty line pauses the run.)\n> ", plain.Text(question))
			return readLine(ctx, lines)
		}
		return nil
	}}
}

// readLine waits for a person's line, or for Ctrl-C. The end of input is an empty line.
func readLine(ctx context.Context, lines *bufio.Reader) (string, error) {
	read := make(chan string, 1)
	go func() {
		line, _ := lines.ReadString('\n')
		read <- line
	}()
	select {
	case line := <-read:
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
