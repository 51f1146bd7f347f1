package report

import (
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/proof"
)

const (
	maxGaps = 50
	ran     = "ran"
)

// A proofView sums up what the marks in the diff say.
type proofView struct {
	Brief    string
	Gaps     []proof.Gap
	GapsLeft int
	// Trials are the runs that were made for the proof.
	Trials []gateView
}

func newProofView(p *evidence.Proof) (view proofView) {
	view.Brief = proof.Brief(p)
	view.Gaps, view.GapsLeft = proof.Gaps(p, maxGaps)
	return view
}

// mark says of each line on the new side what the proof knows of it.
func (d diff) mark(p *evidence.Proof) {
	if p == nil {
		return
	}
	files := map[string]*fileDiff{}
	for _, file := range d.Files {
		files[file.Path] = file
	}
	each := func(path string, from, to int, visit func(*diffLine)) {
		if file := files[path]; file != nil {
			for i := range file.Lines {
				if line := &file.Lines[i]; (line.Kind == "add" || line.Kind == "same") && from <= line.Number && line.Number <= max(from, to) {
					visit(line)
				}
			}
		}
	}
	for _, unmeasured := range p.Unmeasured {
		each(unmeasured.File, 1, math.MaxInt, func(line *diffLine) {
			if line.Kind == "add" && strings.TrimSpace(line.Text) != "+" {
				line.Mark = proof.NotMeasured
			}
		})
	}
	for _, lines := range p.Ran {
		each(lines.File, lines.Line, lines.EndLine, func(line *diffLine) { line.Mark = ran })
	}
	for _, lines := range p.Unrun {
		each(lines.File, lines.Line, lines.EndLine, func(line *diffLine) { line.Mark = proof.NeverRan })
	}
	for _, mutant := range p.Survivors {
		each(mutant.File, mutant.Line, mutant.Line, func(line *diffLine) { line.Survivors = append(line.Survivors, mutant) })
	}
	for _, file := range d.Files {
		if slices.ContainsFunc(file.Lines, func(line diffLine) bool { return line.Mark == proof.NeverRan }) {
			file.Gaps = append(file.Gaps, "some lines never ran")
		}
		if slices.ContainsFunc(file.Lines, func(line diffLine) bool { return len(line.Survivors) > 0 }) {
			file.Gaps = append(file.Gaps, "a mutant survived")
		}
	}
}
