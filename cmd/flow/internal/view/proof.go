package view

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

const gapsShown = 8

// gaps lists what the tests did not show.
func (p Printer) gaps(of *evidence.Proof) {
	gaps, left := proof.Gaps(of, gapsShown)
	if len(gaps) == 0 {
		return
	}
	p.Linef("\nWhat the tests did not show:")
	p.table("  ", lists.Map(gaps, func(gap proof.Gap) []string {
		return []string{p.paint(yellow, gap.Kind), gap.Place, gap.Detail}
	}))
	if left > 0 {
		p.Linef("  … and %d more; --json lists all.", left)
	}
}

// Summary is a verdict's reason and its proof, on one line.
func Summary(result evidence.Result) string {
	result.Summary = plain.Line(result.Summary, 400)
	return proof.Summary(result)
}
