// Package verify has the commands that run things and judge them: verify, gates and exec.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/housekeep"
	"github.com/flow/flow/internal/observe"
	"github.com/flow/flow/roles"
)

type verifyOptions struct {
	cli.Policy
	events                   observe.Options
	claims, junit            string
	fresh, related, annotate bool
	examiner                 roles.Examiner
}

func NewVerify(app *cli.App) *cobra.Command {
	opts := &verifyOptions{Policy: cli.Policy{App: app}}
	command := &cobra.Command{
		Use:   "verify",
		Short: "Judge the working tree",
		Long: `Run the gates on the working tree, compare the results with the base's, check the
agent's claims, and answer verified (exit 0), rejected (1) or unverified (2).`,
		Example: "  flow verify\n  flow verify --base main --task task.md --claims message.md --json",
	}
	flags := command.Flags()
	opts.Register(flags)
	cli.EventsFlag(flags, &opts.events)
	flags.StringVar(&opts.claims, "claims", "", "a `file` with the agent's final message, or - for stdin")
	flags.BoolVar(&opts.fresh, "fresh", false, "reuse no earlier result")
	flags.BoolVar(&opts.related, "related", false, "give the quick answer: run the tests that the change can affect, and no slow gate")
	flags.BoolVar(&opts.examiner.Always, "examine", false, "also hold the work to tests that an examiner writes from --task alone")
	cli.ExaminerFlag(flags, &opts.examiner.Command)
	flags.StringVar(&opts.junit, "junit", "", "also write the checks and findings to a JUnit XML `file`")
	flags.BoolVar(&opts.annotate, "annotations", false, "also print the findings as GitHub Actions annotations (to stderr, with --json)")
	return cli.InWorkspace(app.WithJSON(command), opts, runVerify)
}

func runVerify(ctx context.Context, workspace *evidence.Workspace, opts *verifyOptions) error {
	request, err := opts.Request()
	if err != nil {
		return err
	} else if request.Message, err = opts.ReadText(opts.claims, cli.MaxMessage); err != nil {
		return err
	}
	if opts.examiner.Always = opts.examiner.Always || opts.examiner.Command != ""; opts.examiner.Always && strings.TrimSpace(request.Task) == "" {
		return errors.New("an exam is written from the task; give --task FILE")
	}
	observer, out, err := opts.Observe(ctx, workspace, opts.events)
	if err != nil {
		return err
	}
	progress := view.NewProgress(opts.Stderr)
	request.Fresh, request.Related, request.Listener = opts.fresh, opts.related, observer.After(progress.Show)
	result, err := gates.Judge(opts.examiner.In(ctx), workspace, request)
	progress.Close()
	housekeep.Daily(workspace)
	if err = errors.Join(err, observer.Close()); err != nil {
		return err
	}
	if opts.annotate {
		view.Annotations(out.Text(), result)
	}
	if err := cli.WriteReport(opts.junit, func(file io.Writer) error { return view.JUnit(file, result) }); err != nil {
		return fmt.Errorf("--junit: %w; name a file that you can write. The verdict is kept: `flow show %s`", err, result.ID)
	}
	return cmp.Or(out.Print(result, func(p view.Printer) { p.Result(result) }), cli.VerdictExit(result.Verdict))
}

type planJSON struct {
	Schema int `json:"schema"`
	gates.Plan
}

func NewGates(app *cli.App) *cobra.Command {
	opts := &cli.Policy{App: app}
	command := &cobra.Command{
		Use:     "gates",
		Short:   "List the gates, where each came from, and what is not covered",
		Example: "  flow gates\n  flow gates --task task.md --json",
	}
	opts.Register(command.Flags())
	return cli.InWorkspace(app.WithJSON(command), opts, runGates)
}

func runGates(ctx context.Context, workspace *evidence.Workspace, opts *cli.Policy) error {
	request, err := opts.Request()
	if err != nil {
		return err
	}
	plan, err := gates.List(ctx, workspace, request)
	if err != nil {
		return err
	}
	return opts.Print(planJSON{1, plan}, func(p view.Printer) { p.Plan(plan) })
}
