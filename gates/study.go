package gates

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/version"
)

// studyChange lists this door's gates and works out how the diff bears on each.
func (j *judgement) studyChange(ctx context.Context) error {
	plan, err := j.plan()
	if err != nil {
		return err
	}
	input := change.Input{Base: j.base, Tree: j.tree, Changes: j.changes, Task: j.task.Body}
	var commands []change.Commands
	for _, spec := range plan.Gates {
		if len(spec.When) > 0 && !slices.Contains(spec.When, string(j.request.Door)) {
			j.facts.Notes = append(j.facts.Notes, fmt.Sprintf("%s did not run here: it has `when: [%s]`", spec.Name, strings.Join(spec.When, ", ")))
			continue
		}
		onBase, err := j.scriptsOf(ctx, j.base, spec)
		if err != nil {
			return err
		}
		onTree, err := j.scriptsOf(ctx, j.tree, spec)
		if err != nil {
			return err
		}
		before, files, now := onBase.Bodies, slices.Concat(onBase.Files, onBase.Programs), onTree.Bodies
		input.Scripts, input.Commands = append(input.Scripts, files...), input.Commands+now+"\n"
		commands = append(commands, change.Commands{Dir: spec.Dir, Text: spec.Run + "\n" + before, Changed: before != now, Files: files})
		key, err := j.runner.Key(ctx, spec, j.tree)
		if err != nil {
			return err
		}
		untouched, err := j.untouched(ctx, spec, key)
		if err != nil {
			return err
		}
		j.specs, j.keys = append(j.specs, spec), append(j.keys, key)
		j.facts.Gates = append(j.facts.Gates, verdict.Gate{Spec: spec, Scripts: now, Untouched: untouched,
			Dropped: slices.Contains(plan.dropped, spec.Name), Runs: map[verdict.Experiment]*facts.Run{}})
	}
	j.analysis = change.Analyze(input)
	j.facts.Diff = j.analysis.Diff
	for i := range j.facts.Gates {
		j.facts.Gates[i].Settings = j.analysis.SettingsFor(commands[i])
	}
	return nil
}

type scripts struct {
	Bodies   string   `json:"bodies,omitempty"`
	Files    []string `json:"files,omitempty"`
	Programs []string `json:"programs,omitempty"`
}

// scriptsOf remembers its answer, which in a large repository costs more than the rest of a judgement.
func (j *judgement) scriptsOf(ctx context.Context, tree *snapshot.Tree, spec Gate) (found scripts, err error) {
	scope, key := "scripts/"+version.String(), verdict.KeyOf(string(tree.ID), spec.Dir, spec.Run)
	if known, err := plumbing.Of(j.workspace.Store).Recall(ctx, scope, key, &found); known || err != nil {
		return found, err
	}
	if _, err := tree.Files(); err != nil {
		return found, err
	}
	found.Bodies, found.Files, found.Programs = detect.Scripts(tree, spec)
	found.Bodies = mask.Default().String(found.Bodies)
	return found, plumbing.Of(j.workspace.Store).Remember(ctx, scope, key, found)
}

func (j *judgement) untouched(ctx context.Context, spec Gate, key gaterun.Key) (bool, error) {
	if j.base.ID == j.tree.ID || len(spec.Paths) == 0 {
		return j.base.ID == j.tree.ID, nil
	}
	onBase, err := j.runner.Key(ctx, spec, j.base)
	return onBase.SameInputs(key), err
}

// setAsideDependencies takes installed packages that git was not told to ignore out of the change.
func (j *judgement) setAsideDependencies() {
	for _, c := range j.changes {
		if before, _, found := strings.Cut("/"+c.Path, "/node_modules/"); c.Added && found && !slices.Contains(j.installed, strings.TrimPrefix(before+"/node_modules/", "/")) {
			j.installed = append(j.installed, strings.TrimPrefix(before+"/node_modules/", "/"))
		} else if c.Added && path.Base(c.Path) == "pyvenv.cfg" && c.Path != "pyvenv.cfg" {
			j.installed = append(j.installed, path.Dir(c.Path)+"/")
		}
	}
	j.changes = slices.DeleteFunc(j.changes, func(c evidence.Change) bool {
		return c.Added && slices.ContainsFunc(j.installed, func(folder string) bool { return strings.HasPrefix(c.Path, folder) })
	})
}
