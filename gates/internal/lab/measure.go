package lab

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/shell"
)

// upset has the base on which a gate last failed only while it was measured.
const upset = memo.Table[evidence.TreeID]("gate-upset-by-measuring")

const probePrefix = "flow-probe-"

// A meter is what one run is measured with.
type meter struct {
	inv    *results.Invocation
	spots  coverage.Spots
	probes []coverage.Probe
	folder string
}

// attachMeter changes an invocation. A gate that names a coverage file is left as it is, when it runs whole.
func attachMeter(inv *results.Invocation, at place, isPart bool) *meter {
	m := &meter{inv: inv, spots: at.Spots}
	if len(at.Spots) == 0 {
		return m
	} else if !isPart {
		inv.ExpectCoverage(all.Ecosystems().Results())
	}
	// A check that is not known to run tests may do things that must not be done twice.
	mayRepeat := inv.Gate.Kind == config.KindTest || len(inv.Reaches(func(c shell.Command) bool { return c.Does.Any(shell.Test) })) > 0
	if inv.Gate.Coverage == "" && mayRepeat || isPart {
		// What a command in a copy writes outside its slot is refused or set aside.
		parent := ""
		if at.Caches != "" {
			parent = filepath.Dir(at.Caches)
		}
		m.folder, _ = os.MkdirTemp(parent, probePrefix)
	}
	if m.folder != "" {
		m.probes = all.Ecosystems().Measure(inv, m.folder, at.Spots)
	}
	return m
}

func (m *meter) close() {
	if m.folder != "" {
		_ = os.RemoveAll(m.folder)
	}
}

// read prefers what flow has seen to the project's own coverage files, which may leave out a subprocess.
func (m *meter) read(run *facts.Run, tree *snapshot.Tree) {
	if len(m.spots) == 0 {
		return
	}
	// What fails at once may have failed on loading a probe.
	run.Probed = len(m.probes) > 0 && run.Duration() < Quick
	run.Coverage = m.inv.ReadCoverage(m.spots, tree.Paths)
	for _, probe := range m.probes {
		found, visits := probe.Read()
		run.Probed, run.Visits = run.Probed || found != nil, append(run.Visits, visits...)
		for file, seen := range found {
			if _, listed := run.Coverage[file]; !listed || seen.Doubt == "" {
				run.Coverage[file] = seen
			}
		}
	}
	for file, its := range run.Coverage {
		its.Of = facts.KeyOf(tree.Text(file))
		run.Coverage[file] = its
	}
}

// withFirstOnPath puts folders before the PATH that a command would get.
func withFirstOnPath(folders, env []string) []string {
	if len(folders) == 0 {
		return env
	}
	path := os.Getenv("PATH")
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			path = value
		}
	}
	return append(env, "PATH="+strings.Join(append(folders, path), string(filepath.ListSeparator)))
}

// spotsFor gives the statements that a gate's first run is asked about.
func (l *Lab) spotsFor(ctx context.Context, spec config.Gate) coverage.Spots {
	runsTests := spec.Kind == config.KindTest || spec.Kind == config.KindCheck
	if !runsTests || spec.Holdout || l.c.Config.Proof.Coverage == config.ProofOff || l.firstRunName != "" {
		return nil
	} else if spec.Coverage != "" {
		return l.c.Spots()
	}
	// Measuring must not be what makes it run out of time.
	if l.usual(ctx, spec) > cmp.Or(spec.Timeout, config.DefaultTimeout)/10*8 {
		return nil
	} else if base, _, _ := upset.Get(ctx, l.workspace.Store, historyKey(spec)); base == l.c.Base.ID {
		return nil
	}
	return l.c.Spots()
}

// A starter runs a gate, or a part of it, on the judged tree.
type starter func(trial facts.Trial, spots coverage.Spots, asked *part) (facts.Run, error)

// runMeasured makes a first run. If that fails only because it is measured, the gate runs again without.
func (l *Lab) runMeasured(ctx context.Context, trial facts.Trial, start starter) (facts.Run, error) {
	g := &l.gates[trial.Gate]
	spots := l.spotsFor(ctx, g.Spec)
	first, err := start(trial, spots, nil)
	switch outcome := first.Result.Outcome; {
	case err != nil || !first.Probed:
		return first, err
	case outcome == evidence.TimedOut && first.Duration() >= cmp.Or(g.Spec.Timeout, config.DefaultTimeout):
		return l.runUnmeasured(ctx, trial, start)
	case outcome != evidence.Failed && outcome != evidence.CouldNotRun:
		return first, nil
	}
	var asked *part
	if failures := failuresOf(first.Report); len(failures) > 0 && namesAll(first.Report) && l.CanPick(trial.Gate, failures) {
		asked = &part{tests: failures, of: len(first.Report.Tests)}
	}
	plain, err := start(facts.Trial{Gate: trial.Gate, Try: 1}, nil, asked)
	if g.retried = &plain; err != nil || !isWorse(first, plain) {
		return withTextsOf(plain, first), err
	}
	// Twice, since a flaky test may fail every other time.
	for try := 2; try <= 3; try++ {
		if again, err := start(facts.Trial{Gate: trial.Gate, Try: try}, spots, asked); err != nil || !isWorse(again, plain) {
			return first, err
		}
	}
	return l.runUnmeasured(ctx, trial, start)
}

func (l *Lab) runUnmeasured(ctx context.Context, trial facts.Trial, start starter) (facts.Run, error) {
	g := &l.gates[trial.Gate]
	g.retried, g.notReused = nil, "it did not pass while flow measured which lines ran"
	if err := upset.Put(ctx, l.workspace.Store, historyKey(g.Spec), l.c.Base.ID); err != nil {
		return facts.Run{}, err
	}
	return start(trial, nil, nil)
}

// withTextsOf takes the texts of failures from a run that was not measured. A probe may show in a stack, and the base's has none.
func withTextsOf(plain, measured facts.Run) facts.Run {
	texts := map[[2]string]string{}
	for _, test := range plain.Report.Tests {
		texts[[2]string{test.Suite, test.Name}] = test.Message
	}
	for i, test := range measured.Report.Tests {
		if text := texts[[2]string{test.Suite, test.Name}]; text != "" && strings.Contains(test.Message, probePrefix) {
			measured.Report.Tests[i].Message = text
		}
	}
	if len(plain.Report.Broken) == len(measured.Report.Broken) && plain.Result.Selected == nil {
		measured.Report.Broken = plain.Report.Broken
	}
	return measured
}

func isWorse(measured, plain facts.Run) bool {
	answered := []evidence.Outcome{evidence.Passed, evidence.Failed, evidence.CouldNotRun}
	switch {
	case !slices.Contains(answered[1:], measured.Result.Outcome) || !slices.Contains(answered[:2], plain.Result.Outcome):
		return false
	case plain.Result.Outcome == evidence.Passed:
		return true
	}
	return len(measured.Report.Broken) > len(plain.Report.Broken) ||
		namesAll(plain.Report) && len(failuresOf(measured.Report)) > len(failuresOf(plain.Report))
}

// timeLeft is what a command may take of its limit.
func (l *Lab) timeLeft(limit time.Duration, half bool) time.Duration {
	if l.Deadline.IsZero() {
		return limit
	}
	left := time.Until(l.Deadline)
	if half {
		left /= 2
	}
	return min(limit, max(left, time.Millisecond))
}
