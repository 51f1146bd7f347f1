package related

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
)

// The tiers. Within each, tests go by their chance of failing for each second that they take.
const (
	edited = iota
	suspected
	ordinary
	// failing whatever the change, and so sure to stop a run that ends at the first failure.
	failing
)

const (
	// overhead is what even the quickest test costs, and slow what one that looks slow is taken to cost until it has run.
	overhead, slow = 30 * time.Millisecond, 500 * time.Millisecond
	// A test that was not edited is near within these limits.
	mostSteps, leastHeat, mostNear = 4, 0.1, 25
)

type scored struct {
	Candidate
	tier          int
	chance, worth float64
	// best is its unit with the most heat.
	best *node
}

// A scorer holds what the change says of any test.
type scorer struct {
	past               history
	files, definitions []word
	// ranDefinition and ranFile have the tests that were last seen to run those.
	ranDefinition, ranFile map[word]bool
	// siblings are named after a changed file.
	siblings map[*file]bool
	// terms and subjects weigh the words of the change by how few tests have them. Each sums to 1 at most.
	terms, subjects []weighted
	byName          map[*file]map[word][]*node
}

type weighted struct {
	word
	weight float64
}

func newScorer(past history, reached, changed []*file, edits []edit) *scorer {
	s := &scorer{past: past, siblings: map[*file]bool{}, byName: map[*file]map[word][]*node{}}
	s.files, s.definitions = causesOf(changed, edits)
	stems := map[string]bool{}
	for _, f := range changed {
		if f.Role != change.Document {
			stems[subjectOf(f)] = true
		}
	}
	terms, subjects := map[word]float64{}, map[word]float64{}
	for _, e := range edits {
		for term, weight := range e.terms {
			terms[term] = max(terms[term], weight)
		}
		for _, term := range e.subjects {
			subjects[term] = 1
		}
	}
	tests, having := 0, map[word]int{}
	for _, f := range reached {
		s.byName[f], s.siblings[f] = map[word][]*node{}, stems[subjectOf(f)]
		for _, n := range f.units {
			if n.is(isTest) {
				tests, s.byName[f][n.Name] = tests+1, append(s.byName[f][n.Name], n)
				for _, term := range n.Terms {
					if terms[term] > 0 {
						having[term]++
					}
				}
			}
		}
	}
	s.terms, s.subjects = byRarity(terms, having, tests), byRarity(subjects, having, tests)
	return s
}

func byRarity(weights map[word]float64, having map[word]int, tests int) (found []weighted) {
	const most = 60
	for _, term := range slices.Sorted(maps.Keys(weights)) {
		if having[term] > 0 {
			rarity := math.Log(float64(tests+1) / float64(having[term]))
			found = append(found, weighted{term, weights[term] * rarity * rarity})
		}
	}
	slices.SortStableFunc(found, func(a, b weighted) int { return cmp.Compare(b.weight, a.weight) })
	found = found[:min(len(found), most)]
	// The 1 keeps a few common words from counting as a full match.
	total := 1.0
	for _, w := range found {
		total += w.weight
	}
	for i := range found {
		found[i].weight /= total
	}
	return found
}

func share(weights []weighted, terms []word) (sum float64) {
	for _, w := range weights {
		if has(terms, w.word) {
			sum += w.weight
		}
	}
	return sum
}

// subjectOf is the same for cart.py, test_cart.py, cart.spec.ts, CartTest.java and cart/index.js.
func subjectOf(f *file) string {
	parts := segments(strings.ToLower(withoutExtension(f.path)))
	for _, name := range slices.Backward(parts) {
		name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, "test"), "tests"), "test")
		if name = strings.TrimSuffix(strings.Trim(name, "_-"), "s"); !slices.Contains([]string{"", "spec", "index", "init", "mod"}, name) {
			return name
		}
	}
	return f.path
}

