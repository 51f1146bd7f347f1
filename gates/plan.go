package gates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
)

// A Gate is a command that must pass, as flow.yml declares it.
type Gate = config.Gate

// A Plan is what a judgement would run.
type Plan struct {
	Gates []Gate `json:"gates"`
	// Uncovered says what no gate checks.
	Uncovered []string `json:"uncovered"`
}

// List returns the gates that a request would run, and runs nothing.
func List(ctx context.Context, workspace *evidence.Workspace, request Request) (Plan, error) {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return Plan{}, err
	}
	return j.plan()
}

func (j *judgement) findTrees(ctx context.Context) error {
	tree, err := j.workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	j.onDisk = true
	if j.request.Tree != "" {
		onDisk := tree
		if tree, err = j.workspace.Resolve(ctx, j.request.Tree); err != nil {
			return err
		}
		j.onDisk = tree == onDisk
	}
	base, err := j.workspace.Resolve(ctx, cmp.Or(j.request.Base, "HEAD"))
	if errors.Is(err, evidence.ErrUnknownRevision) {
		return fmt.Errorf("the base %w; check its spelling, or fetch it", err)
	} else if err != nil {
		return err
	}
	j.base, j.tree = snapshot.Open(ctx, j.workspace, base), snapshot.Open(ctx, j.workspace, tree)
	j.changes, err = j.workspace.Changes(ctx, base, tree)
	return err
}

func (j *judgement) loadConfig(ctx context.Context) (err error) {
	switch {
	case j.request.ConfigFile != "":
		j.config, err = config.Load(j.request.ConfigFile)
	case j.request.Base == "" && j.onDisk:
		if j.config, err = config.Load(filepath.Join(j.workspace.Root, config.FileName)); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	default:
		j.config, err = config.FromTree(ctx, j.workspace, j.base.ID)
	}
	return err
}

func (j *judgement) plan() (Plan, error) {
	plan := Plan{Gates: slices.Clone(j.config.Gates), Uncovered: []string{}}
	for i := range plan.Gates {
		plan.Gates[i].Source = config.FileName
	}
	if j.config.Gates == nil {
		if _, err := j.base.Files(); err != nil {
			return Plan{}, err
		}
		found := detect.Gates(j.base, j.workspace.Root)
		if len(found.Gates) == 0 {
			found = detect.Gates(j.tree, j.workspace.Root)
		}
		plan.Gates, plan.Uncovered = found.Gates, append(plan.Uncovered, found.Uncovered...)
	}
	plan.Gates = append(plan.Gates, j.task.Gates...)
	return plan, nil
}
