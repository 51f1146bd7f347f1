package view

import (
	"io"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
)

// Progress shows a run's events while they happen.
type Progress struct{ p printer }

// NewProgress writes to out until Close.
func NewProgress(out io.Writer) *Progress { return &Progress{newPrinter(out)} }

// Show takes one event.
func (v *Progress) Show(event evidence.Event) {
	if event.Type == evidence.EventGateStart {
		v.p.linef("running %s %s", plain.Line(event.Gate.Name, 60), plain.Line(event.Text, 60))
	}
}

// Close leaves the stream ready for other output.
func (v *Progress) Close() {}
