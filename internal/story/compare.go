package story

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

// A Comparison says what changed between two verdicts. It is what `flow compare --json` prints.
type Comparison struct {
	Schema int  `json:"schema"`
	A      Side `json:"a"`
	B      Side `json:"b"`
	// Fixed was wrong in A and is right in B. Introduced is wrong in B and was not in A.
	Fixed      []Difference `json:"fixed"`
	Introduced []Difference `json:"introduced"`
	// Unchanged is wrong in both, or is a gate or a state check that passes in both.
	Unchanged []Difference `json:"unchanged"`
	// Unchecked has a result in A and none in B. A failing test that was deleted is not fixed.
	Unchecked []Difference `json:"unchecked"`
	// Added are the gates, state checks and tests that pass in B and had no result in A.
	Added []Difference `json:"added"`
}

// A Side is one of the two runs.
type Side struct {
	ID      evidence.RunID   `json:"id"`
	Verdict evidence.Verdict `json:"verdict"`
	Tree    evidence.TreeID  `json:"tree"`
}

// A Difference is one thing's state in A and in B.
type Difference struct {
	// Kind is "gate", "test", "diagnostic", "state" or "finding".
	Kind string `json:"kind"`
	Gate string `json:"gate,omitempty"`
	Name string `json:"name"`
	// Before and After are outcomes. A finding or a diagnostic is "found" or "absent".
	Before string `json:"before"`
	After  string `json:"after"`
}

const (
	passed = string(evidence.Passed)
	failed = string(evidence.Failed)
	found  = "found"
	absent = "absent"
)

// Compare takes two runs that have their verdicts.
func Compare(ctx context.Context, records evidence.Records, a, b Story) (Comparison, error) {
	c := Comparison{Schema: 1, A: Side{a.ID, a.Verdict, a.Tree}, B: Side{b.ID, b.Verdict, b.Tree},
		Fixed: []Difference{}, Introduced: []Difference{}, Unchanged: []Difference{}, Unchecked: []Difference{}, Added: []Difference{}}
	var details [2]map[string]gates.Detail
	var outcomes, states [2]map[string]string
	for i, s := range []Story{a, b} {
		if !s.Decided {
			return c, fmt.Errorf("%s %s has no verdict to compare (its status is %s); `flow runs` shows which have one", s.Kind, s.ID, s.Status)
		}
		var err error
		if details[i], err = gates.Details(ctx, records, s.Result); err != nil {
			return c, err
		}
		outcomes[i], states[i] = map[string]string{}, map[string]string{}
		for _, gate := range s.Gates {
			outcomes[i][gate.Name] = string(gate.Outcome)
		}
		for _, check := range s.State {
			states[i][check.Name] = string(check.Outcome)
		}
	}
	for _, name := range keys(outcomes[0], outcomes[1]) {
		c.sort(Difference{"gate", "", name, cmp.Or(outcomes[0][name], absent), cmp.Or(outcomes[1][name], absent)})
		c.compareDetails(name, details[0][name], details[1][name], outcomes[1][name])
	}
	for _, name := range keys(states[0], states[1]) {
		c.sort(Difference{"state", "", name, cmp.Or(states[0][name], absent), cmp.Or(states[1][name], absent)})
	}
	c.compareFindings(a.Result, b.Result)
	return c, nil
}

func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *Comparison) compareDetails(gate string, a, b gates.Detail, outcome string) {
	for _, name := range keys(a.Tests, b.Tests) {
		before, after := cmp.Or(a.Tests[name], absent), cmp.Or(b.Tests[name], absent)
		// When a whole suite did not run, the gate says so once, and each of its passing tests need not.
		suiteMissing := before == passed && len(b.Tests) == 0 || after == passed && len(a.Tests) == 0
		if (before != after || before == failed) && !suiteMissing {
			c.sort(Difference{"test", gate, name, before, after})
		}
	}
	for _, name := range keys(a.Diagnostics, b.Diagnostics) {
		d := Difference{"diagnostic", gate, name, times(a.Diagnostics[name]), times(b.Diagnostics[name])}
		switch change := b.Diagnostics[name] - a.Diagnostics[name]; {
		case change > 0:
			c.Introduced = append(c.Introduced, d)
		case change == 0:
			c.Unchanged = append(c.Unchanged, d)
		case outcome == passed || outcome == failed && len(b.Diagnostics)+len(b.Tests) > 0:
			c.Fixed = append(c.Fixed, d)
		default:
			c.Unchecked = append(c.Unchecked, d)
		}
	}
}

