package lab

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/related"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
)

// Related tests run in waves that grow, since most runners cannot be told what to run first.
const (
	firstWave, waveGrowth = 8, 6
	// They get a share of a gate that will run whole after them, and otherwise a fixed time.
	shareOfGate                 = 12
	timeIfUnknown, timeIfNoRest = 8 * time.Second, 30 * time.Second
)

// waves are one gate's related tests.
type waves struct {
	left []related.Candidate
	// sent holds the picks of each wave so far, and took the time of the last.
	sent [][]facts.Pick
	took time.Duration
	// spent leaves out a wave that an old failure cut short.
	spent time.Duration
	// goOn says that a wave has stopped at a failure which did not reject.
	goOn bool
}

func (l *Lab) rankingOf(ctx context.Context, i int) (_ related.Ranking, err error) {
	g := &l.gates[i]
	if g.ranking == nil {
		g.ranking = &related.Ranking{}
		*g.ranking, err = related.Rank(ctx, l.c, g.Spec)
		if strings.Contains(g.Spec.Select, config.SelectTests) {
			g.ranking.Candidates = lists.Filter(g.ranking.Candidates, func(c related.Candidate) bool { return c.Name+c.Definition != "" })
		}
	}
	return *g.ranking, err
}

func (l *Lab) ranRelated(spec config.Gate) bool {
	return slices.ContainsFunc(l.gates, func(g gate) bool { return g.Spec.Name == spec.Name && g.waves != nil && g.waves.took > 0 })
}

func noPart(spec config.Gate) facts.Run { return notStarted(spec, evidence.NotRun, "") }

// runWave answers with a run that was not started when no more related tests are worth their time.
func (l *Lab) runWave(ctx context.Context, known *facts.Facts, trial facts.Trial) (run facts.Run, err error) {
	g := &l.gates[trial.Gate]
	usual := l.usual(ctx, g.Spec)
	fits := l.Deadline.IsZero() || usual < time.Until(l.Deadline)
	if usual > 0 && usual < Quick && fits || l.firstRunName != "" || !l.canNarrow(g.Spec) {
		return noPart(g.Spec), nil
	}
	for i, other := range known.Gates {
		// What it makes would be stale.
		if outcome := other.Now.Result.Outcome; (outcome == evidence.Deferred || outcome == evidence.TimedOut) && l.Prepares(ctx, i) {
			return noPart(g.Spec), nil
		}
	}
	ranking, err := l.rankingOf(ctx, trial.Gate)
	if err != nil {
		return run, err
	} else if g.waves == nil {
		g.waves = &waves{left: ranking.Candidates}
	}
	w := g.waves
	size := w.nextSize(l.allowance(usual, fits), ranking.PerFile(usual))
	// A first wave that holds every test is only the gate, without the right to verify.
	if size == 0 || len(w.sent) == 0 && size >= ranking.Total && ranking.Total > 0 && usual == 0 {
		return noPart(g.Spec), nil
	}
	// So is one that takes nearly as long as the gate, which would have to follow it.
	if fits && !l.OnlyRelated && len(w.sent) == 0 && savesLittle(ranking, usual) {
		return noPart(g.Spec), nil
	}
	picks := lists.Map(w.left[:size], func(c related.Candidate) facts.Pick { return c.Pick })
	run, err = l.runPartNow(ctx, trial, part{tests: picks, stopAtFailure: !w.goOn, of: ranking.Total, halfTime: fits})
	w.sent, w.took = append(w.sent, picks), time.Duration(run.Result.DurationMS)*time.Millisecond
	if run.Result.Outcome == evidence.Failed && !w.goOn && len(run.Report.Broken) == 0 {
		// There is a next wave only if this failure does not reject.
		w.goOn, w.left = true, w.without(size, run.Report)
	} else {
		w.left, w.spent = w.left[size:], w.spent+w.took
	}
	if err == nil && run.Result.Evidence != "" {
		err = errors.Join(related.Learn(ctx, l.c, g.Spec, run.Report, false), l.noteNewPasses(ctx, *g, run.Report))
	}
	return run, err
}

