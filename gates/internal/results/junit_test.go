package results

import (
	"strings"
	"testing"
)

func FuzzJUnit(f *testing.F) {
	f.Add(`<testsuite name="a"><testcase name="b"/><testcase name="c"><failure message="d">e</failure></testcase></testsuite>`)
	at := newPlace(f.TempDir(), "")
	f.Fuzz(func(t *testing.T, text string) {
		s := Scope{&Collector{}, at}
		if err := readJUnit(s, strings.NewReader(text)); err == nil && Total(s.totals) != len(s.committed) {
			t.Errorf("%d tests, but totals of %v", len(s.committed), s.totals)
		}
	})
}