func times(n int) string {
	if n > 1 {
		return fmt.Sprintf("%s %d times", found, n)
	}
	return []string{absent, found}[n]
}

// sort adds something that has an outcome to its list. Only a pass fixes a failure.
func (c *Comparison) sort(d Difference) {
	unjudged := func(outcome string) bool {
		return outcome == absent || outcome == "skipped" || outcome == string(evidence.NotRun) || outcome == string(evidence.Deferred)
	}
	list := &c.Introduced
	switch {
	case unjudged(d.Before) && unjudged(d.After):
		return
	case d.Before == d.After:
		list = &c.Unchanged
	case unjudged(d.After) || d.Before == failed && d.After != passed:
		list = &c.Unchecked
	case d.After == passed && unjudged(d.Before):
		list = &c.Added
	case d.After == passed:
		list = &c.Fixed
	}
	*list = append(*list, d)
}

// compareFindings leaves out the findings that only repeat an outcome.
func (c *Comparison) compareFindings(a, b evidence.Result) {
	index := func(findings []evidence.Finding) map[string]evidence.Finding {
		byKey := map[string]evidence.Finding{}
		for _, f := range findings {
			if !finding.RepeatsOutcome(f) {
				byKey[cmp.Or(f.Key, f.Code+f.Message)] = f
			}
		}
		return byKey
	}
	before, after, waived := index(a.Findings), index(b.Findings), index(b.Waived)
	all := keys(before, after)
	name := func(key string) string {
		f := cmp.Or(after[key], before[key])
		return f.Code + ": " + f.Message
	}
	slices.SortFunc(all, func(x, y string) int { return cmp.Compare(name(x), name(y)) })
	for _, key := range all {
		switch d := (Difference{Kind: "finding", Name: name(key), Before: found, After: found}); {
		case before[key].Code == "":
			d.Before = absent
			c.Introduced = append(c.Introduced, d)
		case after[key].Code != "":
			c.Unchanged = append(c.Unchanged, d)
		case waived[key].Code != "":
			d.After = "waived"
			c.Unchanged = append(c.Unchanged, d)
		case a.Base != b.Base && before[key].File != "":
			// It was found in A's diff, and may since have become part of the base.
			d.After = "another base"
			c.Unchecked = append(c.Unchecked, d)
		default:
			d.After = absent
			c.Fixed = append(c.Fixed, d)
		}
	}
}

// A Group is one of a comparison's lists, under its title.
type Group struct {
	Title string
	Items []Difference
}

// Groups lists the three that are always shown, and the others if they have anything.
func (c Comparison) Groups() []Group {
	always := []Group{{"Fixed", c.Fixed}, {"Introduced", c.Introduced}, {"Unchanged", c.Unchanged}}
	others := []Group{{"No longer checked", c.Unchecked}, {"Added", c.Added}}
	return append(always, slices.DeleteFunc(others, func(group Group) bool { return len(group.Items) == 0 })...)
}

// Change is the two states, or the one that they share.
func (d Difference) Change() string {
	if d.Before == d.After {
		return Words(d.After)
	}
	return Words(d.Before) + " → " + Words(d.After)
}

// Markdown is the comparison as a comment on a pull request.
func (c Comparison) Markdown() string {
	p := &page{}
	p.add("## flow: %s (%s) → %s (%s)", text(string(c.A.Verdict), 20), code(string(c.A.ID), 20), text(string(c.B.Verdict), 20), code(string(c.B.ID), 20))
	for _, group := range c.Groups() {
		p.add("**%s: %d**", group.Title, len(group.Items))
		p.table([]string{"Kind", "Gate", "Name", "Change"}, lists.Map(group.Items, func(d Difference) []string {
			return []string{d.Kind, text(d.Gate, 60), text(d.Name, 200), text(d.Change(), 60)}
		}))
	}
	return p.String()
}
