package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/bundle"
	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/orchestrator/queue"
)

type submitOptions struct {
	*cli.App
	files          []string
	shared         queue.Submission
	limits         orchestrator.Options
	repo, ref, out string
	wait           bool
}

func NewSubmit(app *cli.App) *cobra.Command {
	opts := &submitOptions{App: app, shared: queue.Submission{Rigorous: true}}
	command := &cobra.Command{
		Use:   "submit TASK.md... --queue URL",
		Short: "Queue tasks, or the verification of a commit, for workers",
		Long: `Queue one run for each task file, and print its ID. Workers start from a commit: by default
this repository's HEAD, fetched from its origin, or from its path if it has none.
Submitting the same thing again gives the same run.

With --wait, the exit status is the worst of the runs': 3 error, 1 rejected, 4 paused, 2 unverified, 0 verified.`,
		Example: `  flow submit tasks/*.md --queue postgres://flow@db/flow
  flow submit task.md --queue postgres://flow@db/flow --wait --out results
  flow submit --verify --repo git@example.com:team/app --ref fix --base main --queue postgres://flow@db/flow`,
		Args: func(_ *cobra.Command, args []string) error {
			if opts.files = args; len(args) == 0 && !opts.shared.Verify {
				return errors.New("give task files, as in: flow submit task.md --queue URL; or --verify to judge a commit")
			} else if opts.out != "" && !opts.wait {
				return errors.New("--out needs --wait; later, `flow diff` and `flow bundle create` give the same files")
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&opts.repo, "repo", "", "the repository's `URL` or path (default: this one's origin, or its path)")
	flags.StringVar(&opts.ref, "ref", "HEAD", "the `revision` to start from")
	flags.BoolVar(&opts.wait, "wait", false, "follow the runs to their verdicts")
	flags.StringVar(&opts.out, "out", "", "with --wait, write each run's ID.patch and bundle ID.tgz to this `folder`")
	flags.StringVar(&opts.shared.Key, "key", "",
		"the same `key` is one run; with several files, each one's path is added (default: made from the task and the commit)")
	flags.BoolVar(&opts.shared.Verify, "verify", false, "only judge the commit, with the task's checks if a file is given")
	flags.StringVar(&opts.shared.Base, "base", "", "with --verify, the `revision` from before the work")
	flags.BoolVar(&opts.shared.Push, "push", false, "have the worker push the result to the branch flow/ID")
	cli.LimitFlags(command, &opts.limits)
	return cli.InQueue(app.WithJSON(command), queue.Open, opts, runSubmit)
}

func runSubmit(ctx context.Context, source cli.Source, opts *submitOptions) error {
	submissions, err := opts.submissions()
	if err != nil {
		return err
	}
	deliver, err := deliverTo(ctx, opts.Stderr, source, opts.out)
	if err != nil {
		return err
	}
	code, err := queue.FindSource(ctx, ".", opts.repo, opts.ref)
	if err != nil {
		return err
	}
	for _, warning := range code.Warnings {
		opts.Warn(warning)
	}
	receipts, err := source.Queue.Submit(ctx, code, submissions...)
	if err = errors.Join(err, code.Close()); err != nil {
		return err
	}
	if announce(opts.App, code, receipts); opts.wait {
		return await(ctx, opts.App, source.Queue, receipts, deliver)
	}
	return printReceipts(opts.App, receipts)
}

func (o *submitOptions) submissions() (submissions []queue.Submission, err error) {
	o.shared.MaxIterations, o.shared.Budget, o.shared.ApprovePlan = o.limits.MaxIterations, o.limits.Budget, o.limits.ApprovePlan
	if len(o.files) == 0 {
		return []queue.Submission{o.shared}, nil
	}
	for _, path := range o.files {
		submission := o.shared
		if submission.Task, submission.TaskName, err = o.ReadTask(path); err != nil {
			return nil, err
		} else if len(o.files) > 1 && submission.Key != "" {
			submission.Key += "/" + filepath.ToSlash(filepath.Clean(path))
		}
		submissions = append(submissions, submission)
	}
	return submissions, nil
}

func announce(app *cli.App, code *queue.Source, receipts []queue.Receipt) {
	queued := 0
	for _, receipt := range receipts {
		if receipt.Warning != "" {
			app.Warn(receipt.Warning)
		}
		if receipt.Existing {
			fmt.Fprintf(app.Stderr, "Run %s was submitted before with the same key; another --key starts a new one.\n", receipt.ID)
		} else {
			queued++
		}
	}
	if queued > 0 {
		fmt.Fprintf(app.Stderr, "Queued %s for %s at %.10s.\n", plain.Count(queued, "run"), plain.Line(code.Repo, 200), code.Commit)
	}
}

// deliverTo returns a function that writes a run's patch and bundle to dir, if one is given.
func deliverTo(ctx context.Context, log io.Writer, source cli.Source, dir string) (func(queue.Standing) error, error) {
	bundler, err := bundle.NewWriter(log, dir)
	if err != nil || dir == "" {
		return func(queue.Standing) error { return nil }, err
	}
	return func(standing queue.Standing) error {
		path := filepath.Join(dir, string(standing.ID))
		patch, err := source.Queue.Patch(ctx, standing.ID, standing.Tree)
		if err != nil {
			return err
		} else if err := os.WriteFile(path+".patch", patch, 0o600); err != nil {
			return err
		}
		return bundler.Write(ctx, path+".tgz", source, standing.ID)
	}, os.MkdirAll(dir, 0o750)
}
