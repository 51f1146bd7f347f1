// Package proof puts a change's proof into words, the same for every view.
package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/plain"
)

// placeLimit keeps a line short whatever its paths are.
const placeLimit = 60

// Summary is a result's own summary with what the tests showed, as in
// "3 gates passed, 2 new tests; 4 of 14 changed lines never ran (shop.py:9-12)". A rejection has only its reason.
func Summary(result evidence.Result) string {
	switch result.Verdict {
	case evidence.Verified:
		return join("; ", join(", ", result.Summary, tests(result)), exam.Brief(result.Exam), Brief(result.Proof), Criteria(result.Criteria))
	case evidence.Unverified:
		return join("; ", result.Summary, exam.Brief(result.Exam), Brief(result.Proof), Criteria(result.Criteria))
	}
	return result.Summary
}

// Criteria counts them, as in "1 of 3 criteria met, 2 unknown". It is empty if there are none.
func Criteria(criteria []evidence.Criterion) string {
	counts := map[evidence.CriterionStatus]int{}
	for _, criterion := range criteria {
		counts[criterion.Status]++
	}
	text := fmt.Sprintf("%d of %d criteria met", counts[evidence.Met], len(criteria))
	switch len(criteria) {
	case 0:
		return ""
	case 1:
		return "the one criterion is " + string(criteria[0].Status)
	}
	for _, status := range []evidence.CriterionStatus{evidence.Unmet, evidence.Unknown} {
		if counts[status] > 0 {
			text += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	return text
}

func tests(result evidence.Result) string {
	progress := result.Progress
	if progress == nil {
		return ""
	}
	var added, fixed string
	if len(progress.New) > 0 {
		added = plain.Count(len(progress.New), "new test")
	} else if result.Proof != nil {
		// Only a change of code has a proof.
		added = "no test is new"
	}
	if len(progress.Fixed) > 0 {
		fixed = fmt.Sprintf("%d went from red to green", len(progress.Fixed))
		if added == "" {
			fixed = plain.Count(len(progress.Fixed), "test") + " went from red to green"
		}
	}
	return join(", ", added, fixed)
}

// Brief says in a few words which changed lines ran and which mutants survived. It is empty if there is nothing to say.
func Brief(p *evidence.Proof) string {
	if p == nil {
		return ""
	}
	var unmeasured, survived string
	if n := len(p.Unmeasured); n > 0 {
		unmeasured = "not measured: " + first(p.Unmeasured[0].File, n)
	}
	if n := len(p.Survivors); n > 0 {
		survived = fmt.Sprintf("%d of %s survived (%s)", n, plain.Count(p.Mutants, "mutant"), first(Place(p.Survivors[0]), n))
	} else if p.Mutants > 0 {
		survived = plain.Count(p.Mutants, "mutant") + " caught"
	}
	return join("; ", linesRun(p), survived, unmeasured)
}

func linesRun(p *evidence.Proof) string {
	noun := "changed line"
	if len(p.Unmeasured) > 0 {
		// There are more changed lines than these.
		noun = "measured line"
	}
	switch unrun := Unrun(p); {
	case len(unrun) > 0:
		return fmt.Sprintf("%d of %s never ran (%s)", p.Changed-p.Run, plain.Count(p.Changed, noun), first(unrun[0].String(), len(unrun)))
	case p.Changed == 1:
		return "the " + noun + " ran"
	case p.Changed > 1:
		return "all " + plain.Count(p.Changed, noun) + " ran"
	}
	return ""
}

// first names the first of n places. A long path keeps its end, which has the file and the line.
func first(place string, n int) string {
	if place = plain.Line(place, 4096); len(place) > placeLimit {
		place = "…" + strings.ToValidUTF8(place[len(place)-placeLimit:], "")
	}
	if n > 1 {
		return fmt.Sprintf("%s and %d more", place, n-1)
	}
	return place
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// widestGap is how many lines that cannot run, such as comments and braces, may lie inside one range.
const widestGap = 3

// Unrun gives the lines that never ran as a person would name them: neighbours in one function are one range.
func Unrun(p *evidence.Proof) (joined []evidence.Lines) {
	if p == nil {
		return nil
	}
	inOrder := func(a, b evidence.Lines) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) }
	ran := slices.SortedFunc(slices.Values(p.Ran), inOrder)
	ranBetween := func(a, b evidence.Lines) bool {
		at, _ := slices.BinarySearchFunc(ran, a, inOrder)
		return at < len(ran) && inOrder(ran[at], b) < 0
	}
	for _, lines := range slices.SortedFunc(slices.Values(p.Unrun), inOrder) {
		lines.EndLine = max(lines.Line, lines.EndLine)
		if n := len(joined); n > 0 {
			last := &joined[n-1]
			if last.File == lines.File && last.Function == lines.Function && lines.Line-last.EndLine <= widestGap+1 && !ranBetween(*last, lines) {
				last.EndLine = max(last.EndLine, lines.EndLine)
				continue
			}
		}
		joined = append(joined, lines)
	}
	return joined
}

// Named gives lines as "shop.py:9-12, in refund".
func Named(lines evidence.Lines) string {
	return join(", in ", lines.String(), lines.Function)
}

// Place gives a mutant's line as "shop.py:12".
func Place(mutant evidence.Mutant) string { return fmt.Sprintf("%s:%d", mutant.File, mutant.Line) }

// Fault says what a mutant did to its line.
func Fault(mutant evidence.Mutant) string {
	before, after := plain.Line(mutant.Before, 120), plain.Line(mutant.After, 120)
	if after == "" {
		return fmt.Sprintf("`%s` was removed", before)
	}
	return fmt.Sprintf("`%s` became `%s`", before, after)
}

// A Gap is one thing that the tests did not show.
type Gap struct {
	// Kind is one of the constants below.
	Kind, Place, Detail string
}

// The kinds of gap.
const (
	NeverRan    = "never ran"
	Survived    = "survived"
	NotMeasured = "not measured"
)

// Gaps lists up to limit gaps of each kind, and counts those that it leaves out.
func Gaps(p *evidence.Proof, limit int) (gaps []Gap, left int) {
	if p == nil {
		return nil, 0
	}
	count := map[string]int{}
	add := func(kind, place, detail string) {
		if count[kind]++; count[kind] > limit {
			left++
		} else {
			gaps = append(gaps, Gap{kind, plain.Line(place, 300), plain.Line(detail, 300)})
		}
	}
	for _, lines := range Unrun(p) {
		if lines.Function != "" {
			lines.Function = "in function " + lines.Function
		}
		add(NeverRan, lines.String(), lines.Function)
	}
	for _, mutant := range p.Survivors {
		add(Survived, Place(mutant), Fault(mutant))
	}
	for _, file := range p.Unmeasured {
		add(NotMeasured, file.File, file.Reason)
	}
	return gaps, left
}
