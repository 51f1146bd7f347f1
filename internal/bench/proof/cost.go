package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/bench/clone"
)

// tested lists the last commits that add code to both the sources and the tests.
func (b *bench) tested(ctx context.Context, most int) (found []string, err error) {
	commits, err := b.history(ctx)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		both := true
		for _, paths := range [][]string{b.Sources, b.Tests} {
			added, err := b.added(ctx, commit, paths)
			if err != nil {
				return nil, err
			}
			both = both && slices.ContainsFunc(added, func(l addedLine) bool { return l.code })
		}
		if both {
			if found = append(found, commit); len(found) == most {
				return found, nil
			}
		}
	}
	return nil, fmt.Errorf("%s has only %d commits that add tests", b.Name, len(found))
}

func cost(ctx context.Context, all []*bench) error {
	heading("Suite", "The gate, off", "Added by coverage", "Least and most", "CPU of all `flow verify`, off", "With coverage", "Changed lines measured")
	for _, b := range all {
		for _, title := range slices.Sorted(maps.Keys(b.Cost)) {
			if b.flow == "" {
				break
			}
			if err := b.timeGate(ctx, title); err != nil {
				return err
			}
		}
	}
	return nil
}

// timeGate times pairs of runs, which take turns to go first. The first pair meets cold caches.
func (b *bench) timeGate(ctx context.Context, title string) error {
	commits, err := b.tested(ctx, 1)
	if err != nil {
		return err
	}
	levels := []string{"off", "report"}
	gate, cpu, measured := map[string][]float64{}, map[string][]float64{}, 0
	for n := range b.samples {
		for _, level := range levels {
			name := fmt.Sprintf("cost-%s-%s-%d", title, level, n)
			// The tests are the same on both sides, which keeps flow's other runs few.
			j, err := b.judge(ctx, name, request{base: "HEAD", gate: b.Cost[title], coverage: level, mutation: "off", fresh: true}, func() error { return b.sourcesUncommitted(ctx, commits[0]) })
			if err != nil {
				return err
			}
			if !j.green() {
				return fmt.Errorf("%s, %s: the gate does not pass: %s", b.Name, name, j.Result.Summary)
			}
			measured = max(measured, j.proof().Changed)
			gate[level] = append(gate[level], float64(j.Result.Gates[0].DurationMS)/1000)
			cpu[level] = append(cpu[level], j.CPU)
		}
		slices.Reverse(levels)
	}
	more := percentMore(gate["report"], gate["off"])
	row(b.Name+", "+title, seconds(clone.Median(gate["off"])), percent(clone.Median(more)), percent(slices.Min(more))+", "+percent(slices.Max(more)),
		seconds(clone.Median(cpu["off"])), seconds(clone.Median(cpu["report"])), measured)
	return nil
}

// sourcesUncommitted makes a commit's tree, on a HEAD that lacks only its change to the sources.
func (b *bench) sourcesUncommitted(ctx context.Context, commit string) error {
	if err := b.checkOut(ctx, commit); err != nil {
		return err
	}
	_, err := b.Must(ctx, `git reset -q HEAD^ -- "$@"
		git -c user.name=proof -c user.email=proof@example.invalid commit -q --no-verify -m "Take the sources back"`, b.Sources...)
	return err
}

// percentMore compares each sample with the one that was taken beside it.
func percentMore(with, without []float64) (more []float64) {
	for i := range with {
		more = append(more, 100*(with[i]/without[i]-1))
	}
	return more
}

func percent(p float64) string { return fmt.Sprintf("%+.0f%%", p) }
func seconds(s float64) string { return fmt.Sprintf("%.1f s", s) }

func (t timing) String() string { return fmt.Sprintf("%.1f s (%.1f s)", t.Clock, t.CPU) }

type rivalRun struct {
	Took    timing
	Mutants int
}

func (b *bench) rival(ctx context.Context, commit string) (r rivalRun, err error) {
	added, err := b.added(ctx, commit, b.Sources)
	if err != nil {
		return r, err
	}
	if err := b.checkOut(ctx, commit); err != nil {
		return r, err
	}
	run, err := b.WithEnv("LINES="+strings.Join(ranges(added), ",")).Must(ctx, b.Rival)
	if err != nil {
		return r, err
	}
	out := strings.TrimSpace(run.Stdout)
	r.Took = timingOf(run)
	r.Mutants, err = strconv.Atoi(out[strings.LastIndex(out, "\n")+1:])
	return r, err
}

// ranges joins consecutive lines as FILE:FROM-TO.
func ranges(added []addedLine) (all []string) {
	from := 0
	for i, l := range added {
		if i+1 == len(added) || added[i+1].place != (place{l.file, l.line + 1}) {
			all = append(all, fmt.Sprintf("%s:%d-%d", l.file, added[from].line, l.line))
			from = i + 1
		}
	}
	return all
}

func mutants(ctx context.Context, all []*bench) error {
	heading("Commit", "flow's mutants", "Survivors", "Time on top (CPU)", "The rival's mutants", "Time (CPU)")
	for _, b := range all {
		if b.Mutants == 0 {
			continue
		}
		commits, err := b.tested(ctx, b.Mutants)
		if err != nil {
			return err
		}
		for _, commit := range commits {
			if err := b.timeMutants(ctx, commit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) timeMutants(ctx context.Context, commit string) error {
	rival := []any{"", ""}
	if b.Rival != "" {
		r, err := once(b, "rival-"+commit, func() (rivalRun, error) { return b.rival(ctx, commit) })
		if err != nil {
			return err
		}
		rival = []any{r.Mutants, r.Took}
	}
	if b.flow == "" {
		return nil
	}
	// The first run only warms the caches.
	var runs []judgement
	for n, level := range []string{"off", "report", "off"} {
		j, err := b.judgeCommit(ctx, fmt.Sprint("mutants-", commit, "-", n), commit, request{gate: b.Gate, coverage: "report", mutation: level, fresh: true})
		if err != nil {
			return err
		}
		runs = append(runs, j)
	}
	with, without, title := runs[1], runs[2], b.Name+" "+commit[:7]
	with.remarks(title)
	row(title, with.proof().Mutants, len(with.proof().Survivors), timing{with.Clock - without.Clock, with.CPU - without.CPU}, rival[0], rival[1])
	return nil
}
