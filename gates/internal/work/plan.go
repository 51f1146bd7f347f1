package work

import (
	"fmt"
	"slices"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
)

// A Plan lists the gates of every door.
type Plan struct {
	Gates []config.Gate
	// Uncovered says what no gate checks.
	Uncovered []string
	// dropped names the base's gates that the judged tree no longer has.
	dropped []string
}

// Plan takes the gates from flow.yml, or else detects them, and adds the task's.
func (w *Work) Plan() (Plan, error) {
	plan := Plan{Gates: append([]config.Gate{}, w.Config.Gates...), Uncovered: []string{}}
	for i := range plan.Gates {
		plan.Gates[i].Source = config.FileName
	}
	if w.Config.Gates == nil {
		if err := w.detect(&plan); err != nil {
			return Plan{}, err
		}
	}
	for _, gate := range w.Task.Gates {
		if slices.ContainsFunc(plan.Gates, func(other config.Gate) bool { return other.Name == gate.Name }) {
			gate.Name = fmt.Sprintf("task:%s", gate.Name)
		}
		plan.Gates = append(plan.Gates, gate)
	}
	return plan, nil
}

// detect takes the base's gates, so that the work cannot remove one, and adds those that the work brings.
func (w *Work) detect(plan *Plan) error {
	if _, err := w.Base.Files(); err != nil {
		return err
	}
	before := all.Ecosystems().Detect().Gates(w.Base, w.Workspace.Root)
	after := before
	if len(w.Changes) > 0 {
		if _, err := w.Tree.Files(); err != nil {
			return err
		}
		after = all.Ecosystems().Detect().Gates(w.Tree, w.Workspace.Root)
	}
	plan.Gates, plan.Uncovered = append(plan.Gates, before.Gates...), append(plan.Uncovered, after.Uncovered...)
	for _, gate := range before.Gates {
		if !slices.ContainsFunc(after.Gates, func(other config.Gate) bool { return other.Run == gate.Run && other.Dir == gate.Dir }) {
			plan.dropped = append(plan.dropped, gate.Name)
		}
	}
	for _, gate := range after.Gates {
		covered := slices.ContainsFunc(before.Gates, func(old config.Gate) bool {
			return old.Dir == gate.Dir && (old.Run == gate.Run || old.Kind == gate.Kind && old.Source == gate.Source)
		})
		if covered {
			continue
		}
		if slices.ContainsFunc(plan.Gates, func(other config.Gate) bool { return other.Name == gate.Name }) {
			gate.Name = "new:" + gate.Name
		}
		// A new build comes before the tests that may need it.
		at := slices.IndexFunc(plan.Gates, func(other config.Gate) bool { return gate.Kind == config.KindBuild && other.Kind != config.KindBuild })
		if at < 0 {
			at = len(plan.Gates)
		}
		plan.Gates = slices.Insert(plan.Gates, at, gate)
	}
	return nil
}
