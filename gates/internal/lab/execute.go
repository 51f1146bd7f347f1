package lab

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
)

func notStarted(gate config.Gate, outcome evidence.Outcome, problem string) facts.Run {
	return facts.NotStarted(gate, outcome, problem)
}

// execute runs a gate unless it is known not to fit in the time that is left. It also returns the tree that the gate left behind.
func (l *Lab) execute(ctx context.Context, gate config.Gate, at place, trial facts.Trial, asked *part) (facts.Run, evidence.TreeID, error) {
	if late := l.tooLate(ctx, gate, asked != nil); late != nil && trial.Wave > 0 {
		return *late, at.Tree, nil
	} else if late != nil {
		return *late, at.Tree, l.announce(ctx, evidence.EventGate, late.Result, trial)
	}
	starting := notStarted(gate, "", "").Result
	if asked == nil {
		starting.DurationMS = l.usual(ctx, gate).Milliseconds()
	}
	if err := l.announce(ctx, evidence.EventGateStart, starting, trial); err != nil {
		return facts.Run{}, "", err
	}
	run, after, err := l.record(ctx, gate, at, asked)
	if err != nil {
		return run, "", err
	} else if asked != nil {
		run.Result.Selected = asked.sizeIn(run.Report)
	}
	return run, after, l.announce(ctx, evidence.EventGate, run.Result, trial)
}

func (l *Lab) record(ctx context.Context, gate config.Gate, place place, asked *part) (facts.Run, evidence.TreeID, error) {
	root := cmp.Or(place.Scratch, l.workspace.Root)
	run := notStarted(gate, evidence.CouldNotRun, "")
	run.Tree, run.Scratch = place.Tree, place.Scratch != ""
	if info, err := os.Stat(filepath.Join(root, gate.Dir)); err != nil || !info.IsDir() {
		run.Problem = fmt.Sprintf("its folder %s does not exist", gate.Dir)
		return run, place.Tree, nil
	}
	gate.Env = expanded(gate.Env)
	invocation, tidy, err := prepare(gate, root, asked)
	defer tidy()
	if err != nil {
		run.Problem = err.Error()
		return run, place.Tree, nil
	} else if invocation == nil {
		run.Result.Outcome = evidence.NoTests
		return run, place.Tree, nil
	}
	release, err := l.useCaches(ctx, place, invocation)
	if err != nil {
		run.Problem = fmt.Sprintf("its caches could not be prepared: %v", err)
		return run, place.Tree, context.Cause(ctx)
	}
	defer release()
	meter := attachMeter(invocation, place, asked != nil)
	defer meter.close()
	timeout := l.timeLeft(cmp.Or(gate.Timeout, config.DefaultTimeout), asked != nil && asked.halfTime)
	env := withFirstOnPath(invocation.FirstOnPath, place.over(slices.Concat(pairs(gate.Env), invocation.Env)))
	record, report, masked, err := l.execAndRead(ctx, invocation, evidence.Command{
		Line: invocation.Line, Dir: gate.Dir, Env: env, Timeout: timeout,
		Run: l.Options.Run, Tree: place.Tree, Scratch: place.Scratch, Sandbox: cmp.Or(place.Sandbox, l.Sandbox),
	})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return run, "", err
	}
	edited, err := l.edits(ctx, gate, record)
	conclude(&run, gate, record, report, edited)
	meter.read(&run, l.c.Tree)
	if asked != nil {
		run.Result.Selected = asked.sizeIn(report)
	}
	if err == nil && (masked || record.Command != invocation.Line) {
		run.Obscured, err = isObscured(ctx, l.workspace.Store, gate, l.scriptsOf(gate), run, false)
	}
	if record.TimedOut && timeout < cmp.Or(gate.Timeout, config.DefaultTimeout) {
		run.Problem = "the hook's budget ran out; `flow verify` runs it in full, or raise hook.budget"
	}
	return run, record.TreeAfter, err
}

// execAndRead parses the output as it arrives, which is the only time that it is whole. masked says that the stored output differs.
func (l *Lab) execAndRead(ctx context.Context, invocation *results.Invocation, command evidence.Command) (
	record evidence.Record, report facts.Report, masked bool, err error,
) {
	output, input := io.Pipe()
	defer output.Close()
	printed, stored, ended := crc32.NewIEEE(), crc32.NewIEEE(), make(chan error, 1)
	go func() {
		defer input.Close()
		buffered := bufio.NewWriterSize(input, 64<<10)
		*plumbing.Of(&command), command.Echo = io.MultiWriter(buffered, printed), stored
		var err error
		record, err = l.workspace.Exec(ctx, command)
		ended <- cmp.Or(err, buffered.Flush())
	}()
	report, err = invocation.Read(output)
	err = cmp.Or(<-ended, err)
	return record, report, printed.Sum32() != stored.Sum32(), err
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
// unmask restores what it can of the command and of each line of its output.
func Reread(ctx context.Context, store *evidence.Store, root string, record evidence.Record, unmask func(string) string) (
	facts.Run, error,
) {
	command := unmask(record.Command)
	gate := config.Gate{Name: command, Kind: config.KindCheck, Run: command, Dir: record.Dir}
	run := notStarted(gate, "", "")
	invocation := all.Ecosystems().Results().Prepare(gate, root)
	invocation.AsTyped()
	run.Tree = record.TreeBefore
	restored := command != record.Command
	invocation.Rewrite = func(line string) string {
		whole := unmask(line)
		restored = restored || whole != line
		return whole
	}
	output, err := store.Open(ctx, record.Output)
	if err != nil {
		return run, err
	}
	defer output.Close()
	report, err := invocation.Read(output)
	if err != nil {
		return run, fmt.Errorf("gate %s: %w", gate.Name, err)
	}
	if conclude(&run, gate, record, report, nil); restored {
		run.Obscured, err = isObscured(ctx, store, gate, "", run, true)
	}
	return run, err
}

func conclude(run *facts.Run, gate config.Gate, record evidence.Record, report facts.Report, edited []string) {
	run.Report = report
	run.Result.Outcome, run.Problem = classify(gate, record, report, edited)
	run.Result.ExitCode, run.Result.Evidence, run.Result.Tests = record.ExitCode, record.ID, report.Counts
	run.Result.DurationMS, run.Ended = record.Ended.Sub(record.Started).Milliseconds(), record.Ended
}
