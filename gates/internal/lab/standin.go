package lab

import (
	"context"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
)

// newPasses has, for a gate's key, digests of the added tests that passed in the work tree as related tests.
const newPasses = memo.Table[[]string]("gate-new-passes")

func (l *Lab) noteNewPasses(ctx context.Context, g gate, report facts.Report) error {
	added := slices.DeleteFunc(slices.Clone(l.c.Diff.Edits), func(edit facts.TestEdit) bool { return edit.Fate != facts.Added })
	if len(added) == 0 || !l.c.OnDisk {
		return nil
	}
	passes, _, err := newPasses.Get(ctx, l.workspace.Store, g.key.String())
	if err != nil {
		return err
	}
	for _, test := range report.Tests {
		if test.Status == facts.Passed && slices.ContainsFunc(added, func(edit facts.TestEdit) bool { return facts.Names(test.Name, edit.NewName) }) {
			passes = append(passes, facts.KeyOf(test.Suite, test.Name))
		}
	}
	slices.Sort(passes)
	return newPasses.Put(ctx, l.workspace.Store, g.key.String(), slices.Compact(passes))
}

// standIn holds a first run in a copy against what the work tree has shown. If they agree, its pass stands for the
// run that the stop had no time for.
func (l *Lab) standIn(ctx context.Context, g gate, run *facts.Run) error {
	passes, _, err := newPasses.Get(ctx, l.workspace.Store, g.key.String())
	if err != nil {
		return err
	}
	for _, test := range failuresOf(run.Report) {
		if slices.Contains(passes, facts.KeyOf(test.Suite, test.Name)) {
			run.PassedInPlace = append(run.PassedInPlace, test.Name)
		}
	}
	if run.Result.Outcome != evidence.Passed {
		return nil
	}
	earlier, err := l.recall(ctx, g.Spec, g.key)
	if run.FailedInPlace = earlier != nil && earlier.Result.Outcome == evidence.Failed; err != nil || run.FailedInPlace {
		return err
	}
	return l.keepFirst(ctx, g, *run)
}

// noticeEdits gives a gate that edited the copy's files the outcome that it would have in the work tree.
func (l *Lab) noticeEdits(ctx context.Context, g gate, run *facts.Run) error {
	listing, err := git.Command{Dir: l.copy.Dir}.Output(ctx, "ls-files", "-z", "--modified")
	edited := slices.DeleteFunc(strings.Split(string(listing), "\x00"), func(file string) bool {
		return file == "" || work.IsGateOutput(g.Spec, evidence.Change{Path: file})
	})
	if len(edited) > 0 {
		run.Result.Outcome, run.Problem = evidence.ChangedTree, plain.List(edited, 5)
	}
	return err
}

// withoutBuildsInCopy drops the passes of gates whose output is only in a copy, if any other gate has yet to run.
func (l *Lab) withoutBuildsInCopy(passes []facts.TrialRun) []facts.TrialRun {
	if len(passes) == len(l.gates) || !l.c.OnDisk {
		return passes
	}
	return slices.DeleteFunc(passes, func(pass facts.TrialRun) bool {
		g := &l.gates[pass.Trial.Gate]
		if !pass.Run.Scratch || !work.MayPrepare(g.Spec) {
			return false
		}
		g.notReused = "it passed in a copy, and another gate may need what it makes"
		return true
	})
}
