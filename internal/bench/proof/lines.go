package main

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/bench/clone"
)

type place struct {
	file string
	line int
}

type addedLine struct {
	place
	text string
	// code is false for a line that is blank, a comment or only brackets.
	code bool
}

// addedLines reads a diff whose context is the whole of each file.
func addedLines(diff string) (added []addedLine) {
	var at place
	var inHunk, inComment bool
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunk, inComment = false, false
		case !inHunk && strings.HasPrefix(line, "+++ b/"):
			at = place{file: strings.TrimSpace(line[len("+++ b/"):])}
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case inHunk && (line[0] == '+' || line[0] == ' '):
			at.line++
			text := strings.TrimSpace(line[1:])
			rest := text
			if inComment || strings.HasPrefix(text, "/*") {
				var closed bool
				_, rest, closed = strings.Cut(text, "*/")
				inComment = !closed
			}
			comment := "//"
			if path.Ext(at.file) == ".py" {
				comment = "#"
			}
			if rest = strings.TrimLeft(rest, "()[]{},; \t"); line[0] == '+' {
				added = append(added, addedLine{at, text, rest != "" && !strings.HasPrefix(rest, comment)})
			}
		}
	}
	return added
}

// coverage says whether a line ran, for each line that a tool reports on.
type coverage map[place]bool

// mark counts a line as run if any part of it ran.
func (c coverage) mark(file string, from, to int, ran bool) {
	for line := from; line <= to; line++ {
		c[place{file, line}] = c[place{file, line}] || ran
	}
}

func coverageOf(p evidence.Proof) coverage {
	c := coverage{}
	for ran, all := range map[bool][]evidence.Lines{true: p.Ran, false: p.Unrun} {
		for _, l := range all {
			c.mark(l.File, l.Line, max(l.Line, l.EndLine), ran)
		}
	}
	return c
}

// readCoverage reads diff-cover's JSON, LCOV or a Go profile. It shares no code with flow's readers, which it checks.
func readCoverage(report, module string) (coverage, error) {
	c := coverage{}
	if strings.HasPrefix(report, "{") {
		var diffCover struct {
			Files map[string]struct {
				Ran   []int `json:"covered_lines"`
				Unrun []int `json:"violation_lines"`
			} `json:"src_stats"`
		}
		err := json.Unmarshal([]byte(report), &diffCover)
		for file, stats := range diffCover.Files {
			for ran, lines := range map[bool][]int{true: stats.Ran, false: stats.Unrun} {
				for _, line := range lines {
					c.mark(file, line, line, ran)
				}
			}
		}
		return c, err
	}
	clone.EachStretch(report, module, c.mark)
	if len(c) == 0 {
		return nil, fmt.Errorf("the reference reports on no line: %.200q", report)
	}
	return c, nil
}
