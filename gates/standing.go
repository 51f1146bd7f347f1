package gates

import (
	"context"
	"fmt"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/judge"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/internal/turns"
)

// Baseline notes, before the work begins, what later judgements against the same base compare with.
// A database that cannot be read is not an error here: its checks will say so.
func Baseline(ctx context.Context, workspace *evidence.Workspace, request Request) error {
	w, err := request.open(ctx, workspace)
	if err != nil {
		return err
	}
	return judge.NoteStart(ctx, w, request.internal())
}

// WriteExam has the context's examiner, if it has one, write the exam for a request's task and Base, which must be a snapshot.
// A judgement of that task then finds it ready, or waits for it.
func WriteExam(ctx context.Context, workspace *evidence.Workspace, request Request) error {
	return judge.WriteExam(ctx, workspace, request.internal())
}

// MoveBaseline carries what [Baseline] noted in the work tree at oldRoot over to this one, which shares its store.
func MoveBaseline(ctx context.Context, workspace *evidence.Workspace, request Request, oldRoot string) error {
	w, err := request.open(ctx, workspace)
	if err != nil {
		return err
	}
	return judge.MoveStart(ctx, w, oldRoot)
}

// Setup fingerprints what gates could read beside the tree: variables, programs, ignored files and paths outside the root.
// While it and the tree stay the same, so do their passes.
func Setup(ctx context.Context, workspace *evidence.Workspace, gates []Gate) (_ string, err error) {
	tree := turns.SnapshotIn(ctx)
	if tree == "" {
		if tree, err = workspace.Snapshot(ctx); err != nil {
			return "", err
		}
	}
	return lab.SetupOf(ctx, workspace, tree, gates)
}

// Accept records that a person has seen findings and accepts them. Later judgements list the same findings
// as waived, until one is gone or has become another failure.
func Accept(ctx context.Context, store *evidence.Store, findings []evidence.Finding, person, reason string) error {
	note := fmt.Sprintf("accepted by %s on %s", person, time.Now().Format(time.DateOnly))
	if reason != "" {
		note += ": " + reason
	}
	return judge.Accept(ctx, store, findings, note)
}

// Acceptance returns who accepted a finding and when, or "" if nobody has.
func Acceptance(ctx context.Context, store *evidence.Store, finding evidence.Finding) string {
	return judge.Acceptance(ctx, store, finding)
}
