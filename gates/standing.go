package gates

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/plumbing"
)

// Acceptance returns who accepted a finding and when, or "" if nobody has.
func Acceptance(ctx context.Context, store *evidence.Store, finding evidence.Finding) string {
	var note string
	if finding.Key != "" {
		_, _ = plumbing.Of(store).Recall(ctx, acceptedScope, finding.Key, &note)
	}
	return note
}

// Setup fingerprints what gates depend on outside the tree: programs, installed packages and variables.
// While it and the tree stay the same, so do their passes.
func Setup(ctx context.Context, workspace *evidence.Workspace, gates []Gate) (string, error) {
	runner, sum := &gaterun.Runner{Workspace: workspace}, sha256.New()
	for _, gate := range gates {
		gate.Paths = nil
		key, err := runner.Key(ctx, gate, snapshot.Open(ctx, workspace, ""))
		if err != nil {
			return "", err
		}
		fmt.Fprintln(sum, key)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
