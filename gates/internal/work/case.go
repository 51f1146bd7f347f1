package work

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/version"
)

// A Case is work with this door's gates, and with how the diff bears on each.
type Case struct {
	*Work
	Gates []Gate
	Diff  *change.Analysis
	// Programs lists the files with changed lines that can run, once.
	Programs func() []change.Program
	// elsewhere are the gates of other doors.
	elsewhere []config.Gate
}

// A Gate is one gate before it has run.
type Gate struct {
	facts.Gate
	// Inputs identifies the command and the judged tree's files that it depends on.
	Inputs string
	// Twins are the gates whose run is this one's too. HasTwin is set on both sides.
	Twins   []int
	HasTwin bool
	// sole is the same for gates that come down to one command.
	sole string
}

// Study lists this door's gates and reads the change.
func (w *Work) Study(ctx context.Context) (*Case, error) {
	plan, err := w.Plan()
	if err != nil {
		return nil, err
	}
	c := &Case{Work: w}
	input := change.Input{Base: w.Base, Tree: w.Tree, Changes: w.Changes, Task: w.Task.Body}
	for _, spec := range plan.Gates {
		if !config.RunsAt(spec.When, w.Input.Door) {
			c.elsewhere = append(c.elsewhere, spec)
			continue
		}
		before, baseErr := ScriptsOf(ctx, w.Workspace, w.Base, spec)
		now, treeErr := ScriptsOf(ctx, w.Workspace, w.Tree, spec)
		gate, err := w.gate(spec)
		if err := cmp.Or(baseErr, treeErr, err); err != nil {
			return nil, err
		}
		gate.Scripts, gate.Dropped = now.Bodies, slices.Contains(plan.dropped, spec.Name)
		gate.sole = now.Sole
		c.Gates = append(c.Gates, gate)
		input.Commands += now.Bodies + "\n"
		input.Gates = append(input.Gates, change.Commands{Dir: spec.Dir, Text: spec.Run + "\n" + before.Bodies,
			Changed: before.Bodies != now.Bodies, Files: before.Files, Programs: before.Programs})
	}
	pairTwins(c.Gates)
	c.Diff = all.Changes().Analyze(input)
	c.Programs = sync.OnceValue(func() []change.Program { return c.Diff.Programs(eco.IsOtherProgram) })
	for i := range c.Gates {
		c.Gates[i].Settings = c.Diff.SettingsFor(input.Gates[i])
	}
	return c, nil
}

func (w *Work) gate(spec config.Gate) (Gate, error) {
	inputs, treeErr := InputsOf(spec, w.Tree)
	onBase, baseErr := InputsOf(spec, w.Base)
	return Gate{Gate: facts.Gate{Spec: spec, Untouched: inputs == onBase}, Inputs: inputs}, cmp.Or(treeErr, baseErr)
}

// InputsOf identifies a gate's command, and the files of a tree that it depends on.
func InputsOf(gate config.Gate, tree *snapshot.Tree) (string, error) {
	inputs, matched, linked := sha256.New(), false, false
	fmt.Fprintf(inputs, "%q %q %q %q\n", gate.Run, gate.Dir, gate.Kind, gate.Report)
	if gate.Coverage != "" {
		fmt.Fprintf(inputs, "%q\n", gate.Coverage)
	}
	if len(gate.Paths) > 0 {
		files, err := tree.Files()
		if err != nil {
			return "", err
		}
		for _, file := range files {
			covered := config.Match(gate.Paths, file.Path)
			matched, linked = matched || covered, linked || covered && file.Mode == "120000"
			// A glob may reach into a submodule.
			if covered || file.Mode == "160000" {
				fmt.Fprintln(inputs, file.Mode, file.ID, file.Path)
			}
		}
	}
	// A mistyped glob must not make one pass last for ever, and a link may lead to any file.
	if !matched || linked {
		fmt.Fprint(inputs, tree.ID)
	}
	return fmt.Sprintf("%x", inputs.Sum(nil)), nil
}

// Scripts are the recipes that a gate runs, the files that it reads as settings, and those that it runs.
type Scripts struct {
	Bodies   string   `json:"bodies,omitempty"`
	Files    []string `json:"files,omitempty"`
	Programs []string `json:"programs,omitempty"`
	// Sole identifies the command that the gate comes down to.
	Sole string `json:"sole,omitempty"`
}

// ScriptsOf remembers its answer, which in a large repository costs more than the rest of a judgement.
func ScriptsOf(ctx context.Context, workspace *evidence.Workspace, tree *snapshot.Tree, spec config.Gate) (Scripts, error) {
	table, key := memo.Table[Scripts]("scripts/3/"+version.String()), facts.KeyOf(string(tree.ID), spec.Dir, spec.Run)
	found, known, err := table.Get(ctx, workspace.Store, key)
	if known || err != nil {
		return found, err
	}
	if _, err := tree.Files(); err != nil {
		return found, err
	}
	detector := all.Ecosystems().Detect()
	found.Bodies, found.Files, found.Programs = detector.Scripts(tree, spec)
	found.Sole = fmt.Sprintf("%x", sha256.Sum256([]byte(cmp.Or(detector.Trace(tree, spec).Sole(spec.Run), spec.Run))))
	if plumbing.Of(workspace.Store).Masker().String(found.Bodies) != found.Bodies {
		return found, nil
	}
	return found, table.Put(ctx, workspace.Store, key, found)
}

// Facts gives all that is known of the case before anything has run.
func (c *Case) Facts(ctx context.Context) facts.Facts {
	f := facts.Facts{Version: facts.FormatVersion, Base: c.Base.ID, Tree: c.Tree.ID, Task: c.Task.Body,
		UnknownAuthor: c.Input.UnknownAuthor, Diff: c.Diff.Diff}
	c.addPolicy(ctx, &f)
	for _, spec := range c.elsewhere {
		f.Notes = append(f.Notes, fmt.Sprintf("%s did not run here: it has `when: [%s]`", spec.Name, strings.Join(spec.When, ", ")))
	}
	f.Notes = append(f.Notes, c.withheldNotes()...)
	f.Notes = append(f.Notes, all.Ecosystems().Gaps(slices.Concat(f.Diff.Source, f.Diff.Tests))...)
	for _, gate := range c.Gates {
		f.Gates = append(f.Gates, gate.Gate)
	}
	return f
}
