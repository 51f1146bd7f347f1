package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/bench/clone"
)

// read gives an empty exam where none was held.
func (r examRun) read() (result evidence.Result, err error) {
	err = json.Unmarshal(r.Result, &result)
	result.Exam = cmp.Or(result.Exam, &evidence.Exam{})
	return result, err
}

func codesOf(r evidence.Result) (codes []string) {
	for _, f := range r.Findings {
		codes = append(codes, f.Code)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// An examHalf counts the resolved patches, or the others.
type examHalf struct {
	patches, rejected, unverified, noExam int
	// byCode has the numbers of the patches with such a finding.
	byCode                                 map[string][]int
	steps, input, output, examining, clock []float64
}

func (h *examHalf) add(number int, run examRun) error {
	result, err := run.read()
	if err != nil {
		return err
	}
	h.patches++
	h.rejected += count(result.Verdict == evidence.Rejected)
	h.unverified += count(result.Verdict == evidence.Unverified)
	h.noExam += count(len(result.Exam.Tests) == 0)
	if h.byCode == nil {
		h.byCode = map[string][]int{}
	}
	for _, code := range codesOf(result) {
		h.byCode[code] = append(h.byCode[code], number)
	}
	used := result.Exam.Usage
	h.steps, h.input, h.output = append(h.steps, float64(used.Steps)), append(h.input, float64(used.InputTokens)), append(h.output, float64(used.OutputTokens))
	h.examining, h.clock = append(h.examining, float64(used.DurationMS)/1000), append(h.clock, run.Clock)
	return nil
}

func (h *examHalf) cells() []any {
	var codes []string
	for _, code := range slices.Sorted(maps.Keys(h.byCode)) {
		codes = append(codes, fmt.Sprintf("%s: %d %v", code, len(h.byCode[code]), h.byCode[code]))
	}
	return []any{h.patches, h.rejected, h.unverified, strings.Join(codes, "; "), h.noExam, fmt.Sprintf("%.0f", clone.Median(h.steps)),
		fmt.Sprintf("%.0f; %.0f", clone.Median(h.input), clone.Median(h.output)), fmt.Sprintf("%.0f s; %.0f s", clone.Median(h.examining), clone.Median(h.clock))}
}

// examTable counts the results that are kept.
func examTable(list []sitting) error {
	halves := map[bool]*examHalf{false: {}, true: {}}
	for _, s := range list {
		content, err := os.ReadFile(s.resultFile())
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		var run examRun
		if err := errors.Join(json.Unmarshal(content, &run), halves[s.patch.Resolved].add(s.number, run)); err != nil {
			return fmt.Errorf("%s: %w", s.resultFile(), err)
		}
	}
	heading("Patches", "Number", "Rejected", "Unverified", "By code [which]", "With no exam", "Median steps", "Median tokens: in; out", "Median time: examiner; all")
	row(append([]any{"Unresolved"}, halves[false].cells()...)...)
	row(append([]any{"Resolved"}, halves[true].cells()...)...)
	return nil
}
