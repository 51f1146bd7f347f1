package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/orchestrator/queue"
)

func submitCommand(a *app) *cobra.Command {
	var shared queue.Submission
	var limits orchestrator.Options
	command := &cobra.Command{
		Use:     "submit TASK.md... --queue URL",
		GroupID: groupMore,
		Short:   "Queue tasks, or the verification of a commit, for workers",
		Long: `Queue one run for each task file, and print its ID. Workers start from a commit: by default
this repository's HEAD, fetched from its origin, or from its path if it has none.
Submitting the same thing again gives the same run.

With --wait, the exit status is the worst of the runs': 3 error, 1 rejected, 4 paused, 2 unverified, 0 verified.`,
		Example: `  flow submit tasks/*.md --queue postgres://flow@db/flow
  flow submit task.md --queue postgres://flow@db/flow --wait --out results
  flow submit --verify --repo git@example.com:team/app --ref fix --base main --queue postgres://flow@db/flow`,
	}
	flags := command.Flags()
	repo := flags.String("repo", "", "the repository's `URL` or path (default: this one's origin, or its path)")
	ref := flags.String("ref", "HEAD", "the `revision` to start from")
	wait := flags.Bool("wait", false, "follow the runs to their verdicts")
	out := flags.String("out", "", "with --wait, write each run's ID.patch and bundle ID.tgz to this `folder`")
	flags.StringVar(&shared.Key, "key", "", "the same `key` is one run; with several files, each one's path is added (default: made from the task and the commit)")
	flags.BoolVar(&shared.Verify, "verify", false, "only judge the commit, with the task's checks if a file is given")
	flags.StringVar(&shared.Base, "base", "", "with --verify, the `revision` from before the work")
	flags.BoolVar(&shared.Push, "push", false, "have the worker push the result to the branch flow/ID")
	limitFlags(command, &limits)
	asJSON := jsonFlag(command)
	command.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && !shared.Verify:
			return errors.New("give task files, as in: flow submit task.md --queue URL; or --verify to judge a commit")
		case *out != "" && !*wait:
			return errors.New("--out needs --wait; later, `flow diff` and `flow bundle create` give the same files")
		case flags.Changed("max-iterations") && limits.MaxIterations < 1:
			return errors.New("--max-iterations must be 1 or more")
		}
		return nil
	}
	command.RunE = inQueue(command, queue.Open, func(ctx context.Context, opened *queue.Queue, args []string) error {
		shared.MaxIterations, shared.Budget, shared.ApprovePlan = limits.MaxIterations, limits.Budget, limits.ApprovePlan
		submissions, err := a.readSubmissions(shared, args)
		if err != nil {
			return err
		}
		deliver, err := a.deliverTo(ctx, opened, *out)
		if err != nil {
			return err
		}
		source, err := queue.FindSource(ctx, ".", *repo, *ref)
		if err != nil {
			return err
		}
		for _, warning := range source.Warnings {
			fmt.Fprintln(a.stderr, "flow: warning:", warning)
		}
		receipts, err := opened.Submit(ctx, source, submissions...)
		if err = errors.Join(err, source.Close()); err != nil {
			return err
		}
		a.announce(source, receipts)
		switch {
		case *wait:
			return a.await(ctx, opened, receipts, deliver, *asJSON)
		case *asJSON:
			return a.printReceipts(receipts)
		}
		for _, receipt := range receipts {
			if len(receipts) == 1 {
				fmt.Fprintln(a.stdout, receipt.ID)
			} else {
				fmt.Fprintf(a.stdout, "%s  %s\n", receipt.ID, plain.Line(receipt.Task, 500))
			}
		}
		return nil
	})
	return command
}

func (a *app) readSubmissions(shared queue.Submission, paths []string) (submissions []queue.Submission, err error) {
	if len(paths) == 0 {
		return []queue.Submission{shared}, nil
	}
	for _, path := range paths {
		submission := shared
		if submission.Task, err = a.readMessage(path); err != nil {
			return nil, err
		} else if path != "-" {
			submission.TaskName = path
		}
		if len(paths) > 1 && shared.Key != "" {
			submission.Key += "/" + filepath.ToSlash(filepath.Clean(path))
		}
		submissions = append(submissions, submission)
	}
	return submissions, nil
}

func (a *app) announce(source *queue.Source, receipts []queue.Receipt) {
	queued := 0
	for _, receipt := range receipts {
		if receipt.Warning != "" {
			fmt.Fprintln(a.stderr, "flow: warning:", plain.Text(receipt.Warning))
		}
		if receipt.Existing {
			fmt.Fprintf(a.stderr, "Run %s was submitted before with the same key; another --key starts a new one.\n", receipt.ID)
		} else {
			queued++
		}
	}
	if queued > 0 {
		fmt.Fprintf(a.stderr, "Queued %s for %s at %.10s.\n", plain.Count(queued, "run"), plain.Line(source.Repo, 200), source.Commit)
	}
}

func (a *app) printReceipts(receipts []queue.Receipt) error {
	var only evidence.RunID
	if len(receipts) == 1 {
		only = receipts[0].ID
	}
	return a.printJSON(struct {
		Schema int             `json:"schema"`
		ID     evidence.RunID  `json:"id,omitempty"`
		Runs   []queue.Receipt `json:"runs"`
	}{1, only, receipts})
}

// deliverTo returns what writes a run's patch and bundle to a folder, or nil without one.
func (a *app) deliverTo(ctx context.Context, opened *queue.Queue, dir string) (func(queue.Standing) error, error) {
	if dir == "" {
		return nil, nil
	}
	key, err := bundle.SigningKey("")
	if err != nil {
		return nil, err
	}
	return func(standing queue.Standing) error {
		path := filepath.Join(dir, string(standing.ID))
		patch, err := opened.Patch(ctx, standing.ID, standing.Tree)
		if err != nil {
			return err
		} else if err := os.WriteFile(path+".patch", patch, 0o600); err != nil {
			return err
		}
		return a.leaveBundle(ctx, path+".tgz", opened.Store, standing.ID, bundle.Options{Key: key, Trees: queuedTrees{opened, standing.ID}, NoResume: true})
	}, os.MkdirAll(dir, 0o750)
}
