package node

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

var (
	mochaTotal    = lazy.Regexp(`^  \d+ (?:passing \(\d+\w+\)|pending|failing)$`)
	mochaNumbered = lazy.Regexp(`^(\d+)\) (.*)$`)
	mochaTime     = lazy.Regexp(` \(\d+ms\)$`)
)

// mocha reads the spec reporter. It has no header, so a list of ticks counts only once totals follow it,
// and only from then on is it Running.
type mocha struct {
	results.Run
	groups headings
	totals evidence.TestCounts
	// failures are in the order of their numbers.
	failures  []*facts.Test
	explained int
	// title gathers the lines that name a failure.
	title   []string
	settled bool
}

func (m *mocha) Read(line string) bool {
	indent, text := results.IndentOf(line)
	switch {
	case indent == 2 && results.StartsWithDigit(text) && (m.Running || strings.Contains(text, " passing (")) && mochaTotal().MatchString(line):
		if m.Running && strings.Contains(text, "passing") {
			m.End()
		}
		if _, took, ok := strings.Cut(text, " passing "); ok {
			results.Spread(m.Tests, results.Duration(took))
		}
		m.Running, m.totals = true, results.Sum(m.totals, results.CountWords(text))
		return true
	case m.Running:
		return m.readEpilogue(indent, text)
	case indent >= 2 && indent%2 == 0:
		m.readListed(indent, text)
	case strings.HasPrefix(line, "Error: No test files found"):
		m.Recognise("mocha")
	case strings.HasPrefix(line, " Exception during run: "):
		m.Recognise("mocha")
		m.Broke("", "", text)
	case strings.HasPrefix(line, "> ") && !m.Hints.Runs["mocha"]:
		// npm begins another script.
		m.End()
	}
	return false
}

func (m *mocha) readListed(indent int, text string) {
	mark, title, _ := strings.Cut(text, " ")
	switch {
	case mark == "✔" || mark == "✓" || mark == "√":
		took := ""
		if strings.HasSuffix(title, "ms)") {
			took = mochaTime().FindString(title)
		}
		m.listed(indent, strings.TrimSuffix(title, took), facts.Passed).Took = results.Duration(took)
	case mark == "-":
		m.listed(indent, title, facts.Skipped)
	case strings.HasSuffix(mark, ")") && results.Number(mark[:len(mark)-1]) == len(m.failures)+1 && len(m.failures) < results.MaxExtraFailed:
		m.failures = append(m.failures, m.listed(indent, title, facts.Failed))
	case indent == 2 || len(m.groups) > 0 && indent <= m.groups[len(m.groups)-1].indent+2:
		// What a test logs of an object or a stack is indented too.
		isJSON := text[0] == '"' && (strings.Contains(text, `": `) || strings.HasSuffix(text, `"`))
		if !isJSON && !results.HasAnyPrefix(text, "at ", "}", "]", "<") && !strings.HasSuffix(text, ",") {
			m.groups.enter(indent, text)
		}
	}
}

func (m *mocha) listed(indent int, title string, status facts.Status) *facts.Test {
	return m.Add("", m.groups.name(indent, title), status)
}

func (m *mocha) readEpilogue(indent int, text string) bool {
	if indent == 2 && results.StartsWithDigit(text) && m.totals.Failed > 0 {
		if n := mochaNumbered().FindStringSubmatch(text); n != nil && results.Number(n[1]) == m.explained+1 {
			m.CloseEntry()
			m.explained, m.settled, m.title, text = m.explained+1, false, []string{}, n[2]
		}
	}
	switch {
	case text == "":
	case m.title != nil:
		if m.title = append(m.title, strings.TrimSuffix(text, ":")); strings.HasSuffix(text, ":") || len(m.title) > results.MaxDepth {
			m.openEntry()
		}
	case m.explained >= m.totals.Failed && (m.settled || m.explained == 0) && indent < 4:
		m.End()
		return false
	default:
		m.settled = m.settled || strings.HasPrefix(text, "at ")
		m.Entry.Read(m.Place, text)
	}
	return true
}

func (m *mocha) openEntry() {
	m.Entry.Open = true
	if m.explained <= len(m.failures) {
		m.Entry.Test = m.failures[m.explained-1]
	} else {
		m.Entry.Test = m.Add("", strings.Join(m.title, results.NameSeparator), facts.Failed)
	}
	m.title = nil
}

// dropEarlierLists forgets the ticks and bullets that a build step printed before the tests.
func (m *mocha) dropEarlierLists() {
	m.Tests = slices.DeleteFunc(m.Tests, func(t *facts.Test) bool {
		extra := t.Status == facts.Passed && m.Named.Passed > m.totals.Passed || t.Status == facts.Skipped && m.Named.Skipped > m.totals.Skipped
		if extra {
			results.Tally(&m.Named, t.Status, -1)
		}
		return extra
	})
}

func (m *mocha) End() {
	m.CloseEntry()
	switch {
	case m.Running:
		m.dropEarlierLists()
		m.Commit(m.totals)
	case m.Hints.Runs["mocha"] && (m.Named.Passed > 0 || len(m.groups) > 0) && len(m.Report.Runners) == 0:
		m.CutShort()
	default:
		m.Discard()
	}
	*m = mocha{Run: m.Run}
}
