package node

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

var (
	vitestHeader = lazy.Regexp(`^ (RUN|DEV) +v\d\S* (.+)$`)
	vitestID     = lazy.Regexp(`^(?:\|(.+?)\| +| (\S.*?)  )?(\S+\.\w+)(?::\d+(?::\d+)?)?(?: > (.*)| +[(\[].*)?$`)
	vitestSuffix = lazy.Regexp(`( \d+ms)?(?: \((?:retry|repeat) x\d+\))*(?: \d+ MB heap used)?$`)
)

type vitest struct {
	results.Run
	// at is the folder that vitest's paths start from.
	at results.Place
	// section is the title of the last rule, and empty while tests run.
	section string
	// entries share one error, which is printed once under all their names.
	entries []results.Failure
	byName  bool
	// timed are the tests of the last run, until its time is printed.
	timed []*facts.Test
}

func (v *vitest) Read(line string) bool {
	if took, ok := strings.CutPrefix(line, "   Duration  "); ok && v.timed != nil {
		took, _, _ = strings.Cut(took, " ")
		results.Spread(v.timed, results.Duration(took))
		v.timed = nil
	}
	if !v.Running {
		return results.HasAnyPrefix(line, " RUN ", " DEV ") && v.begin(line)
	}
	indent, text := results.IndentOf(line)
	switch {
	case strings.HasPrefix(line, "      Tests  "), strings.HasPrefix(line, "No test files found"):
		v.closeEntries()
		totals := results.CountWords(line)
		if v.byName {
			totals = dropSkipped(&v.Run, totals)
		}
		// Before version 3 it names no skipped test. One that is not named has still not run.
		v.Named.Skipped = max(v.Named.Skipped, totals.Skipped)
		timed := slices.Clone(v.Tests)
		v.Commit(totals)
		*v = vitest{Run: v.Run, timed: timed}
	case line == byNameNote:
		v.byName = true
	case strings.HasPrefix(line, " Test Files  "):
		v.closeEntries()
	case strings.HasPrefix(line, "⎯"):
		v.closeEntries()
		if title := strings.Trim(line, "⎯ "); title != "" && title[0] != '[' {
			if v.section = title; results.ContainsAny(title, "Unhandled Rejection", "Uncaught Exception", "Startup Error") || title == "Unhandled Error" {
				v.entries = []results.Failure{{Open: true}}
			}
		}
	case v.section != "" && strings.HasPrefix(line, " FAIL  "):
		v.openEntry(line[len(" FAIL  "):])
	case v.section != "":
		for i := range v.entries {
			v.entries[i].Read(v.at, line)
		}
	case indent == 1:
		v.readResult(text)
	}
	return true
}

func (v *vitest) begin(line string) bool {
	m := vitestHeader().FindStringSubmatch(line)
	if m == nil {
		return false
	}
	v.Running, v.at = true, v.Place
	if dir := v.Relative(m[2]); !filepath.IsAbs(dir) {
		v.at.Dir = dir
	}
	v.Report.Watching = v.Report.Watching || m[1] == "DEV"
	return true
}

func (v *vitest) identify(id string) (suite, file, name string) {
	m := vitestID().FindStringSubmatch(id)
	if m == nil {
		return "", "", ""
	}
	file = v.at.Relative(m[3])
	return strings.TrimSpace(m[1] + m[2] + " " + file), file, m[4]
}

func (v *vitest) readResult(text string) {
	mark, id, _ := strings.Cut(text, " ")
	status := results.Marks{Passed: "✓", Failed: "×", Skipped: "↓ □"}.Status(mark)
	if status == "" {
		return
	}
	if suite, file, name := v.identify(id); name != "" {
		suffix := vitestSuffix().FindStringSubmatch(name)
		test := v.Add(suite, strings.TrimSuffix(name, suffix[0]), status)
		test.File, test.Took = file, results.Duration(suffix[1])
	}
}

func (v *vitest) openEntry(id string) {
	if len(v.entries) > 0 && !v.entries[0].Text.Empty() || len(v.entries) > results.MaxDepth {
		v.closeEntries()
	}
	suite, file, name := v.identify(id)
	if name == "" || strings.Contains(v.section, "Suites") {
		v.entries = append(v.entries, results.Failure{Open: true, BrokenFile: file})
		return
	}
	name = v.Scrub(name)
	test := v.Undescribed(func(t *facts.Test) bool { return t.Suite == suite && t.Name == name })
	if test == nil && v.Named.Failed < results.Number(v.section[strings.LastIndexByte(v.section, ' ')+1:]) {
		test = v.Add(suite, name, facts.Failed)
		test.File = file
	}
	if test != nil {
		v.entries = append(v.entries, results.Failure{Open: true, Test: test})
	}
}

func (v *vitest) closeEntries() {
	for i := range v.entries {
		v.entries[i].Close(v.Scope)
	}
	v.entries = nil
}

func (v *vitest) End() {
	v.closeEntries()
	v.Run.End()
}
