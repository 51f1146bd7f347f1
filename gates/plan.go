package gates

import (
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
)

// A Gate is a command that must pass, as flow.yml declares it.
type Gate = config.Gate

// A Plan is what a judgement would run.
type Plan struct {
	Gates []Gate `json:"gates"`
	// Uncovered says what no gate checks.
	Uncovered []string `json:"uncovered"`

	// dropped names the base's gates that the judged tree no longer has.
	dropped []string
}

// List returns the gates that apply to a request at any door, and runs nothing.
func List(ctx context.Context, workspace *evidence.Workspace, request Request) (Plan, error) {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return Plan{}, err
	}
	return j.plan()
}

func (j *judgement) plan() (Plan, error) {
	plan := Plan{Gates: append([]Gate{}, j.config.Gates...), Uncovered: []string{}}
	for i := range plan.Gates {
		plan.Gates[i].Source = config.FileName
	}
	if j.config.Gates == nil {
		if err := j.detect(&plan); err != nil {
			return Plan{}, err
		}
	}
	for _, gate := range j.task.Gates {
		if slices.ContainsFunc(plan.Gates, func(other Gate) bool { return other.Name == gate.Name }) {
			gate.Name = fmt.Sprintf("task:%s", gate.Name)
		}
		plan.Gates = append(plan.Gates, gate)
	}
	return plan, nil
}

// detect takes the base's gates, so that the work cannot remove one, and adds those that the work brings.
func (j *judgement) detect(plan *Plan) error {
	if _, err := j.base.Files(); err != nil {
		return err
	}
	before := detect.Gates(j.base, j.workspace.Root)
	after := before
	if len(j.changes) > 0 {
		if _, err := j.tree.Files(); err != nil {
			return err
		}
		after = detect.Gates(j.tree, j.workspace.Root)
	}
	plan.Gates, plan.Uncovered = append(plan.Gates, before.Gates...), append(plan.Uncovered, after.Uncovered...)
	for _, gate := range before.Gates {
		if !slices.ContainsFunc(after.Gates, func(other Gate) bool { return other.Run == gate.Run && other.Dir == gate.Dir }) {
			plan.dropped = append(plan.dropped, gate.Name)
		}
	}
	for _, gate := range after.Gates {
		covered := slices.ContainsFunc(before.Gates, func(old Gate) bool {
			return old.Dir == gate.Dir && (old.Run == gate.Run || old.Kind == gate.Kind && old.Source == gate.Source)
		})
		if covered {
			continue
		}
		if slices.ContainsFunc(plan.Gates, func(other Gate) bool { return other.Name == gate.Name }) {
			gate.Name = "new:" + gate.Name
		}
		// A new build comes before the tests that may need it.
		at := slices.IndexFunc(plan.Gates, func(other Gate) bool { return gate.Kind == config.KindBuild && other.Kind != config.KindBuild })
		if at < 0 {
			at = len(plan.Gates)
		}
		plan.Gates = slices.Insert(plan.Gates, at, gate)
	}
	return nil
}
