package view

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// exam lists the examiner's tests, with its cost. Those that were dropped are among a verdict's notes.
func (p Printer) exam(held *evidence.Exam, withDropped bool) {
	if held == nil {
		return
	}
	p.Linef("\nExam %s", exam.Cost(held))
	shown := lists.Filter(held.Tests, func(test evidence.ExamTest) bool { return withDropped || test.Status != evidence.ExamDropped })
	p.table("  ", lists.Map(shown, func(test evidence.ExamTest) []string {
		colour := yellow
		switch test.Status {
		case evidence.ExamPassed:
			colour = green
		case evidence.ExamFailed:
			colour = red
		default:
		}
		status := p.paint(colour, plain.Line(string(test.Status), 20))
		return []string{status, plain.Line(test.Name, 60), plain.Line(exam.About(test), 110)}
	}))
}

// WholeExam writes an exam with its files.
func (p Printer) WholeExam(held *evidence.Exam) {
	if p.exam(held, true); held.Problem != "" {
		p.Linef("  %s", plain.Line(held.Problem, 600))
	}
	for _, file := range held.Files {
		p.Linef("\n%s", p.paint(bold, plain.Line(file.Path, 200)))
		p.block("  ", file.Content)
	}
}
