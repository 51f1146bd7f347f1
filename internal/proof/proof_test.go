package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/testkit"
)

func in(function string, from, to int) evidence.Lines {
	return evidence.Lines{File: "shop.py", Line: from, EndLine: to, Function: function}
}

func TestSummary(t *testing.T) {
	type progress = evidence.TestProgress
	partly := &evidence.Proof{Changed: 14, Run: 11, Unrun: []evidence.Lines{in("pay", 9, 10), in("pay", 12, 12)}}
	survivor := evidence.Mutant{File: "shop.py", Line: 12}
	sql := []evidence.Unmeasured{{File: "report.sql"}}
	for _, c := range []struct {
		progress *progress
		proof    *evidence.Proof
		want     string
	}{
		{nil, nil, ""},
		{&progress{}, nil, ""},
		{&progress{New: []string{"a", "b"}}, partly, ", 2 new tests; 3 of 14 changed lines never ran (shop.py:9-12)"},
		{&progress{Fixed: []string{"a"}}, nil, ", 1 test went from red to green"},
		{&progress{Fixed: []string{"a"}}, &evidence.Proof{Changed: 1, Run: 1}, ", no test is new, 1 went from red to green; the changed line ran"},
		{nil, &evidence.Proof{Changed: 5, Run: 5, Mutants: 2}, "; all 5 changed lines ran; 2 mutants caught"},
		{nil, &evidence.Proof{Changed: 5, Run: 5, Unmeasured: sql}, "; all 5 measured lines ran; not measured: report.sql"},
		{nil, &evidence.Proof{Unmeasured: sql}, "; not measured: report.sql"},
		{nil, &evidence.Proof{Mutants: 6, Survivors: []evidence.Mutant{survivor, survivor}}, "; 2 of 6 mutants survived (shop.py:12 and 1 more)"},
		{nil, &evidence.Proof{Unmeasured: []evidence.Unmeasured{{File: strings.Repeat("é", 99) + "\x1b[2J\na.sql"}}}, "; not measured: …" + strings.Repeat("é", 27) + " a.sql"},
	} {
		if got := Summary(evidence.Result{Verdict: evidence.Verified, Summary: "ok", Progress: c.progress, Proof: c.proof}); got != "ok"+c.want {
			t.Errorf("got %q, want %q", got, "ok"+c.want)
		}
	}
	for verdict, want := range map[evidence.Verdict]string{evidence.Rejected: "why", evidence.Unverified: "why; " + Brief(partly)} {
		if got := Summary(evidence.Result{Verdict: verdict, Summary: "why", Proof: partly}); got != want {
			t.Errorf("%s: got %q, want %q", verdict, got, want)
		}
	}
}

func TestRangesAreNotJoinedOverALineThatRanAFunctionsEndOrADistance(t *testing.T) {
	p := &evidence.Proof{Ran: []evidence.Lines{in("pay", 5, 5)},
		Unrun: []evidence.Lines{in("pay", 6, 6), in("pay", 1, 2), in("pay", 4, 4), in("refund", 8, 8), in("refund", 30, 31)}}
	if got, want := fmt.Sprint(Unrun(p)), "[shop.py:1-4 shop.py:6 shop.py:8 shop.py:30-31]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyFinishedWorkThatStandsIsAskedAbout(t *testing.T) {
	open := &evidence.Proof{AskUnrun: true, Unrun: []evidence.Lines{in("", 1, 1)}}
	for want, results := range map[bool][]evidence.Result{
		true: {{Verdict: evidence.Verified, Proof: open}, {Verdict: evidence.Unverified, Proof: open, Findings: []evidence.Finding{{Code: finding.OldFailure}}}},
		false: {{Verdict: evidence.Verified}, {Verdict: evidence.Rejected, Proof: open},
			{Verdict: evidence.Verified, Proof: &evidence.Proof{AskSurvivors: true, Unrun: open.Unrun}},
			{Verdict: evidence.Unverified, Proof: open, Findings: []evidence.Finding{{Code: finding.Unfinished}}}},
	} {
		for _, result := range results {
			if Asks(result) != want {
				t.Errorf("Asks(%+v) is not %v", result, want)
			}
		}
	}
}

func TestTheQuestionIsBoundedAndMasked(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	workspace := testkit.NewRepo(t, testkit.Files{"shop.py": strings.Repeat(strings.Repeat("x", 140)+" "+token+"\n", 2000)}).Open()
	tree, err := workspace.Resolve(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	p := &evidence.Proof{Changed: 1000, AskUnrun: true, AskSurvivors: true}
	for line := 1; line < 2000; line += 20 {
		p.Unrun = append(p.Unrun, in("pay", line, line+9))
		p.Survivors = append(p.Survivors, evidence.Mutant{File: "shop.py", Line: line, Before: "n > 100", After: "n >= 100"})
	}
	text := Ask(t.Context(), workspace, evidence.Result{Tree: tree, Proof: p})
	for _, want := range []string{"- shop.py:1-10, in pay\n    1 | xxx", "shop.py:21: `n > 100` became `n >= 100`", "more.\n", "only once"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
	if len(text) > 6200 || strings.Contains(text, token[:10]) {
		t.Errorf("the question has %d bytes, or a part of a secret:\n%s", len(text), text)
	}
}
