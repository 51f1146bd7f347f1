package node

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

var (
	jestFile = lazy.Regexp(`^ ?(PASS|FAIL) +(?:(\S.*?) +)??(\S+\.(?:[cm]?[jt]sx?|vue|coffee))(?: \([^()]*\))?$`)
	jestTime = lazy.Regexp(` \([\d.]+ ?m?s\)$`)
)

type jest struct {
	results.Scope
	jestRun
}

type jestRun struct {
	results.Batch
	// running is set by what only jest prints. Any script might say "PASS a.js".
	running     bool
	suite, path string
	// listing is true in the tree of names under a file.
	listing bool
	groups  headings
	entry   results.Failure
	recap   bool
}

func (j *jest) Active() bool { return j.running }

func (j *jest) Read(line string) bool {
	indent, text := results.IndentOf(line)
	switch {
	case strings.HasPrefix(line, "Tests: ") && strings.HasSuffix(line, " total"):
		j.entry.Close(j.Scope)
		j.Commit("jest", &j.Batch, results.CountWords(line))
		j.jestRun = jestRun{}
	case strings.HasPrefix(line, "Test Suites: "):
		j.entry.Close(j.Scope)
	case results.HasAnyPrefix(line, "No tests found, exiting", "No tests found related"):
		j.Recognise("jest")
	case strings.HasPrefix(text, "●  process.exit called with"):
		j.running = true
		j.Broke("", "", text)
	case line == "Summary of all failing tests":
		j.entry.Close(j.Scope)
		j.recap = true
	case j.recap:
	case indent < 2 && results.HasAnyPrefix(text, "PASS ", "FAIL ") && jestFile().MatchString(line):
		m := jestFile().FindStringSubmatch(line)
		j.entry.Close(j.Scope)
		j.path, j.listing, j.groups = j.Relative(m[3]), true, nil
		j.suite, j.running = strings.TrimSpace(m[2]+" "+j.path), j.running || j.Hints.Runs["jest"]
	case j.suite == "":
		return false
	case indent == 2 && strings.HasPrefix(text, "● "):
		j.openEntry(text[len("● "):])
	case j.listing && indent >= 2:
		j.readListed(indent, text)
		return j.running
	default:
		if j.listing = false; indent < 4 && text != "" {
			j.entry.Close(j.Scope)
		}
		j.entry.Read(j.Place, line)
		return j.running
	}
	return true
}

func (j *jest) readListed(indent int, text string) {
	mark, title, _ := strings.Cut(text, " ")
	var status facts.Status
	switch mark {
	case "✓", "√":
		status = facts.Passed
	case "✕", "×":
		status = facts.Failed
	case "○":
		status, title = facts.Skipped, strings.TrimPrefix(title, "skipped ")
	case "✎":
		status, title = facts.Skipped, strings.TrimPrefix(title, "todo ")
	default:
		j.groups.enter(indent, text)
		return
	}
	if strings.HasSuffix(title, "s)") {
		title = jestTime().ReplaceAllString(title, "")
	}
	j.Add(&j.Batch, j.suite, j.groups.name(indent, title), status).File = j.path
}

func (j *jest) openEntry(title string) {
	j.entry.Close(j.Scope)
	j.listing, j.running = false, true
	name := j.Scrub(strings.ReplaceAll(title, " › ", results.NameSeparator))
	switch title {
	case "Console":
		return
	case "Test suite failed to run":
		j.entry = results.Failure{Open: true, BrokenFile: j.path}
		return
	}
	described := false
	test := j.Undescribed(func(t *facts.Test) bool { return t.Suite == j.suite && t.Name == name })
	for i := len(j.Tests) - 1; test == nil && i >= 0 && j.Tests[i].Suite == j.suite; i-- {
		described = described || j.Tests[i].Name == name
	}
	if test == nil && !described {
		test = j.Add(&j.Batch, j.suite, name, facts.Failed)
		test.File = j.path
	}
	j.entry = results.Failure{Open: test != nil, Test: test}
}

func (j *jest) End() {
	if j.entry.Close(j.Scope); j.running {
		j.CutShort("jest", &j.Batch)
	}
}