// score reports whether the change can affect a test. One with no file can be affected by any change that reaches code.
func (s *scorer) score(t *test, reachesCode bool) (c scored, affected bool) {
	r := s.past.Tests[t.key()]
	c = scored{Candidate: Candidate{Pick: t.Pick, Takes: r.Takes}, tier: ordinary, best: &node{}}
	if r.Ran {
		c.Takes = max(c.Takes, time.Millisecond) // Runners print no time for a quick test.
	}
	affected, c.chance = reachesCode, 0.002
	if t.file != nil {
		affected = t.file.distance > 0
		s.bySource(t, &c)
	}
	if r.Absent && (t.file == nil || t.file.distance != 1) {
		return c, false
	}
	blames := func(causes []word) bool {
		return slices.ContainsFunc(r.Causes, func(w word) bool { return has(causes, w) })
	}
	ran := func(tests map[word]bool) bool {
		return tests[visitorOf(t.Pick)] || tests[visitorOf(facts.Pick{File: t.File})]
	}
	switch {
	case c.tier == edited:
	case r.Old, r.Streak > longestStreak:
		if !c.Near {
			c.tier = failing
		}
	case r.Streak > 0, blames(s.definitions), blames(s.files) && c.best.heat < leastHeat:
		c.tier, affected, c.chance = suspected, true, c.chance+0.1
	case ran(s.ranDefinition):
		c.tier, affected, c.Near, c.chance = suspected, true, true, c.chance+0.1
	case ran(s.ranFile):
		affected, c.chance = true, c.chance+0.2
	case blames(s.files):
		c.chance += 0.5
	case r.Failed > 0:
		c.chance += 0.2 / float64(1+s.past.Turn-r.Failed)
	case r.Skipped:
		c.chance /= 20
	}
	cost := overhead + r.Takes
	if !r.Ran && c.best.is(looksSlow) {
		cost += slow
	}
	c.worth = c.chance / cost.Seconds()
	return c, affected
}

func (s *scorer) bySource(t *test, c *scored) {
	f := t.file
	if f.distance == 0 {
		return
	}
	nodes := s.byName[f][wordOf(t.definition)]
	if t.definition == "" {
		nodes = f.units
	}
	shared := 0.0
	for _, n := range nodes {
		if n.heat > c.best.heat || c.best.file == nil {
			c.best = n
		}
		shared = max(shared, share(s.terms, n.Terms))
	}
	named := share(s.subjects, set(appendTerms(nil, t.definition+" "+t.Name)))
	sibling := 0.0
	if s.siblings[f] {
		sibling = 1
	}
	c.chance = (c.best.heat + 0.02/float64(f.distance) + 0.05*sibling + 0.1*named) * (1 + sibling) * (1 + 3*named) * (1 + 8*shared)
	// The rest of a file may be large, and its definitions have been picked already.
	if isRest := t.File != "" && t.definition == "" && len(f.Tests) > 0; isRest {
		c.chance /= 4
	} else if c.best.edited && (c.best.is(isTest) || f.Role == change.Test) {
		c.tier, c.Near = edited, true
	} else {
		c.Near = f.sure && !c.best.vague && c.best.steps <= mostSteps && c.best.heat >= leastHeat
	}
}

func order(tests []scored) []Candidate {
	slices.SortStableFunc(tests, func(a, b scored) int { return cmp.Compare(b.chance, a.chance) })
	near := 0
	for i := range tests {
		if t := &tests[i]; t.Near && t.tier != edited {
			near++
			t.Near = near <= mostNear
		}
	}
	byWorth := func(a, b scored) int { return cmp.Or(a.tier-b.tier, cmp.Compare(b.worth, a.worth)) }
	slices.SortStableFunc(tests, byWorth)
	// Each test that passes makes it less likely that the next one on the same path fails.
	taken := map[*node]int{}
	for i, t := range tests {
		if t.best.via != nil {
			tests[i].worth /= 1 + 0.1*float64(taken[t.best.via])
			taken[t.best.via]++
		}
	}
	slices.SortStableFunc(tests, byWorth)
	candidates := make([]Candidate, len(tests))
	for i, t := range tests {
		candidates[i] = t.Candidate
	}
	return candidates
}
