package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// app is what every command shares: the process's streams.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// An exitStatus ends the program with that status and no message.
type exitStatus int

const (
	exitRejected   exitStatus = 1
	exitUnverified exitStatus = 2
	exitError      exitStatus = 3
	exitPaused     exitStatus = 4
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func verdictStatus(verdict evidence.Verdict) error {
	switch verdict {
	case evidence.Verified:
		return nil
	case evidence.Rejected:
		return exitRejected
	default:
		return exitUnverified
	}
}

// execute is the one place where errors become exit statuses.
func execute(ctx context.Context, a *app, args []string) (status int) {
	defer func() {
		// Go's own status for a panic is 2, which would read as a verdict.
		if fault := recover(); fault != nil {
			fmt.Fprintf(a.stderr, "flow: internal error, please report it: %v\n%s", fault, debug.Stack())
			status = int(exitError)
		}
	}()
	root := rootCommand(a)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	message := plain.Text(mask.Default().String(err.Error()))
	if command.ValidateArgs(command.Flags().Args()) != nil && strings.Contains(message, "arg(s)") {
		message = "usage: " + command.UseLine() + "\n" + command.Example
	}
	if ctx.Err() != nil {
		message = "interrupted"
	}
	fmt.Fprintln(a.stderr, "flow:", message)
	if asJSON, _ := command.Flags().GetBool("json"); asJSON {
		_ = a.printJSON(struct {
			Schema int    `json:"schema"`
			Error  string `json:"error"`
		}{1, message})
	}
	return int(exitError)
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printResult shows a verdict and returns its exit status.
func (a *app) printResult(result evidence.Result, asJSON bool) error {
	if !asJSON {
		view.Result(a.stdout, result)
	} else if err := a.printJSON(result); err != nil {
		return err
	}
	return verdictStatus(result.Verdict)
}

// inWorkspace opens the current repository for the length of a command.
func inWorkspace(run func(ctx context.Context, workspace *evidence.Workspace, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		workspace, err := evidence.Open(command.Context(), ".")
		if err != nil {
			return err
		}
		defer workspace.Close()
		return run(command.Context(), workspace, args)
	}
}

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print one JSON object; progress goes to stderr")
}
