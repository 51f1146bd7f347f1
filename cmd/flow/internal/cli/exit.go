package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

// An Exit ends the program with that status and no message.
type Exit int

// The statuses that all commands share.
const (
	Rejected   Exit = 1
	Unverified Exit = 2
	Failed     Exit = 3
	Paused     Exit = 4
)

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Unless is nil if ok, and this status otherwise.
func (e Exit) Unless(ok bool) error {
	if ok {
		return nil
	}
	return e
}

// VerdictExit is nil for verified.
func VerdictExit(verdict evidence.Verdict) error {
	if verdict == evidence.Rejected {
		return Rejected
	}
	return Unverified.Unless(verdict == evidence.Verified)
}

// OutcomeExit is the status of a run that has ended or paused.
func OutcomeExit(outcome orchestrator.Outcome) error {
	if outcome.Status == evidence.Paused {
		return Paused
	}
	return VerdictExit(outcome.Verdict)
}

// ErrorJSON is what a command that fails prints with --json. Only `flow state` gives a code.
type ErrorJSON struct {
	Schema int    `json:"schema"`
	Code   string `json:"code,omitempty"`
	Error  string `json:"error"`
}

// Message is an error's text, without secrets or control characters.
func Message(err error) string { return plain.Text(mask.Default().String(err.Error())) }

// Execute runs a command line. It is the one place where errors become exit statuses.
func (a *App) Execute(ctx context.Context, newRoot func(*App) *cobra.Command, args []string) (status int) {
	defer func() {
		// Go's own status for a panic is 2, which would read as a verdict.
		if fault := recover(); fault != nil {
			fmt.Fprintf(a.Stderr, "flow: internal error, please report it: %v\n%s", fault, debug.Stack())
			status = int(Failed)
		}
	}()
	root := newRoot(a)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	command, err := root.ExecuteContextC(ctx)
	if exit, ok := errors.AsType[Exit](err); ok || err == nil {
		return int(exit)
	}
	message := Message(err)
	if command.ValidateArgs(command.Flags().Args()) != nil && strings.Contains(message, "arg(s)") {
		message = "usage: " + command.UseLine() + "\n" + command.Example
	}
	if ctx.Err() != nil {
		message = "interrupted"
	}
	fmt.Fprintln(a.Stderr, "flow:", message)
	_ = a.PrintJSON(ErrorJSON{Schema: 1, Error: message})
	return int(Failed)
}

// PrintOutcome shows where a run stands and returns its exit status.
func (a *App) PrintOutcome(outcome orchestrator.Outcome) error {
	return cmp.Or(a.Print(outcome, func(p view.Printer) { p.Outcome(outcome) }), OutcomeExit(outcome))
}
