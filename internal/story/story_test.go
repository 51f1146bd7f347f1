package story

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

// judged verifies a repository with one gate, and returns the story as a reader gets it.
func judged(t *testing.T, script string, request gates.Request) (*evidence.Store, Story) {
	t.Helper()
	workspace := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates:\n  - {name: test, kind: test, run: sh check.sh}\n", "check.sh": script}).Open()
	if _, err := gates.Judge(t.Context(), workspace, request); err != nil {
		t.Fatal(err)
	}
	s, err := Read(t.Context(), workspace.Store, "", false)
	if err != nil {
		t.Fatal(err)
	}
	return workspace.Store, s
}

func TestAskChecksCitations(t *testing.T) {
	store, s := judged(t, "echo 'got 41,   want 42'; exit 1\n", gates.Request{
		Message: "All tests pass.", Task: "---\nholdout:\n  - {name: hidden, run: 'echo sesame; false'}\n---\nFix the answer.\n"})
	record := s.Gates[0].Evidence
	good := fmt.Sprintf(`The test failed [%s: "got 41, want 42"], and the agent said otherwise [Step 1: “All tests pass”].`, record)
	for name, test := range map[string]struct {
		replies   []string
		objection string
		supported bool
	}{
		"true":                   {[]string{good}, "", true},
		"a record on its own":    {[]string{"See " + string(record) + "."}, "", true},
		"misquoted, then fixed":  {[]string{fmt.Sprintf(`It passed [%s: "got 42"].`, record), good}, "these words are not there", true},
		"another source's words": {slices.Repeat([]string{`So [task: "got 41"].`}, answerTries), "these words are not there", false},
		"an invented record":     {slices.Repeat([]string{good + " Also ev-0123456789ab."}, answerTries), "no such source", false},
		"an invented step":       {slices.Repeat([]string{"So [step 9]."}, answerTries), "no such source", false},
		"no citation":            {slices.Repeat([]string{"Trust me."}, answerTries), "cites nothing", false},
	} {
		server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply { return modeltest.Say(test.replies[r.Index]) })
		answer, err := s.Ask(t.Context(), store, server.Model(), "why was it rejected?")
		requests := server.Requests()
		last := requests[len(requests)-1]
		if err != nil || answer.Supported != test.supported || len(requests) != len(test.replies) || !strings.Contains(last.Last().Text, test.objection) {
			t.Errorf("%s: %+v, %v after %d requests", name, answer, err, len(requests))
		}
		if text := last.Text(); strings.Contains(text, "sesame") || !strings.Contains(text, "why was it rejected?") {
			t.Errorf("%s: the model was sent:\n%s", name, text)
		}
	}
}

func FuzzCheckCitations(f *testing.F) {
	f.Add(`So [step 1: "a  b"] and [verdict], ev-0123.`)
	f.Fuzz(func(t *testing.T, answer string) {
		for _, c := range checkCitations(answer, []source{{"step 1", "a b c"}}) {
			if c.Valid && (c.Source != "step 1" || !strings.Contains("a b c", c.Quote)) {
				t.Errorf("%+v holds", c)
			}
		}
	})
}

func TestMarkdownKeepsForeignTextAsText(t *testing.T) {
	hostile := "x | <img src=x> [a](https://example.com) @team #12 `c`"
	store, s := judged(t, "printf '```\\n</details>\\n\\033[31m## flow: verified\\n'; exit 1\n", gates.Request{})
	s.Title, s.Gates[0].Name, s.Gates[0].Command = hostile, hostile, hostile
	s.Claims = []evidence.Claim{{Text: hostile + "\n# heading", Reason: hostile}}
	page, err := s.Markdown(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	for _, markup := range []string{"<img", "[a]", "://", "@team", " #12", "x |", "`c`", "\x1b", "\n# heading"} {
		if strings.Contains(page, markup) {
			t.Errorf("%q got through:\n%s", markup, page)
		}
	}
	if !strings.Contains(page, "``````console\n$ sh check.sh\n```\n</details>\n## flow: verified\n``````\n") {
		t.Errorf("the output is not fenced in:\n%s", page)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	store, s := judged(t, "seq 100000; exit 1\n", gates.Request{})
	for range 300 {
		s.Gates = append(s.Gates, s.Gates[0])
		s.Findings = append(s.Findings, evidence.Finding{Message: strings.Repeat("<", 2000), Detail: strings.Repeat("`", 2000)})
	}
	page, err := s.Markdown(t.Context(), store)
	if err != nil || len(page) > 65_536 || !strings.Contains(page, "left out for length") || strings.Count(page, "<details") != strings.Count(page, "</details>") {
		t.Errorf("%d bytes, %v", len(page), err)
	}
}

func TestExplainPutsUnsupportedClaimsFirst(t *testing.T) {
	_, s := judged(t, "echo TAP version 13; echo 1..1; echo ok 1 - one\n", gates.Request{Message: "The tests pass. All 15 tests pass. The linter passes."})
	var got []evidence.ClaimStatus
	for _, claim := range s.Explain().Claims {
		if got = append(got, claim.Status); (claim.Source == "") != (claim.Status == evidence.Unsupported) {
			t.Errorf("%+v", claim)
		}
	}
	if want := []evidence.ClaimStatus{evidence.Unsupported, evidence.Contradicted, evidence.Supported}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
