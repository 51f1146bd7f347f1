package view

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flow/flow/evidence"
)

func TestALogHasRareLinesOnALongGate(t *testing.T) {
	for usual, want := range map[time.Duration]string{
		130 * time.Second: "running test, which takes about 2m10s\n  still running test  1m0s of about 2m10s\n" +
			"  still running test  2m0s of about 2m10s\n  still running test  4m0s, longer than the usual 2m10s\n",
		0: "running test\n  still running test  1m0s\n  still running test  2m0s\n  still running test  4m0s\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			progress, gate := NewProgress(&out), &evidence.GateResult{Name: "test", DurationMS: usual.Milliseconds()}
			progress.Show(evidence.Event{Type: evidence.EventGateStart, Gate: gate})
			time.Sleep(5 * time.Minute)
			progress.Show(evidence.Event{Type: evidence.EventGate, Gate: gate})
			time.Sleep(5 * time.Minute)
			if progress.Close(); out.String() != want {
				t.Errorf("got %q, want %q", out.String(), want)
			}
		})
	}
}

func TestTheLiveLineHoldsAGateAgainstItsUsualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := NewProgress(&out)
		progress.live = true
		progress.Show(evidence.Event{Type: evidence.EventGateStart, Gate: &evidence.GateResult{Name: "test", DurationMS: 130_400}})
		time.Sleep(42*time.Second + redrawEvery/2)
		if progress.Close(); !strings.HasSuffix(out.String(), clearLine+"test  42s of about 2m10s"+clearLine) {
			t.Errorf("it ends with %q", out.String()[out.Len()-60:])
		}
	})
}

func TestEachViewSaysThatOnlyAPartRan(t *testing.T) {
	result := evidence.Result{Gates: []evidence.GateResult{{Name: "test", Outcome: evidence.Deferred, Selected: &evidence.Selection{Tests: 12, Of: 1500}}}}
	var table, annotations, junit strings.Builder
	To(&table).Result(result)
	Annotations(&annotations, result)
	if err := JUnit(&junit, result); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{table.String(), annotations.String(), junit.String()} {
		if !strings.Contains(text, "12 of 1,500 tests") {
			t.Errorf("it is not in:\n%s", text)
		}
	}
}
