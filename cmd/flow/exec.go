package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/story"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// exitTimedOut is what timeout(1) gives.
const exitTimedOut exitStatus = 124

func execCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "exec -- COMMAND [ARG...]",
		GroupID: groupEvidence,
		Short:   "Run one command and record it as evidence",
		Long: `Run one command through a terminal and record it, bound to the tree that it ran on.
A single argument is taken as a shell command. flow exits with the command's status,
or with 124 after a timeout.`,
		Example: "  flow exec -- go test ./...\n  flow exec --timeout 30s -- 'make check | tail'",
		Args:    cobra.MinimumNArgs(1),
	}
	command.Flags().SetInterspersed(false)
	timeout := command.Flags().Duration("timeout", config.DefaultTimeout, "end the command and its children after this `time`")
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		dir, err := currentDirIn(workspace)
		if err != nil {
			return err
		}
		echo := a.stdout
		if *asJSON {
			echo = a.stderr
		}
		record, err := workspace.ExecAsRun(ctx, evidence.Command{Line: shellLine(args), Dir: dir, Timeout: *timeout, Echo: echo})
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printJSON(struct {
				Schema int `json:"schema"`
				evidence.Record
			}{1, record})
		}
		status, ending := exitStatus(record.ExitCode), fmt.Sprintf("exit %d", record.ExitCode)
		if record.TimedOut {
			status, ending = exitTimedOut, "timed out"
		}
		fmt.Fprintf(a.stderr, "flow: recorded %s: %s, %s, tree %s\n", record.ID, ending, plain.Duration(record.Ended.Sub(record.Started)), record.TreeBefore.Short())
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		return status
	})
	return command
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

func currentDirIn(workspace *evidence.Workspace) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	return filepath.Rel(workspace.Root, dir)
}

func logCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "log EVIDENCE_ID",
		GroupID: groupEvidence,
		Short:   "Print the output of a recorded command",
		Example: "  flow log ev-3f9a1c\n  flow log --raw ev-3f9a1c | less -R",
		Args:    cobra.ExactArgs(1),
	}
	raw := command.Flags().Bool("raw", false, "print the stored bytes, with their escape sequences")
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		record, err := store.Record(ctx, evidence.RecordID(args[0]))
		if err != nil {
			return err
		}
		if err := story.CheckReadable(ctx, store, record); err != nil {
			return err
		}
		output, err := store.Open(ctx, record.Output)
		if err != nil {
			return err
		}
		defer output.Close()
		if *raw {
			_, err = io.Copy(a.stdout, output)
			return err
		}
		return plain.Copy(a.stdout, output)
	})
	return command
}
