package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

func notStarted(gate config.Gate, outcome evidence.Outcome, problem string) facts.Run {
	gate.Run = mask.Default().String(gate.Run)
	return facts.NotStarted(gate, outcome, problem)
}

// execute runs a gate unless it is known not to fit in the time that is left. It also returns the tree that the gate left behind.
func (l *Lab) execute(ctx context.Context, gate config.Gate, at place, trial facts.Trial) (facts.Run, evidence.TreeID, error) {
	if late := l.tooLate(ctx, gate); late != nil {
		return *late, at.Tree, l.announce(ctx, evidence.EventGate, late.Result, trial)
	}
	if err := l.announce(ctx, evidence.EventGateStart, notStarted(gate, "", "").Result, trial); err != nil {
		return facts.Run{}, "", err
	}
	run, after, err := l.record(ctx, gate, at)
	if err != nil {
		return run, "", err
	}
	return run, after, l.announce(ctx, evidence.EventGate, run.Result, trial)
}

func (l *Lab) tooLate(ctx context.Context, gate config.Gate) *facts.Run {
	if l.Deadline.IsZero() {
		return nil
	}
	usual, left := l.LastDuration(ctx, gate), time.Until(l.Deadline)
	if usual < left {
		return nil
	}
	problem := "hook.budget was used up; `flow verify` runs it"
	if left > 0 {
		problem = fmt.Sprintf("it takes about %s, and %s of hook.budget was left; `flow verify` runs it", plain.Duration(usual), plain.Duration(left))
	}
	return new(notStarted(gate, evidence.Deferred, problem))
}

func (l *Lab) record(ctx context.Context, gate config.Gate, place place) (facts.Run, evidence.TreeID, error) {
	root := cmp.Or(place.Scratch, l.workspace.Root)
	run := notStarted(gate, evidence.CouldNotRun, "")
	run.Tree, run.Scratch = place.Tree, place.Scratch != ""
	if info, err := os.Stat(filepath.Join(root, gate.Dir)); err != nil || !info.IsDir() {
		run.Problem = fmt.Sprintf("its folder %s does not exist", gate.Dir)
		return run, place.Tree, nil
	}
	gate.Env = expanded(gate.Env)
	invocation := all.Ecosystems().Results().Prepare(gate, root)
	release, err := l.useCaches(ctx, place, invocation)
	if err != nil {
		run.Problem = fmt.Sprintf("its caches could not be prepared: %v", err)
		return run, place.Tree, context.Cause(ctx)
	}
	defer release()
	timeout := cmp.Or(gate.Timeout, config.DefaultTimeout)
	if !l.Deadline.IsZero() {
		timeout = min(timeout, max(time.Until(l.Deadline), time.Millisecond))
	}
	record, err := l.workspace.Exec(ctx, evidence.Command{
		Line: invocation.Line, Dir: gate.Dir, Env: place.over(slices.Concat(pairs(gate.Env), invocation.Env)), Timeout: timeout,
		Run: l.Options.Run, Tree: place.Tree, Scratch: place.Scratch, Sandbox: cmp.Or(place.Sandbox, l.Sandbox),
	})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return run, "", err
	}
	edited, err := l.edits(ctx, gate, record)
	if err == nil {
		err = read(ctx, &run, l.workspace.Store, gate, invocation, record, edited)
	}
	if record.TimedOut && timeout < cmp.Or(gate.Timeout, config.DefaultTimeout) {
		run.Problem = "the hook's budget ran out; `flow verify` runs it in full, or raise hook.budget"
	}
	return run, record.TreeAfter, err
}

func expanded(env map[string]string) map[string]string {
	env = maps.Clone(env)
	for name, value := range env {
		env[name] = os.ExpandEnv(value)
	}
	return env
}

func pairs(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// Reread parses the record of a command that ran as no gate, such as one of `flow exec`.
func Reread(ctx context.Context, store *evidence.Store, root string, record evidence.Record) (facts.Run, error) {
	gate := config.Gate{Name: record.Command, Kind: config.KindCheck, Run: record.Command, Dir: record.Dir}
	run := notStarted(gate, "", "")
	invocation := all.Ecosystems().Results().Prepare(gate, root)
	invocation.AsTyped()
	run.Tree = record.TreeBefore
	return run, read(ctx, &run, store, gate, invocation, record, nil)
}

func read(ctx context.Context, run *facts.Run, store *evidence.Store, gate config.Gate, invocation *results.Invocation, record evidence.Record, edited []string) error {
	output, err := store.Open(ctx, record.Output)
	if err != nil {
		return err
	}
	defer output.Close()
	if run.Report, err = invocation.Read(output); err != nil {
		return fmt.Errorf("gate %s: %w", gate.Name, err)
	}
	run.Result.Outcome, run.Problem = classify(gate, record, run.Report, edited)
	run.Result.ExitCode, run.Result.Evidence, run.Result.Tests = record.ExitCode, record.ID, run.Report.Counts
	run.Result.DurationMS, run.Ended = record.Ended.Sub(record.Started).Milliseconds(), record.Ended
	return nil
}
