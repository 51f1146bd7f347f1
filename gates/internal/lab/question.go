package lab

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/related"
	"github.com/flow/flow/internal/lists"
)

const (
	// shareOfComparison is the part of a gate's time that a comparison spends on tests which are only near the change.
	shareOfComparison = 30
	// longestWholeRetry bounds the second try of a gate whose failed tests cannot be run alone.
	longestWholeRetry = 30 * time.Second
)

// retry runs the failed tests again, or else the whole gate if that is cheap.
func (l *Lab) retry(ctx context.Context, known *facts.Facts, trial facts.Trial) (facts.Run, error) {
	g, now := l.gates[trial.Gate], known.Gates[trial.Gate].Now
	failures := failuresOf(now.Report)
	if len(failures) > 0 && namesAll(now.Report) && l.CanPick(trial.Gate, failures) {
		return l.runPartNow(ctx, trial, part{tests: failures, of: len(now.Report.Tests)})
	} else if now.Duration() >= longestWholeRetry {
		return noPart(g.Spec), nil
	}
	trial.Only = ""
	return l.answer(ctx, known, trial)
}

func namesAll(report facts.Report) bool {
	return len(report.Tests) > 0 && !report.Partial && !report.CutShort && len(report.Broken) == 0
}

// inQuestion picks the tests that a comparison is about. It gives nil if that may be any of them.
// earlier is a whole run of the base that cannot be reused, or nil.
func (l *Lab) inQuestion(ctx context.Context, known *facts.Facts, trial facts.Trial, earlier *facts.Run) (*part, error) {
	g, now := l.gates[trial.Gate], known.Gates[trial.Gate].Now
	took, isBase := now.Duration(), trial.Tree == facts.Base
	// A listing and a part take longer than a quick gate.
	if trial.Only == "" || isBase && took < Quick || !l.onlyTestsDiffer(known, trial.Gate) || !l.canNarrow(g.Spec) {
		return nil, nil
	}
	ranking, err := l.rankingOf(ctx, trial.Gate)
	if err != nil {
		return nil, err
	}
	asked := &part{tests: append(l.editedTests(trial.Tree), failuresOf(now.Report)...), of: len(now.Report.Tests)}
	for _, made := range known.Comparisons(trial.Gate) {
		if made.Trial.Wave == 0 && trial.Tree != facts.NewTests {
			asked.tests = append(asked.tests, differences(made.Run.Report, now.Report)...)
		}
	}
	if isBase {
		asked.tests = append(asked.tests, picksOf(now.Report, func(test facts.Test) bool { return test.Status == facts.Skipped })...)
		if !l.addBaseList(asked, g, now.Report, earlier) {
			return nil, nil
		}
	}
	spare, each := took/shareOfComparison, took/time.Duration(len(now.Report.Tests))
	if took < Quick {
		spare = time.Hour
	}
	if trial.Tree != facts.NewTests || took < Quick {
		asked.tests = append(affordable(l.c.Diff.Tests, ranking, now, each, spare), asked.tests...)
	}
	if _, ok := l.lineOf(g.Spec, asked.tests); !ok || took >= Quick && timeOf(asked.tests, now.Report, each) > took/2 {
		return nil, nil
	}
	return asked, nil
}

// onlyTestsDiffer reports whether the checks changed in nothing that other tests share, and nothing needs all of the base's results.
func (l *Lab) onlyTestsDiffer(known *facts.Facts, gate int) bool {
	diff, report := l.c.Diff, known.Gates[gate].Now.Report
	isolated := lists.All(report.Runners, all.Footprint().IsolatesFiles.Has)
	shared := len(diff.Fixtures)+len(diff.Reworked)+len(l.gates[gate].Settings)+len(known.Ignored) > 0 || !isolated && diff.Reach().Beyond
	return namesAll(report) && !shared && len(diff.Shortcuts)+len(diff.SignalsOf(facts.TestAware)) == 0
}

// editedTests picks them as the tree of a mix has them.
func (l *Lab) editedTests(mix facts.Mix) []facts.Pick {
	picks := lists.Map(l.c.Diff.Reach().Files, func(file string) facts.Pick { return facts.Pick{File: file} })
	for _, edit := range l.c.Diff.Edits {
		if edit.Fate == facts.Kept && edit.Name == edit.NewName && edit.File == edit.OldFile {
			continue
		} else if mix == facts.NewTests || mix == facts.Control {
			edit.Name, edit.OldFile = edit.NewName, edit.File
		}
		if edit.Name != "" {
			picks = append(picks, facts.Pick{File: edit.OldFile, Definition: edit.Name})
		}
	}
	return picks
}

// differences picks the tests that failed in another run, or that ran there and do not now.
func differences(other, now facts.Report) []facts.Pick {
	runs := map[[2]string]bool{}
	for _, test := range now.Tests {
		runs[[2]string{test.Suite, test.Name}] = test.Status != facts.Skipped
	}
	return picksOf(other, func(test facts.Test) bool {
		return test.Status != facts.Skipped && (test.Status != facts.Passed || !runs[[2]string{test.Suite, test.Name}])
	})
}

// addBaseList makes sure of the tests that the judged tree has lost, by an earlier run or else by a listing.
func (l *Lab) addBaseList(asked *part, g gate, now facts.Report, earlier *facts.Run) bool {
	if earlier != nil && namesAll(earlier.Report) {
		asked.tests = append(asked.tests, differences(earlier.Report, now)...)
		return true
	}
	has := map[facts.Pick]bool{}
	for _, test := range now.Tests {
		has[facts.Pick{Suite: test.Suite, Name: test.Name}], has[facts.Pick{Suite: test.Suite}], has[facts.Pick{File: test.File}] = true, true, true
	}
	delete(has, facts.Pick{})
	asked.listed = func(listing facts.Run) bool {
		asked.tests = append(asked.tests, picksOf(listing.Report, func(test facts.Test) bool {
			return !has[facts.Pick{Suite: test.Suite, Name: test.Name}] && (test.Name != "" || !has[facts.Pick{File: test.File}])
		})...)
		return listing.Result.ExitCode == 0 && listing.Result.Outcome != evidence.TimedOut && namesAll(listing.Report)
	}
	return l.canRun(g.Spec, &part{list: true})
}

// affordable picks the changed test files, so that their tests keep their company, and then the nearest tests, while time lasts.
func affordable(files []string, ranking related.Ranking, now facts.Run, each, spare time.Duration) (picks []facts.Pick) {
	perFile, begun := ranking.PerFile(now.Duration()), map[string]bool{}
	for _, file := range files {
		pick := []facts.Pick{{File: file}}
		if takes := timeOf(pick, now.Report, each) + perFile; takes <= spare {
			picks, spare = append(picks, pick...), spare-takes
		}
	}
	whole := slices.Clone(picks)
	for _, near := range ranking.Candidates {
		takes := cmp.Or(near.Takes, each)
		if !begun[near.File] {
			takes += perFile
		}
		if takes <= spare && !slices.Contains(whole, facts.Pick{File: near.File}) {
			picks, spare, begun[near.File] = append(picks, near.Pick), spare-takes, true
		}
	}
	return picks
}

// timeOf adds up what some tests took in a run. Each is the mean, for a runner that gives no times.
func timeOf(picks []facts.Pick, report facts.Report, each time.Duration) (sum time.Duration) {
	covers, timed := related.Covers(picks), slices.ContainsFunc(report.Tests, func(test facts.Test) bool { return test.Took > 0 })
	for _, test := range report.Tests {
		if !covers(test) || test.Parent {
			continue
		} else if sum += test.Took; !timed {
			sum += each
		}
	}
	return sum
}
