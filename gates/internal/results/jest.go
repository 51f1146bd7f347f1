package results

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	jestFile = lazy.Regexp(`^ ?(PASS|FAIL) +(?:(\S.*?) +)??(\S+\.(?:[cm]?[jt]sx?|vue|coffee))(?: \([^()]*\))?$`)
	jestTime = lazy.Regexp(` \([\d.]+ ?m?s\)$`)
)

type jest struct {
	scope
	jestRun
}

type jestRun struct {
	batch
	// running is set by what only jest prints. Any script might say "PASS a.js".
	running     bool
	suite, path string
	// listing is true in the tree of names under a file.
	listing bool
	groups  outline
	entry   failure
	recap   bool
}

func (j *jest) active() bool { return j.running }

func (j *jest) read(line string) bool {
	indent, text := indentOf(line)
	switch {
	case strings.HasPrefix(line, "Tests: ") && strings.HasSuffix(line, " total"):
		j.entry.close(j.scope)
		j.commit("jest", &j.batch, countWords(line))
		j.jestRun = jestRun{}
	case strings.HasPrefix(line, "Test Suites: "):
		j.entry.close(j.scope)
	case hasAnyPrefix(line, "No tests found, exiting", "No tests found related"):
		j.recognise("jest")
	case strings.HasPrefix(text, "●  process.exit called with"):
		j.running = true
		j.broke("", "", text)
	case line == "Summary of all failing tests":
		j.entry.close(j.scope)
		j.recap = true
	case j.recap:
	case indent < 2 && hasAnyPrefix(text, "PASS ", "FAIL ") && jestFile().MatchString(line):
		m := jestFile().FindStringSubmatch(line)
		j.entry.close(j.scope)
		j.path, j.listing, j.groups = j.file(m[3]), true, nil
		j.suite, j.running = strings.TrimSpace(m[2]+" "+j.path), j.running || j.hints.runs["jest"]
	case j.suite == "":
		return false
	case indent == 2 && strings.HasPrefix(text, "● "):
		j.openEntry(text[len("● "):])
	case j.listing && indent >= 2:
		j.readListed(indent, text)
		return j.running
	default:
		if j.listing = false; indent < 4 && text != "" {
			j.entry.close(j.scope)
		}
		j.entry.read(j.place, line)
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
	j.add(&j.batch, j.suite, j.groups.name(indent, title), status).File = j.path
}

func (j *jest) openEntry(title string) {
	j.entry.close(j.scope)
	j.listing, j.running = false, true
	name := j.scrub(strings.ReplaceAll(title, " › ", nameSeparator))
	switch title {
	case "Console":
		return
	case "Test suite failed to run":
		j.entry = failure{open: true, brokenFile: j.path}
		return
	}
	described := false
	test := j.undescribed(func(t *facts.Test) bool { return t.Suite == j.suite && t.Name == name })
	for i := len(j.tests) - 1; test == nil && i >= 0 && j.tests[i].Suite == j.suite; i-- {
		described = described || j.tests[i].Name == name
	}
	if test == nil && !described {
		test = j.add(&j.batch, j.suite, name, facts.Failed)
		test.File = j.path
	}
	j.entry = failure{open: test != nil, test: test}
}

func (j *jest) end() {
	if j.entry.close(j.scope); j.running {
		j.cutShort("jest", &j.batch)
	}
}
