package all_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/eco/rust"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/testkit"
)

func TestTheListedEcosystemsHaveNoGaps(t *testing.T) {
	files := []string{"run.sh", "data.json", "Makefile"}
	for _, e := range all.Ecosystems() {
		if len(e.Checks.Languages) == 0 {
			t.Errorf("%s has no language, so no file would show its gaps", e.Name)
		}
		for _, language := range e.Checks.Languages {
			files = append(files, language.Extensions...)
		}
	}
	if notes := all.Ecosystems().Gaps(files); notes != nil {
		t.Errorf("got %q", notes)
	}
}

func TestAPartThatIsLeftOutGivesANote(t *testing.T) {
	for want, leaveOut := range map[string]func(*eco.Ecosystem){
		"checks that are not in flow.yml":                           func(e *eco.Ecosystem) { e.Detect.Gates = nil },
		"a skipped or removed test, unless its gate has a `report`": func(e *eco.Ecosystem) { e.Results.Formats = nil },
		"an edited test or a stub":                                  func(e *eco.Ecosystem) { e.Checks.Languages = []*source.Language{{Extensions: []string{".rs"}}} },
		"a loosened setting":                                        func(e *eco.Ecosystem) { e.Checks.Mixed, e.Checks.Patterns = nil, nil },
	} {
		e := rust.Ecosystem()
		leaveOut(&e)
		if notes := (eco.Set{e}).Gaps([]string{"a.rs"}); len(notes) != 1 || !strings.HasSuffix(notes[0], "(a.rs), so it may miss: "+want) {
			t.Errorf("got %q, want %q", notes, want)
		}
	}
}

func TestAnUnsupportedLanguageIsNotedAndStillVerified(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{
		"flow.yml": "gates:\n  - {name: test, kind: test, run: grep -q 2 cart.lua}\n", "cart.lua": "return 1\n", "other.rb": "",
	})
	repo.Write(testkit.Files{"cart.lua": "return 2\n"})
	result, err := gates.Judge(t.Context(), repo.Open(), gates.Request{Base: "HEAD"})
	notes := strings.Join(result.Notes, "\n")
	if err != nil || result.Verdict != evidence.Verified || !strings.Contains(notes, ".lua files (cart.lua)") || strings.Contains(notes, ".rb") {
		t.Errorf("got %s with %+v and %q (%v)", result.Verdict, result.Findings, notes, err)
	}
}
