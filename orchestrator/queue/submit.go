package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/orchestrator/queue/internal/ledger"
	"github.com/flow/flow/roles"
)

// A Submission is one task, or one verification. It names no model, agent or key: those are each worker's own.
type Submission struct {
	// Task is the text of a task file, and TaskName its path. A verification may have none.
	Task, TaskName string
	// Key makes submitting safe to repeat: one key is one run, for good. Without it, the same
	// submission for the same commit is one run, unless that run was given up or cancelled.
	Key string
	// Verify judges the commit and changes nothing. Base is the revision from before the work, if there is one.
	Verify bool
	Base   string
	// Push puts the result on the branch flow/ID of the repository.
	Push bool

	// These are as in [orchestrator.Options].
	MaxIterations int
	Budget        roles.Budget
	ApprovePlan   bool
	Rigorous      bool `json:",omitempty"`
}

// A Receipt names the run of a submission.
type Receipt struct {
	ID evidence.RunID `json:"id"`
	// Task is the submission's TaskName.
	Task string `json:"task,omitempty"`
	// Existing means that the key had a run already, and nothing was queued.
	Existing bool `json:"existing"`
	// Warning says what the submitter should know.
	Warning string `json:"warning,omitempty"`
}

const maxKey = 1000

// Submit queues all of the submissions, or none of them.
func (q *Queue) Submit(ctx context.Context, source *Source, submissions ...Submission) ([]Receipt, error) {
	// A base may have to be fetched, which a transaction should not wait for.
	submissions = slices.Clone(submissions)
	for i, submission := range submissions {
		if submission.Base != "" {
			var err error
			if submissions[i].Base, err = source.resolve(ctx, submission.Base); err != nil {
				return nil, err
			}
		}
	}
	receipts := make([]Receipt, len(submissions))
	err := q.ledger.Change(ctx, func(tx *ledger.Tx) error {
		workspace, err := evidence.OpenWith(ctx, source.root, source.home, tx.Store)
		if err != nil {
			return err
		}
		defer workspace.Close()
		if err := tx.Submitting(ctx); err != nil {
			return err
		}
		for i, submission := range submissions {
			if receipts[i], err = submit(ctx, tx, workspace, source, submission); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return receipts, nil
}

func submit(ctx context.Context, tx *ledger.Tx, workspace *evidence.Workspace, source *Source, s Submission) (Receipt, error) {
	switch {
	case len(s.Key) > maxKey || strings.ContainsRune(s.Key, 0) || strings.ToValidUTF8(s.Key, "") != s.Key:
		return Receipt{}, fmt.Errorf("a key is text of at most %d bytes", maxKey)
	case s.Verify && s.Push:
		return Receipt{}, errors.New("a verification changes nothing, so there is nothing to push")
	case !s.Verify && s.Base != "":
		return Receipt{}, errors.New("a base is for a verification; a task starts from the commit")
	}
	spec := ledger.Spec{Repo: source.Repo, Commit: source.Commit, BaseCommit: s.Base, TaskName: s.TaskName, Push: s.Push}
	receipt, key := Receipt{Task: s.TaskName}, s.key(spec)
	earlier, err := tx.Keyed(ctx, key)
	if err == nil && (s.Key != "" || earlier.State != ledger.Failed && earlier.State != ledger.Cancelled) {
		receipt.ID, receipt.Existing = earlier.Run, true
		return receipt, nil
	} else if err != nil && !errors.Is(err, evidence.ErrNotFound) {
		return Receipt{}, err
	}
	if s.Verify {
		receipt.ID, err = createVerification(ctx, workspace, source, s, spec)
	} else {
		receipt.ID, err = orchestrator.Create(ctx, workspace, orchestrator.Options{Task: s.Task, TaskName: s.TaskName, Base: source.Commit,
			MaxIterations: s.MaxIterations, Budget: s.Budget, ApprovePlan: s.ApprovePlan, Rigorous: s.Rigorous})
	}
	if err != nil {
		return Receipt{}, err
	}
	if mask.Default().String(s.Task) != s.Task {
		receipt.Warning = cmp.Or(s.TaskName, "the task") + " holds a secret, which workers will see masked; write ${NAME} and set the variable on the workers"
	}
	return receipt, tx.Add(ctx, receipt.ID, key, spec)
}

func (s Submission) key(spec ledger.Spec) string {
	if s.Key != "" {
		return "given " + s.Key
	}
	s.TaskName, spec.TaskName = filepath.Base(s.TaskName), ""
	// What an earlier release queued is still the same submission.
	s.Rigorous = false
	encoded, _ := json.Marshal([]any{s, spec})
	return fmt.Sprintf("content %x", sha256.Sum256(encoded))
}

func createVerification(ctx context.Context, workspace *evidence.Workspace, source *Source, s Submission, spec ledger.Spec) (evidence.RunID, error) {
	parsed, err := task.Parse(cmp.Or(s.TaskName, "the task"), s.Task)
	if err != nil {
		return "", err
	}
	base, err := workspace.Resolve(ctx, cmp.Or(spec.BaseCommit, spec.Commit))
	if err != nil {
		return "", err
	}
	policy, err := config.FromTree(ctx, workspace, base)
	if err != nil {
		return "", err
	}
	log, err := workspace.Store.Begin(ctx, evidence.Start{Kind: "verify", Title: cmp.Or(parsed.Title, fmt.Sprintf("%s at %.10s", source.Repo, source.Commit)),
		Task: parsed.Text, Policy: policy.Text, Base: base, Commit: source.Commit}, nil)
	return log.ID(), err
}
