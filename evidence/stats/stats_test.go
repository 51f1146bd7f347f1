package stats

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

func TestSummarize(t *testing.T) {
	store := testkit.NewRepo(t, nil).Open().Store
	run := func(kind, agent string, events ...evidence.Event) {
		log, err := store.Begin(t.Context(), evidence.Start{Kind: kind, Agent: agent}, nil)
		for i := 0; err == nil && i < len(events); i++ {
			err = log.Append(t.Context(), events[i])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	end := func(verdict evidence.Verdict, attempts int) evidence.Event {
		return evidence.Event{Type: evidence.EventEnd, Status: evidence.Finished, Result: &evidence.Result{Verdict: verdict, Iterations: attempts}}
	}
	gate := func(name, comparison string, ms int64, cached bool) evidence.Event {
		return evidence.Event{Type: evidence.EventGate, Text: comparison, Gate: &evidence.GateResult{Name: name, DurationMS: ms, Cached: cached, Evidence: "ev-1"}}
	}
	call := func(model string, cost *float64) evidence.Event {
		return evidence.Event{Type: evidence.EventModelEnd, Model: &evidence.ModelCall{Name: model, Usage: &evidence.Usage{InputTokens: 100, OutputTokens: 10, CostUSD: cost}}}
	}
	caught := evidence.Event{Type: evidence.EventVerdict, Result: &evidence.Result{Findings: []evidence.Finding{{Code: "FLAKY", Gate: "unit", Test: "TestClock"}},
		Claims: []evidence.Claim{{Text: "all pass", Status: evidence.Contradicted}, {Text: "lint passes", Status: evidence.Supported}}}}

	run("run", "big", call("big", new(0.5)), call("small", new(0.25)), gate("unit", "", 100, false), gate("unit", "old checks, old code", 9000, false), caught, caught,
		evidence.Event{Type: evidence.EventEnd, Status: evidence.Interrupted}, evidence.Event{Type: evidence.EventResume}, end(evidence.Verified, 4))
	run("hook", "claude", gate("unit", "", 300, false), gate("lint", "", 900, false), caught, end(evidence.Rejected, 0))
	run("hook", "claude", gate("unit", "", 9000, true), end(evidence.Verified, 0))
	run("run", "local", call("small", nil))
	run("verify", "", end(evidence.Unverified, 0))
	run("exec", "", end("", 0))

	summary, err := Summarize(t.Context(), store, time.Time{}, "month")
	data, _ := json.Marshal(summary)
	for _, want := range []string{
		`"total","runs":5,"verified":2,"rejected":1,"unverified":1,"no_verdict":1,"attempts_to_green":3,"false_claims":2,"model_calls":3,"input_tokens":300,"output_tokens":30,"cost_usd":null,"known_cost_usd":0.75`,
		`"agents":[{"name":"claude","runs":2,"verified":1,"rejected":1,"unverified":0,"no_verdict":0,"attempts_to_green":2,"false_claims":1,"model_calls":0`,
		`"attempts_to_green":4,"false_claims":1,"model_calls":2,"input_tokens":200,"output_tokens":20,"cost_usd":0.75`,
		`"models":[{"name":"small","model_calls":2,"input_tokens":200,"output_tokens":20,"cost_usd":null,"known_cost_usd":0.25}`,
		`"flaky_tests":[{"gate":"unit","test":"TestClock","runs":2,`,
		`"slowest_gates":[{"name":"lint","runs":1,"median_ms":900,"max_ms":900},{"name":"unit","runs":2,"median_ms":200,"max_ms":300}]`,
	} {
		if err != nil || !strings.Contains(string(data), want) {
			t.Errorf("lacks %s: %v\n%s", want, err, data)
		}
	}
	if later, err := Summarize(t.Context(), store, time.Now().Add(time.Hour), "day"); err != nil || later.Total.Runs != 0 {
		t.Errorf("since an hour from now: %+v, %v", later, err)
	}
}

func TestAWeekStartsOnMonday(t *testing.T) {
	for day, want := range map[int]string{1: "2026-02-23", 2: "2026-03-02", 8: "2026-03-02"} {
		if got := Period("week").name(time.Date(2026, 3, day, 12, 0, 0, 0, time.Local)); got != want {
			t.Errorf("March %d is in the week of %s, want %s", day, got, want)
		}
	}
}

func TestWhatIsKeptFollowsTheLog(t *testing.T) {
	store := testkit.NewRepo(t, nil).Open().Store
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	expect := func(since time.Time, want string) {
		t.Helper()
		for range 2 {
			summary, err := Summarize(t.Context(), store, since, "day")
			if total, _ := json.Marshal(summary.Total); err != nil || !strings.Contains(string(total), want) {
				t.Fatalf("lacks %s: %s, %v", want, total, err)
			}
		}
	}
	log, err := store.Begin(t.Context(), evidence.Start{Kind: "run"}, nil)
	check(err)
	expect(time.Time{}, `"runs":1,"verified":0`)
	free := &evidence.ModelCall{Usage: &evidence.Usage{CostUSD: new(0.0)}}
	check(log.Append(t.Context(), evidence.Event{Type: evidence.EventModelEnd, Model: free}))
	check(log.End(t.Context(), &evidence.Result{Verdict: evidence.Verified}, nil))
	expect(time.Time{}, `"runs":1,"verified":1`)
	expect(time.Time{}, `"cost_usd":0,`)

	time.Sleep(time.Millisecond)
	between := time.Now()
	_, err = store.Begin(t.Context(), evidence.Start{Kind: "verify"}, nil)
	check(err)
	expect(between, `"runs":1,"verified":0`)
	check(kept.Put(t.Context(), store, between.UTC().Format(time.DateOnly), []byte("damaged")))
	expect(time.Time{}, `"runs":2,"verified":1`)
}
