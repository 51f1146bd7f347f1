package related

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
)

const histories = memo.Table[history]("related-history/1")

func historyKey(gate config.Gate) string { return facts.KeyOf(path.Clean(gate.Dir), gate.Run) }

// A history is what one gate's runs have shown. It has a record only for the tests that the tree still has, under a hash.
type history struct {
	Runners []string          `json:"runners,omitempty"`
	Total   int               `json:"total,omitempty"`
	Tests   map[uint64]record `json:"tests,omitempty"`
	// Named are the tests that have no place in the source. One with a secret in its name is left out.
	Named []facts.Pick `json:"named,omitempty"`
	// Turn counts the trees that were run, of which Tree is the last.
	Turn int  `json:"turn"`
	Tree word `json:"tree"`
}

type record struct {
	// Ran means that a report named it, and Absent that the last whole one did not.
	Ran     bool          `json:"r,omitempty"`
	Absent  bool          `json:"a,omitempty"`
	Skipped bool          `json:"s,omitempty"`
	Takes   time.Duration `json:"t,omitempty"`
	// Failed is the turn of its last failure. Streak counts the trees on which it has failed since it passed, the first against Base.
	Failed int  `json:"f,omitempty"`
	Streak int  `json:"n,omitempty"`
	Base   word `json:"b,omitempty"`
	// Old means that it fails whatever the change.
	Old bool `json:"o,omitempty"`
	// Causes are the files and definitions that had changed when it began to fail, the latest first.
	Causes []word `json:"c,omitempty"`
}

const (
	mostNamed  = 5000
	mostCauses = 24
	// longestStreak is how many trees a test may fail on and still go first for that alone.
	longestStreak = 3
	// mostTelling is how many tests may fail at once and still say something of each. More point to the set-up.
	mostTelling = 50
)

func (x *index) masker() *mask.Masker {
	var env []string
	for name, value := range x.gate.Env {
		env = append(env, name+"="+os.ExpandEnv(value))
	}
	return plumbing.Of(x.Workspace.Store).Masker().With(env)
}

// causesOf names the changed files, and the changed definitions in them.
func causesOf(changed []*file, edits []edit) (files, definitions []word) {
	for _, e := range edits {
		for i, u := range e.now {
			if e.changed[i] && !u.is(isTest) {
				definitions = append(definitions, definitionIn(e.path, u))
			}
		}
	}
	return set(lists.Map(changed, func(f *file) word { return wordOf(f.path) })), set(definitions)
}

// An outcome sums up the rows of a report that belong to one test.
type outcome struct {
	failed, passed, skipped bool
	// A parent's time may or may not hold that of its parts.
	parents, parts time.Duration
}

// Learn keeps what a run of the judged tree shows, for later rankings. Whole says that the run was of all of the gate.
func Learn(ctx context.Context, c *work.Case, gate config.Gate, report facts.Report, whole bool) error {
	if len(report.Tests) == 0 && report.Counts == nil {
		return nil
	}
	past, _, err := histories.Get(ctx, c.Workspace.Store, historyKey(gate))
	if err != nil {
		return err
	}
	past.Runners = set(append(past.Runners, report.Runners...))
	x, err := open(ctx, c, gate, past.Runners)
	if err != nil {
		return err
	}
	if tree := wordOf(string(c.Tree.ID)); tree != past.Tree {
		past.Tree, past.Turn = tree, past.Turn+1
	}
	known := x.catalogue(past)
	outcomes := known.outcomes(report)
	ranAll := whole && reachedEnd(report)
	if ranAll {
		past.Total = len(report.Tests)
		if report.Counts != nil {
			past.Total = report.Counts.Passed + report.Counts.Failed + report.Counts.Skipped
		}
	}
	var causes []word
	if changed := x.changedFiles(); slices.ContainsFunc(report.Tests, hasFailed) && len(changed) <= mostCauses/2 {
		files, definitions := causesOf(changed, x.edits(changed))
		causes = append(files, definitions[:min(len(definitions), mostCauses/2)]...)
	}
	failing := len(lists.Filter(slices.Collect(maps.Values(outcomes)), func(o outcome) bool { return o.failed }))
	records, masker := map[uint64]record{}, x.masker()
	past.Named = nil
	for _, t := range known.tests {
		r := past.Tests[t.key()]
		if o, ran := outcomes[t]; ran {
			r.update(o, whole)
			if o.failed {
				r.fail(past.Turn, c, causes, failing > mostTelling)
			}
		} else if ranAll && !report.Partial && len(report.Tests) > 0 {
			r = record{Absent: true}
		}
		if t.File == "" && r.Ran {
			if name := t.Suite + "\n" + t.Name; len(past.Named) == mostNamed || len(name) > 1000 || masker.String(name) != name {
				continue
			}
			past.Named = append(past.Named, t.Pick)
		}
		if r.Ran || r.Absent {
			records[t.key()] = r
		}
	}
	past.Tests = records
	return histories.Put(ctx, c.Workspace.Store, historyKey(gate), past)
}

func hasFailed(t facts.Test) bool { return t.Status == facts.Failed || t.Status == facts.Unfinished }

// reachedEnd is false where a failure comes last, since the gate may be one that stops there.
func reachedEnd(report facts.Report) bool {
	return !report.CutShort && len(report.Broken) == 0 && (len(report.Tests) == 0 || !hasFailed(report.Tests[len(report.Tests)-1]))
}

func (c *catalogue) outcomes(report facts.Report) map[*test]outcome {
	outcomes := map[*test]outcome{}
	for _, ran := range report.Tests {
		if ran.Name == "" {
			continue
		}
		for _, t := range c.find(ran) {
			o := outcomes[t]
			o.failed, o.passed = o.failed || hasFailed(ran), o.passed || ran.Status == facts.Passed
			o.skipped = o.skipped || ran.Status == facts.Skipped
			if ran.Parent {
				o.parents = max(o.parents, ran.Took)
			} else {
				o.parts += ran.Took
			}
			outcomes[t] = o
		}
	}
	return outcomes
}

func (r *record) update(o outcome, whole bool) {
	r.Ran, r.Absent = true, false
	// A test that failed, or ran in part, may have ended early.
	if took := max(o.parents, o.parts); took > r.Takes || took > 0 && whole && !o.failed {
		r.Takes = took
	}
	if o.failed || o.passed || o.skipped {
		r.Skipped = !o.failed && !o.passed
	}
	if !o.failed && (o.passed || o.skipped) {
		if r.Old {
			r.Failed = 0 // No change was to blame.
		}
		r.Streak, r.Base, r.Old = 0, 0, false
	}
}

func (r *record) fail(turn int, c *work.Case, causes []word, withMany bool) {
	base := wordOf(string(c.Base.ID))
	if r.Streak == 0 {
		r.Base = base
		r.Causes = append(slices.Clone(causes), slices.DeleteFunc(r.Causes, func(w word) bool { return slices.Contains(causes, w) })...)
		r.Causes = r.Causes[:min(len(r.Causes), mostCauses)]
	}
	if r.Failed != turn || r.Streak == 0 {
		r.Failed, r.Streak = turn, r.Streak+1
	}
	if r.Old = r.Old || withMany || len(c.Changes) == 0 || base != r.Base; r.Old {
		r.Causes = nil
	}
}
