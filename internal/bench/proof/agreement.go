package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
)

// A tally counts added lines of code that the reference reports on.
type tally struct {
	commits, lines, same int
	// counted are the lines that flow reports on too.
	counted, countedSame      int
	referenceUnrun, flowUnrun int
	// onlyFlow are unrun lines of which the reference says nothing. They are in no other count.
	onlyFlow, unmeasured int
}

// add gives the disagreements. A line that flow does not count is one that it does not call unrun.
func (t *tally) add(added []addedLine, reference coverage, j judgement) (disagreements []string) {
	t.commits++
	t.unmeasured += len(j.proof().Unmeasured)
	flow := coverageOf(j.proof())
	for _, l := range added {
		referenceRan, reported := reference[l.place]
		flowRan, counted := flow[l.place]
		unrun := counted && !flowRan
		if !l.code || !reported {
			t.onlyFlow += count(unrun)
			continue
		}
		same := unrun != referenceRan
		t.lines++
		t.same += count(same)
		t.counted += count(counted)
		t.countedSame += count(counted && same)
		t.referenceUnrun += count(!referenceRan)
		t.flowUnrun += count(unrun)
		if !same {
			says := "ran"
			if unrun {
				says = "never ran"
			} else if !counted {
				says = "not counted"
			}
			disagreements = append(disagreements, fmt.Sprintf("%s:%d, by flow %s: %.100s", l.file, l.line, says, l.text))
		}
	}
	return disagreements
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func share(part, whole int) string {
	if whole == 0 {
		return "no lines"
	}
	// Rounding up could turn a miss into a hit.
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, float64(1000*part/whole)/10)
}

func (t tally) print(title string) {
	row(title, t.commits, share(t.same, t.lines), share(t.countedSame, t.counted), t.referenceUnrun, t.flowUnrun, t.onlyFlow, t.unmeasured)
}

type reference struct {
	Report string
	Green  bool
}

func (b *bench) reference(ctx context.Context, commit string) (reference, error) {
	return once(b, "reference-"+commit, func() (r reference, err error) {
		file := b.Dir + ".coverage"
		if err := errors.Join(b.checkOut(ctx, commit), os.RemoveAll(file)); err != nil {
			return r, err
		}
		run, err := b.WithEnv("COVERAGE="+file, "BASE="+commit+"^").Run(ctx, 0, "", "sh", "-c", b.Reference)
		if err != nil {
			return r, err
		}
		report, err := os.ReadFile(file)
		if err != nil {
			return r, errors.Join(err, run.Failure("the reference"))
		}
		return reference{string(report), run.Exit == 0}, nil
	})
}

func (b *bench) compare(ctx context.Context, commit string, own, total *tally) error {
	r, err := b.reference(ctx, commit)
	if err != nil {
		return err
	}
	title := b.Name + " " + commit
	if !r.Green {
		log.Printf("%s: the reference's tests fail", title)
	}
	expected, err := readCoverage(r.Report, b.Module)
	if err != nil || b.flow == "" {
		return err
	}
	j, err := b.judgeCommit(ctx, "agreement-"+commit, commit, request{gate: b.Gate, coverage: "report", mutation: "off"})
	if err != nil {
		return err
	}
	j.remarks(title)
	if j.green() != r.Green {
		log.Printf("%s: the gate's outcome differs from the reference's: %s", title, j.Result.Gates[0].Outcome)
	}
	added, err := b.added(ctx, commit, b.Sources)
	total.add(added, expected, j)
	for _, d := range own.add(added, expected, j) {
		log.Printf("%s: disagree on %s", title, d)
	}
	return err
}

func agreement(ctx context.Context, all []*bench) error {
	var total tally
	tallies := make([]tally, len(all))
	for i, b := range all {
		if b.Commits == 0 {
			continue
		}
		commits, err := b.history(ctx)
		if err != nil {
			return err
		}
		// The oldest goes first, so that its run can serve as the next one's base.
		for n := min(b.Commits, len(commits)) - 1; n >= 0; n-- {
			if err := b.compare(ctx, commits[n], &tallies[i], &total); err != nil {
				return err
			}
		}
	}
	heading("Repository", "Commits", "Lines that agree", "Of those that flow counts", "Unrun: reference", "flow", "flow, on other lines", "Unmeasured files")
	for i, t := range tallies {
		if t.commits > 0 {
			t.print(all[i].Name)
		}
	}
	total.print("All")
	return nil
}
