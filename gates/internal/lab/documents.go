package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/version"
)

const (
	// lastTrees has the last few trees that a gate ran on in one work tree, newest first.
	lastTrees = memo.Table[[]ranOn]("gate-trees/1")
	// documentLeads has what work.LeadTo gave.
	documentLeads = memo.Table[string]("document-leads/1")
	mostTrees     = 3
)

type ranOn struct {
	Tree   evidence.TreeID `json:"tree"`
	Inputs string          `json:"inputs"`
}

func (l *Lab) treesKey(gate config.Gate) string {
	return facts.KeyOf(l.workspace.Root, gate.Run, gate.Dir, gate.Kind, gate.Report, fmt.Sprintf("%q", gate.Paths))
}

func (l *Lab) noteTree(ctx context.Context, g gate) error {
	trees, _, err := lastTrees.Get(ctx, l.workspace.Store, l.treesKey(g.Spec))
	if err != nil {
		return err
	}
	trees = slices.Insert(slices.DeleteFunc(trees, func(t ranOn) bool { return t.Inputs == g.Inputs }), 0, ranOn{l.c.Tree.ID, g.Inputs})
	return lastTrees.Put(ctx, l.workspace.Store, l.treesKey(g.Spec), trees[:min(len(trees), mostTrees)])
}

// passBeforeDocuments finds a pass on a tree that differs only in documents which the gate cannot read.
// Where it could read them, that becomes the gate's reason.
func (l *Lab) passBeforeDocuments(ctx context.Context, g *gate) (*keptRun, error) {
	store := l.workspace.Store
	own, found, err := keptRuns.Get(ctx, store, g.key.String())
	if err != nil || l.Fresh || g.fingerprint.Doubt != "" || found && own.Result.Outcome != evidence.Passed {
		return nil, err
	}
	trees, _, err := lastTrees.Get(ctx, store, l.treesKey(g.Spec))
	for _, from := range trees {
		changes, k := l.documentsSince(ctx, from.Tree), key{from.Inputs, g.key.setup}
		if len(changes) == 0 {
			continue
		}
		earlier, err := l.recall(ctx, g.Spec, k)
		if earlier == nil {
			return nil, err
		}
		names := plain.List(lists.Map(changes, func(c evidence.Change) string { return c.Path }), 3)
		if why := l.leadTo(ctx, g.Spec, k, changes, earlier.Result.DurationMS); why != "" {
			g.notReused = fmt.Sprintf("%s changed, and %s", names, why)
			continue
		}
		// The newest run on what the gate reads decides, so a failure hides the passes before it.
		rewritten := l.survey.WrittenSince(earlier.Ended) && l.survey.WrittenFor() != from.Tree
		if earlier.Result.Outcome != evidence.Passed || earlier.Own != g.fingerprint.Own.Sum() || rewritten {
			return nil, nil
		}
		// A later turn finds it as the run of its base.
		kept, _, err := keptRuns.Get(ctx, store, k.String())
		if err == nil && !found {
			err = keptRuns.Put(ctx, store, g.key.String(), kept)
		}
		g.notReused, earlier.Result.Reuse = "", "reused: only documents that it does not read have changed: "+names
		return earlier, err
	}
	return nil, cmp.Or(err, context.Cause(ctx))
}

// documentsSince lists how the judged tree differs from another, if that is in documents alone.
func (l *Lab) documentsSince(ctx context.Context, tree evidence.TreeID) []evidence.Change {
	changes := l.c.Changes
	if tree != l.c.Base.ID || len(l.c.Installed) > 0 {
		changes, _ = l.workspace.Changes(ctx, tree, l.c.Tree.ID) // An old tree may have been collected.
	}
	if !lists.All(changes, func(c evidence.Change) bool { return work.IsDocument(c.Path) }) {
		return nil
	}
	return changes
}

// leadTo gives up once the search has taken as long as the run that it could save.
func (l *Lab) leadTo(ctx context.Context, spec config.Gate, pass key, changes []evidence.Change, tookMS int64) string {
	const unknown = "flow could not tell what reads documents"
	files, err := l.c.Tree.Files()
	if err != nil {
		return unknown
	}
	for _, file := range files {
		if file.Mode != "100644" && slices.ContainsFunc(changes, func(c evidence.Change) bool { return c.Path == file.Path }) {
			return file.Path + " is not a plain file"
		}
	}
	gates := []config.Gate{spec}
	for _, other := range l.gates {
		// What another gate makes of a document, this one may read.
		if work.MayPrepare(other.Spec) && other.Spec.Name != spec.Name && l.survey.WrittenFor() != "" {
			gates = append(gates, other.Spec)
		}
	}
	limited, cancel := context.WithTimeout(ctx, max(time.Duration(tookMS)*time.Millisecond, 5*time.Second))
	defer cancel()
	for _, gate := range gates {
		k := facts.KeyOf(version.String(), pass.String(), l.treesKey(gate), fmt.Sprint(changes))
		why, known, err := documentLeads.Get(ctx, l.workspace.Store, k)
		if !known || err != nil {
			if why, err = l.c.LeadTo(limited, gate, changes); err != nil {
				return unknown
			}
			_ = documentLeads.Put(ctx, l.workspace.Store, k, why) // Without it, the tree is only read again.
		}
		if why != "" && gate.Name != spec.Name {
			return "another gate may make files of that"
		} else if why != "" {
			return why
		}
	}
	return ""
}
