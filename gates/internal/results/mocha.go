package results

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	mochaTotal    = lazy.Regexp(`^  \d+ (?:passing \(\d+\w+\)|pending|failing)$`)
	mochaNumbered = lazy.Regexp(`^(\d+)\) (.*)$`)
	mochaTime     = lazy.Regexp(` \(\d+ms\)$`)
)

// mocha reads the spec reporter. It has no header, so a list of ticks counts only once totals follow it.
type mocha struct {
	scope
	mochaRun
}

type mochaRun struct {
	batch
	groups  outline
	summing bool
	totals  counts
	// failures are in the order of their numbers.
	failures  []*facts.Test
	explained int
	// title gathers the lines that name a failure.
	title   []string
	entry   failure
	settled bool
}

func (m *mocha) active() bool { return m.summing }

func (m *mocha) read(line string) bool {
	indent, text := indentOf(line)
	switch {
	case indent == 2 && startsWithDigit(text) && (m.summing || strings.Contains(text, " passing (")) && mochaTotal().MatchString(line):
		if m.summing && strings.Contains(text, "passing") {
			m.end()
		}
		m.summing, m.totals = true, sum(m.totals, countWords(text))
		return true
	case m.summing:
		return m.readEpilogue(indent, text)
	case indent >= 2 && indent%2 == 0:
		m.readListed(indent, text)
	case strings.HasPrefix(line, "Error: No test files found"):
		m.recognise("mocha")
	case strings.HasPrefix(line, " Exception during run: "):
		m.recognise("mocha")
		m.broke("", "", text)
	case strings.HasPrefix(line, "> ") && !m.hints.runs["mocha"]:
		// npm begins another script.
		m.end()
	}
	return false
}

func (m *mocha) readListed(indent int, text string) {
	mark, title, _ := strings.Cut(text, " ")
	switch {
	case mark == "✔" || mark == "✓" || mark == "√":
		if strings.HasSuffix(title, "ms)") {
			title = mochaTime().ReplaceAllString(title, "")
		}
		m.listed(indent, title, facts.Passed)
	case mark == "-":
		m.listed(indent, title, facts.Skipped)
	case startsWithDigit(mark) && strings.HasSuffix(mark, ")") && number(mark[:len(mark)-1]) == len(m.failures)+1 && len(m.failures) < maxExtraFailed:
		m.failures = append(m.failures, m.listed(indent, title, facts.Failed))
	case indent == 2 || len(m.groups) > 0 && indent <= m.groups[len(m.groups)-1].indent+2:
		// What a test logs of an object or a stack is indented too.
		if !hasAnyPrefix(text, "at ", "}", "]", `"`, "<") && !strings.HasSuffix(text, ",") {
			m.groups.enter(indent, text)
		}
	}
}

func (m *mocha) listed(indent int, title string, status facts.Status) *facts.Test {
	return m.add(&m.batch, "", m.groups.name(indent, title), status)
}

func (m *mocha) readEpilogue(indent int, text string) bool {
	if indent == 2 && startsWithDigit(text) && m.totals.Failed > 0 {
		if n := mochaNumbered().FindStringSubmatch(text); n != nil && number(n[1]) == m.explained+1 {
			m.entry.close(m.scope)
			m.explained, m.settled, m.title, text = m.explained+1, false, []string{}, n[2]
		}
	}
	switch {
	case text == "":
	case m.title != nil:
		if m.title = append(m.title, strings.TrimSuffix(text, ":")); strings.HasSuffix(text, ":") || len(m.title) > maxDepth {
			m.openEntry()
		}
	case m.explained >= m.totals.Failed && (m.settled || m.explained == 0) && indent < 4:
		m.end()
		return false
	default:
		m.settled = m.settled || strings.HasPrefix(text, "at ")
		m.entry.read(m.place, text)
	}
	return true
}

func (m *mocha) openEntry() {
	m.entry.open = true
	if m.explained <= len(m.failures) {
		m.entry.test = m.failures[m.explained-1]
	} else {
		m.entry.test = m.add(&m.batch, "", strings.Join(m.title, nameSeparator), facts.Failed)
	}
	m.title = nil
}

// dropEarlierLists forgets the ticks and bullets that a build step printed before the tests.
func (m *mocha) dropEarlierLists() {
	m.tests = slices.DeleteFunc(m.tests, func(t *facts.Test) bool {
		extra := t.Status == facts.Passed && m.named.Passed > m.totals.Passed || t.Status == facts.Skipped && m.named.Skipped > m.totals.Skipped
		if extra {
			tally(&m.named, t.Status, -1)
		}
		return extra
	})
}

func (m *mocha) end() {
	m.entry.close(m.scope)
	switch {
	case m.summing:
		m.dropEarlierLists()
		m.commit("mocha", &m.batch, m.totals)
	case m.hints.runs["mocha"] && (m.named.Passed > 0 || len(m.groups) > 0) && len(m.report.Runners) == 0:
		m.cutShort("mocha", &m.batch)
	default:
		m.discard(&m.batch)
	}
	m.mochaRun = mochaRun{}
}
