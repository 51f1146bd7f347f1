package work

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/coverage"
)

// Spots are the changed statements.
func (c *Case) Spots() coverage.Spots {
	return SpotsOf(c.Programs(), func(s change.Step) bool { return len(s.Changed) > 0 })
}

// SpotsOf lists some statements as a meter is asked about them.
func SpotsOf(programs []change.Program, wanted func(change.Step) bool) coverage.Spots {
	spots := coverage.Spots{}
	for _, p := range programs {
		for _, s := range p.Steps {
			if wanted(s) {
				spots[p.Path] = append(spots[p.Path], coverage.Spot{Line: s.Line, Column: s.Column, Lines: s.Lines})
			}
		}
	}
	return spots
}
