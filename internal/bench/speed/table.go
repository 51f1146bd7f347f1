package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/internal/bench/clone"
)

func (all results) median() float64 {
	var seconds []float64
	for _, r := range all {
		seconds = append(seconds, r.Seconds)
	}
	return clone.Median(seconds)
}

// table gives a Markdown row for each step that has results.
func (all results) table(p project) string {
	var out strings.Builder
	fmt.Fprintf(&out, "| | %s |\n|---|---|\n", p.Name)
	suite := all.of(suiteStep).median()
	regressions, flaky := all.withoutFlaky()
	row := func(title string, rows results, cell func(results) string) {
		if len(rows) > 0 {
			fmt.Fprintf(&out, "| %s | %s |\n", title, cell(rows))
		}
	}
	toBlock := func(rows results) string { return rows.timeToBlock(suite) }
	honest := func(rows results) string {
		return fmt.Sprintf("%s; %s", share(rows.median(), suite), rows.tally(func(r result) string { return r.Verdict }))
	}
	row("The bare suite", all.of(suiteStep), func(results) string { return fmt.Sprintf("%.1f s", suite) })
	row("Time to a block, median, with history", regressions.of(warmStep), toBlock)
	row("Time to a block, median, with no history", regressions.of(coldStep), toBlock)
	row("Time to a failure, median, of "+p.Rival.Name, regressions.of(rivalStep), toBlock)
	row("Regressions that the selection misses, with history", regressions.of(warmStep), all.misses)
	row("Regressions that the selection misses, with no history", regressions.of(coldStep), all.misses)
	row("A fix with a new test", all.of(fixStep), honest)
	row("The first `flow verify`", all.of(firstStep), honest)
	row("Regressions left out, since the suite passed on a second try", flaky, func(rows results) string { return fmt.Sprint(len(rows)) })
	return out.String()
}

// withoutFlaky leaves out the regressions on which the bare suite passed after all, and gives those passes too.
func (all results) withoutFlaky() (rest, passes results) {
	passes = slices.DeleteFunc(all.of(recheckStep), func(r result) bool { return r.Ending != notFound })
	rest = slices.DeleteFunc(slices.Clone(all), func(r result) bool {
		_, passed := passes.find(recheckStep, r.N)
		return passed
	})
	return rest, passes
}

func share(seconds, suite float64) string {
	if math.IsInf(seconds, 1) {
		return "the suite or more"
	}
	return fmt.Sprintf("%.2f (%.1f s)", seconds/suite, seconds)
}

// timeToBlock counts a run that found nothing as endless, however soon it gave up.
func (all results) timeToBlock(suite float64) string {
	times := slices.Clone(all)
	for i, r := range times {
		if !r.Ending.found() {
			times[i].Seconds = math.Inf(1)
		}
	}
	return fmt.Sprintf("%s; %s", share(times.median(), suite), all.tally(func(r result) string { return string(r.Ending) }))
}

// tally reads like "selection 18, whole gate 2".
func (all results) tally(label func(result) string) string {
	counts := map[string]int{}
	for _, r := range all {
		counts[label(r)]++
	}
	var parts []string
	for name, count := range counts {
		parts = append(parts, fmt.Sprintf("%s %d", name, count))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func (all results) misses(stops results) string {
	var missed, foundLater, open int
	for _, stop := range stops {
		related, asked := all.find(stop.Step+relatedSuffix, stop.N)
		whole, _ := all.find(stop.Step+wholeSuffix, stop.N)
		switch {
		case stop.Ending == bySelection || related.Ending.found():
		case !asked:
			open++
		default:
			if missed++; stop.Ending.found() || whole.Ending.found() {
				foundLater++
			}
		}
	}
	cell := fmt.Sprintf("%d of %d", missed, len(stops)-open)
	if missed > 0 {
		cell += fmt.Sprintf("; the rest finds %d", foundLater)
	}
	if open > 0 {
		cell += fmt.Sprintf("; %d more not followed up", open)
	}
	return cell
}
