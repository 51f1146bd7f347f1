package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/flow/flow/evidence"
)

const diff = `diff --git a/a.go b/a.go
--- a/a.go
+++ b/a.go
@@ -1,4 +1,11 @@
 /*
+	prose
 */
-old()
+func f() {
+	if a {
+		b()
+		c()
+	} // done
 	d()
+	e()
+	g()
`

func TestAgreement(t *testing.T) {
	reference, err := readCoverage("mode: set\nm/a.go:1.1,5.7 1 1\nm/a.go:5.7,8.3 2 0\nm/a.go:9.2,10.5 2 0\nm/a.go:9.2,10.5 2 1\n", "m/")
	if err != nil {
		t.Fatal(err)
	}
	proof := &evidence.Proof{
		Ran:        []evidence.Lines{{File: "a.go", Line: 5}},
		Unrun:      []evidence.Lines{{File: "a.go", Line: 6}, {File: "a.go", Line: 10, EndLine: 11}},
		Unmeasured: []evidence.Unmeasured{{File: "b.sql"}},
	}
	var got tally
	disagreements := got.add(addedLines(diff), reference, judgement{Result: evidence.Result{Proof: proof}})
	want := tally{commits: 1, lines: 5, same: 3, counted: 3, countedSame: 2, referenceUnrun: 2, flowUnrun: 2, onlyFlow: 1, unmeasured: 1}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if want := []string{"a.go:7, by flow not counted: c()", "a.go:10, by flow never ran: e()"}; !slices.Equal(disagreements, want) {
		t.Errorf("got %q, want %q", disagreements, want)
	}
}

func TestReadCoverage(t *testing.T) {
	for _, report := range []string{"SF:a\nDA:1,3\nDA:4,0\nend_of_record\n", `{"src_stats": {"a": {"covered_lines": [1], "violation_lines": [4]}}}`} {
		if got, err := readCoverage(report, ""); err != nil || !maps.Equal(got, coverage{{"a", 1}: true, {"a", 4}: false}) {
			t.Errorf("%q: got %v, %v", report, got, err)
		}
	}
	if _, err := readCoverage("mode: set\n", ""); err == nil {
		t.Error("an empty report would agree with anything")
	}
}

func TestFigures(t *testing.T) {
	if got := ranges(addedLines(diff)); !slices.Equal(got, []string{"a.go:2-2", "a.go:4-8", "a.go:10-11"}) {
		t.Errorf("ranges: got %q", got)
	}
	if got := share(9799, 10000); got != "9799 of 10000 (97.9%)" {
		t.Errorf("share: got %q", got)
	}
	if got := percentMore([]float64{5, 1}, []float64{4, 2}); !slices.Equal(got, []float64{25, -50}) {
		t.Errorf("percentMore: got %v", got)
	}
	var got half
	unrun := &evidence.Proof{Unrun: []evidence.Lines{{File: "a", Line: 1}}}
	for _, r := range []evidence.Result{{Verdict: evidence.Verified, Proof: unrun}, {Verdict: evidence.Rejected, Proof: unrun}, {Verdict: evidence.Verified}} {
		got.add(judgement{Result: r})
	}
	if want := (half{patches: 3, unrun: 2, unmeasured: 1, verified: 2, verifiedUnrun: 1}); got != want {
		t.Errorf("half: got %+v, want %+v", got, want)
	}
}