func savesLittle(ranking related.Ranking, usual time.Duration) bool {
	return usual > 0 && ranking.PerFile(usual)+ranking.Candidates[0].Takes > usual/5*2
}

// without drops the definitions among the next few that a run got to.
func (w *waves) without(few int, report facts.Report) []related.Candidate {
	return append(slices.DeleteFunc(slices.Clone(w.left[:few]), func(c related.Candidate) bool {
		return c.Definition+c.Name != "" && slices.ContainsFunc(report.Tests, related.Covers([]facts.Pick{c.Pick}))
	}), w.left[few:]...)
}

// allowance is zero for no limit.
func (l *Lab) allowance(usual time.Duration, fits bool) time.Duration {
	allowed := timeIfNoRest
	switch {
	case l.OnlyRelated:
		return 0
	case usual == 0:
		allowed = timeIfUnknown
	case fits:
		allowed = min(usual/shareOfGate, timeIfNoRest)
	}
	return allowed
}

// nextSize counts the tests of the next wave. Those with no known time are taken to be like the last wave's.
func (w *waves) nextSize(allowance, perFile time.Duration) (size int) {
	most, each := firstWave, time.Duration(0)
	if n := len(w.sent); n > 0 {
		most, each = max(most, waveGrowth*len(w.sent[n-1])), w.took/time.Duration(len(w.sent[n-1]))
	}
	left := cmp.Or(allowance, 24*time.Hour) - w.spent
	if len(w.sent) > 0 && left < allowance/4 {
		return 0
	}
	// A wave of known times grows by time, and may hold any number of quick tests.
	span := min(left, max(waveGrowth*w.took/2, allowance/4, 500*time.Millisecond))
	var takes time.Duration
	unknown, files := 0, map[string]bool{}
	for _, next := range w.left {
		if !files[next.File] {
			takes, files[next.File] = takes+perFile, true
		}
		if takes += cmp.Or(next.Takes, each); next.Takes == 0 {
			unknown++
		}
		limit := span
		if next.Takes == 0 || size == 0 {
			limit = left
		}
		if unknown > most || takes > limit && (size > 0 || len(w.sent) > 0) {
			break
		}
		size++
	}
	return size
}

// runWaveFailures runs a wave's failed tests again, or on the base.
func (l *Lab) runWaveFailures(ctx context.Context, known *facts.Facts, trial facts.Trial) (facts.Run, error) {
	g, wave := l.gates[trial.Gate], known.RunOf(facts.Trial{Gate: trial.Gate, Only: facts.Related, Wave: trial.Wave})
	asked := part{tests: failuresOf(wave.Report), of: g.ranking.Total}
	if _, ok := l.lineOf(g.Spec, asked.tests); len(asked.tests) == 0 || !ok {
		asked.tests = g.waves.sent[trial.Wave-1]
	}
	if trial.Tree == facts.Now {
		// A new test cannot be tried on the base, so it is given the company of its file.
		asked.tests = append(l.filesOfNewTests(wave.Report), asked.tests...)
		return l.runPartNow(ctx, trial, asked)
	} else if l.c.BaseMissing != "" {
		return noPart(g.Spec), nil
	}
	carried, omitted := ignoredFor(known, trial)
	return l.runInCopy(ctx, trial, l.c.Base, carried, omitted, &asked)
}

func (l *Lab) filesOfNewTests(report facts.Report) (files []facts.Pick) {
	for _, edit := range l.c.Diff.Edits {
		file := facts.Pick{File: edit.File}
		if edit.Fate == facts.Added && !slices.Contains(files, file) && slices.ContainsFunc(report.Tests, func(test facts.Test) bool {
			return test.Status == facts.Failed && facts.Names(test.Name, edit.NewName)
		}) {
			files = append(files, file)
		}
	}
	return files
}
