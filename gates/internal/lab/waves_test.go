package lab

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/related"
)

func TestTheSizeOfAWave(t *testing.T) {
	const second = time.Second
	each := func(takes time.Duration) (tests []related.Candidate) {
		for i := range 1000 {
			tests = append(tests, related.Candidate{Pick: facts.Pick{File: fmt.Sprint(i / 10)}, Takes: takes})
		}
		return tests
	}
	after := func(takes, took time.Duration) waves {
		return waves{left: each(takes), sent: [][]facts.Pick{make([]facts.Pick, firstWave)}, took: took, spent: took}
	}
	for name, c := range map[string]struct {
		waves
		allowance, perFile time.Duration
		want               int
	}{
		"a few, while their times are unknown": {waves{left: each(0)}, 8 * second, 0, firstWave},
		"more, once those were quick":          {after(0, second/10), 8 * second, 0, firstWave * waveGrowth},
		"as many as the time allows":           {after(0, 4*second), 8 * second, 0, 8},
		"none once the time is spent":          {after(0, 7*second), 8 * second, 0, 0},
		"any number that is known to be quick": {waves{left: each(second / 100)}, 8 * second, 0, 200},
		"fewer where each file costs":          {waves{left: each(second / 100)}, 8 * second, 9 * second / 10, 20},
		"the likeliest, however slow":          {waves{left: slices.Insert(each(1), 0, each(time.Minute)[0])}, 8 * second, 0, 1},
		"with no limit they go on":             {after(0, time.Hour), 0, 0, firstWave * waveGrowth},
	} {
		if got := c.nextSize(c.allowance, c.perFile); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

func TestNoWaveWhereStartingTakesMostOfTheGatesTime(t *testing.T) {
	nearest := []related.Candidate{{Takes: time.Second}}
	for files, want := range map[int]bool{1: true, 20: false} {
		if savesLittle(related.Ranking{Candidates: nearest, Timed: 2 * time.Second, Files: files}, time.Minute) != want {
			t.Errorf("with %d files it is not %v", files, want)
		}
	}
}
