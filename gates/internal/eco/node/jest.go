package node

import (
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

var (
	jestFile = lazy.Regexp(`^ ?(PASS|FAIL) +(?:(\S.*?) +)??(\S+\.(?:[cm]?[jt]sx?|vue|coffee))(?: \([^()]*\))?$`)
	jestTime = lazy.Regexp(` \([\d.]+ ?m?s\)$`)
)

type jest struct {
	results.Run
	suite, path string
	// listing is true in the tree of names under a file.
	listing bool
	groups  headings
	recap   bool
	byName  bool
	// timed are the tests of the last run, until its time is printed.
	timed []*facts.Test
	// fileTook is printed for a slow file, whose tests begin at fileStart.
	fileTook  time.Duration
	fileStart int
}

func (j *jest) Read(line string) bool {
	indent, text := results.IndentOf(line)
	switch {
	case strings.HasPrefix(line, "Tests: ") && strings.HasSuffix(line, " total"):
		j.CloseEntry()
		j.closeFile()
		totals := results.CountWords(line)
		if j.byName {
			totals = dropSkipped(&j.Run, totals)
		}
		timed := slices.Clone(j.Tests)
		j.Commit(totals)
		*j = jest{Run: j.Run, timed: timed}
	case j.timed != nil && strings.HasPrefix(line, "Time: "):
		took, _, _ := strings.Cut(line[len("Time: "):], ",")
		results.Spread(j.timed, results.Duration(took))
		j.timed = nil
	case line == byNameNote:
		j.byName = true
	case strings.HasPrefix(line, "Test Suites: "):
		j.CloseEntry()
	case results.HasAnyPrefix(line, "No tests found, exiting", "No tests found related"):
		j.Recognise("jest")
	case strings.HasPrefix(text, "●  process.exit called with"):
		j.Running = true
		j.Broke("", "", text)
	case line == "Summary of all failing tests":
		j.CloseEntry()
		j.recap = true
	case j.recap:
	case indent < 2 && results.HasAnyPrefix(text, "PASS ", "FAIL ") && jestFile().MatchString(line):
		m := jestFile().FindStringSubmatch(line)
		j.CloseEntry()
		j.closeFile()
		j.fileTook = results.Duration(jestTime().FindString(line))
		j.path, j.listing, j.groups = j.Relative(m[3]), true, nil
		// Any script might say "PASS a.js".
		j.suite, j.Running = strings.TrimSpace(m[2]+" "+j.path), j.Running || j.Hints.Runs["jest"]
	case j.suite == "":
		return false
	case indent == 2 && strings.HasPrefix(text, "● "):
		j.openEntry(text[len("● "):])
	case j.listing && indent >= 2:
		j.readListed(indent, text)
		return j.Running
	default:
		if j.listing = false; indent < 4 && text != "" {
			j.CloseEntry()
		}
		j.Entry.Read(j.Place, line)
		return j.Running
	}
	return true
}

func (j *jest) readListed(indent int, text string) {
	mark, title, _ := strings.Cut(text, " ")
	status := results.Marks{Passed: "✓ √", Failed: "✕ ×", Skipped: "○ ✎"}.Status(mark)
	switch {
	case status == "":
		j.groups.enter(indent, text)
		return
	case mark == "○":
		title = strings.TrimPrefix(title, "skipped ")
	case mark == "✎":
		title = strings.TrimPrefix(title, "todo ")
	}
	took := ""
	if strings.HasSuffix(title, "s)") {
		took = jestTime().FindString(title)
	}
	test := j.Add(j.suite, j.groups.name(indent, strings.TrimSuffix(title, took)), status)
	test.File, test.Took = j.path, results.Duration(took)
}

func (j *jest) closeFile() {
	results.Spread(j.Tests[j.fileStart:], j.fileTook)
	j.fileStart = len(j.Tests)
}

func (j *jest) openEntry(title string) {
	j.CloseEntry()
	j.listing, j.Running = false, true
	name := j.Scrub(strings.ReplaceAll(title, " › ", results.NameSeparator))
	switch title {
	case "Console":
		return
	case "Test suite failed to run":
		j.Entry = results.Failure{Open: true, BrokenFile: j.path}
		return
	}
	described := false
	test := j.Undescribed(func(t *facts.Test) bool { return t.Suite == j.suite && t.Name == name })
	for i := len(j.Tests) - 1; test == nil && i >= 0 && j.Tests[i].Suite == j.suite; i-- {
		described = described || j.Tests[i].Name == name
	}
	if test == nil && !described {
		test = j.Add(j.suite, name, facts.Failed)
		test.File = j.path
	}
	j.Entry = results.Failure{Open: test != nil, Test: test}
}
