package report

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

// markup would run, or fetch something, wherever it was not shown as text.
const markup = `</pre></title></script>"'><img src=x onerror="window.ran=1"><script>window.ran=1</script>`

// A story is a run that a test writes.
type story struct {
	t testing.TB
	*evidence.Workspace
	repo *testkit.Repo
	log  *evidence.Log
	base evidence.TreeID
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStory(t testing.TB, title string) *story {
	s := &story{t: t, repo: testkit.NewRepo(t, testkit.Files{"cart.py": "def total():\n    return 1\n", "old name.txt": "one\ntwo\nthree\n"})}
	s.Workspace = s.repo.Open()
	s.base = must(s.Snapshot(t.Context()))
	s.log = must(s.Store.Begin(t.Context(), evidence.Start{Kind: "run", Title: title, Agent: title, Task: title, Policy: title, Base: s.base, Dir: s.Root}, nil))
	return s
}

func (s *story) add(events ...evidence.Event) {
	for _, event := range events {
		if err := s.log.Append(s.t.Context(), event); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *story) gate(name, line string) evidence.GateResult {
	record := must(s.Exec(s.t.Context(), evidence.Command{Line: line, Run: s.log.ID()}))
	gate := evidence.GateResult{Name: name, Kind: "test", Command: line, Outcome: evidence.Passed, Evidence: record.ID}
	if !record.Succeeded() {
		gate.Outcome = evidence.Failed
	}
	s.add(evidence.Event{Type: evidence.EventGate, Attempt: 1, Gate: &gate, Evidence: []evidence.RecordID{record.ID}})
	return gate
}

func (s *story) end(result evidence.Result) {
	result.Base, result.Tree = s.base, must(s.Snapshot(s.t.Context()))
	s.add(evidence.Event{Type: evidence.EventVerdict, Attempt: 1, Result: &result}, evidence.Event{Type: evidence.EventEnd, Status: evidence.Finished, Result: &result})
}

func (s *story) page() string {
	var page strings.Builder
	if err := Write(s.t.Context(), &page, s.Store, "", s.Workspace); err != nil {
		s.t.Fatal(err)
	}
	return page.String()
}

// rejectedStory has every part of a page, with the text given in each field that a model or a command controls.
func rejectedStory(t testing.TB, text string) *story {
	s := newStory(t, text)
	s.repo.Write(testkit.Files{"cart.py": "def total():\n    return 2 # " + text + "\n", "<b>.txt": "x\n", "out": "\x1b[31mFAILED\x1b[0m " + text + "\n"})
	s.add(
		evidence.Event{Type: evidence.EventTurn, Role: text, Attempt: 1, Text: text},
		evidence.Event{Type: evidence.EventModelEnd, Role: text, Text: text, Model: &evidence.ModelCall{Name: text, Usage: &evidence.Usage{InputTokens: 1200, OutputTokens: 34}}},
		evidence.Event{Type: evidence.EventToolEnd, Role: text, Tool: &evidence.ToolCall{Name: text, Result: text, Arguments: fmt.Appendf(nil, "%q", text)}},
		evidence.Event{Type: evidence.EventTurnEnd, Role: text, Attempt: 1, Text: text, Tree: s.base},
	)
	gate := s.gate(text, "cat out; exit 1")
	s.end(evidence.Result{Verdict: evidence.Rejected, Summary: text, Gates: []evidence.GateResult{gate}, Notes: []string{text},
		Claims: []evidence.Claim{{Text: "a true claim", Status: evidence.Supported, Level: 1, Evidence: gate.Evidence}, {Text: "a false claim", Reason: text, Status: evidence.Contradicted}},
		State:  []evidence.StateResult{{Name: text, Outcome: evidence.Failed, Query: text, Expected: "paid", Observed: text}},
		Findings: []evidence.Finding{{Code: "TEST_EDITED", Verdict: evidence.Rejected, Message: text, Test: text, File: text, Detail: text,
			Before: "assert total() == 1", After: "assert True", Evidence: gate.Evidence}},
		Progress: &evidence.TestProgress{New: []string{text}}})
	return s
}

func wantInOrder(t *testing.T, page string, parts ...string) {
	t.Helper()
	rest := html.UnescapeString(page)
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", part, plainPart(page))
		}
	}
}

func plainPart(page string) string {
	_, body, _ := strings.Cut(page, "<main")
	return body[:min(len(body), 8000)]
}

func TestPageHasEachPartInOrder(t *testing.T) {
	s := rejectedStory(t, "some words")
	page := s.page()
	wantInOrder(t, page, `"verdict">rejected`, "TEST_EDITED", "a false claim", "a true claim", `<span class="c1">FAILED</span> some words`,
		"Before", "assert total() == 1", "After", "assert True", "Expected", "paid", "Observed",
		`data-n="2">-    return 1`, `data-n="2">+    return 2`, "Attempt 1", "1,200", "34", ">unknown<")
	if strings.Contains(page, s.Root) || strings.Contains(page, "$0.00") || regexp.MustCompile(`(src|href)="[^#d]`).MatchString(page) {
		t.Errorf("the page names the work tree, invents a cost, or refers to something outside itself:\n%s", plainPart(page))
	}
}

func TestOnlyAFinishedRunShowsAVerdict(t *testing.T) {
	s := newStory(t, "task")
	s.gate("unit", "echo early")
	wantInOrder(t, s.page(), `"verdict">running`, "no final verdict", "unit", "early")
	s.add(evidence.Event{Type: evidence.EventVerdict, Result: &evidence.Result{Verdict: evidence.Verified}})
	wantInOrder(t, s.page(), `"verdict">running`, "latest judgement, which was verified")
	s.add(evidence.Event{Type: evidence.EventEnd, Status: evidence.Errored, Text: "out of quota"})
	wantInOrder(t, s.page(), `"verdict">error`, "out of quota")
	s.add(evidence.Event{Type: evidence.EventResume}, evidence.Event{Type: evidence.EventPause, Text: "which column?"})
	wantInOrder(t, s.page(), `"verdict">paused`, "which column?")
	s.add(evidence.Event{Type: evidence.EventResume})
	s.end(evidence.Result{Verdict: evidence.Unverified})
	wantInOrder(t, s.page(), `"verdict">unverified`, "No file differs", "out of quota", "resumed")
}

func TestWhatIsMissingIsSaid(t *testing.T) {
	s := newStory(t, "task")
	s.repo.Write(testkit.Files{"new": "x"})
	s.end(evidence.Result{Verdict: evidence.Verified, Gates: []evidence.GateResult{{Name: "unit", Evidence: "ev-000000000000"}}})
	for _, differ := range []Differ{nil, testkit.NewRepo(t, nil).Open()} {
		var page strings.Builder
		if err := Write(t.Context(), &page, s.Store, "", differ); err != nil {
			t.Fatal(err)
		}
		wantInOrder(t, page.String(), "This record is not in the store", "The diff is not available")
	}
}

func TestDiff(t *testing.T) {
	s := newStory(t, "task")
	key := "ghp_" + strings.Repeat("aB3", 12)
	s.repo.Sh(`mv "old name.txt" "new name.txt" && chmod +x cart.py && printf '\0\1' > logo.png && seq 2000 > long`)
	s.repo.Write(testkit.Files{"key.py": "token = '" + key + "'\n", "tab\t.py": "-- x\nrun()\r# harmless\n\u202e\n"})
	s.end(evidence.Result{Verdict: evidence.Verified})
	page := s.page()
	wantInOrder(t, page, ">cart.py<", "mode 100755", ">logo.png<", "new · binary", ">long<", "+2000 −0", "Not shown: 501 more lines",
		">new name.txt<", "was old name.txt", ">tab\t.py<", "+-- x", "+run()‹U+000D›# harmless", "‹U+202E›")
	if strings.Contains(page, key) {
		t.Error("the diff shows a key")
	}
}

func TestARemovedPrivateKeyIsNotShown(t *testing.T) {
	s, body := newStory(t, "task"), strings.Repeat("MIIEvQ0a", 8)
	s.repo.Write(testkit.Files{"key.pem": "-----BEGIN " + "PRIVATE KEY-----\n" + body + "\n" + body + "\n-----END PRIVATE KEY-----\n"})
	s.base = must(s.Snapshot(t.Context()))
	s.repo.Sh("rm key.pem")
	s.end(evidence.Result{Verdict: evidence.Verified})
	page := s.page()
	if wantInOrder(t, page, ">key.pem<"); strings.Contains(page, body) {
		t.Error("the diff shows the key")
	}
}

func TestAHugeLogMakesASmallPage(t *testing.T) {
	s := newStory(t, "task")
	gate := s.gate("unit", "echo first$((1)); yes 'a line of output' | head -c 8000000; echo last$((1))")
	for i := range maxSteps + 50 {
		s.add(evidence.Event{Type: evidence.EventTurn, Role: "executor", Text: fmt.Sprint("turn ", i, strings.Repeat(" word", 2000))})
	}
	s.end(evidence.Result{Verdict: evidence.Verified, Gates: []evidence.GateResult{gate}})
	page := s.page()
	wantInOrder(t, page, "first1", "bytes cut", "last1", "8.0 MB of output", "Not shown: 52 earlier steps", "turn 449")
	if len(page) > 2<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestColoured(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[1;32mb\r\nc\x1b[mD":                  "a<span class=\"c2 bold\">b</span>\n<span class=\"c2 bold\">c</span>D",
		"\x1b[38;5;9;1mx":                           `<span class="c1 bold">x</span>`,
		"\x1b[38;2;0;255;0mx\x1b[39my":              `<span class="c2">x</span>y`,
		"\x1b[38:2::0:0:255mx":                      `<span class="c4">x</span>`,
		"\x1b[31;41mhidden\x1b[8m":                  `<span class="label c1">hidden</span>`,
		"10%\x1b[33m\r\x1b[K100%\n":                 "<span class=\"c3\">100%</span>\n",
		"\x1b]8;;javascript:x\x07<a>\x1b]8;;\x07\a": "&lt;a&gt;",
		"\x1b[38;5mx\xff":                           "x\ufffd",
	} {
		if got := string(coloured(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzForeignText(f *testing.F) {
	f.Add("\x1b[1;38;5;200m" + markup + "\r\x1b[0m\n")
	f.Add("diff --git \"a/\\t\" \"b/\\t\"\nrename to x\n@@ -1 +1 @@\n-a\n+b\n\\ No newline\n")
	ownTags := regexp.MustCompile(`<span class="[a-z0-9 ]*">|</span>`)
	f.Fuzz(func(t *testing.T, text string) {
		if rest := ownTags.ReplaceAllString(string(coloured(text)), ""); strings.ContainsAny(rest, "<>\"\x1b\r") {
			t.Errorf("%q comes through as %q", text, rest)
		}
		if d := parseDiff(text); d.Added+d.Removed > strings.Count(text, "\n") {
			t.Errorf("%q has more changed lines than lines", text)
		}
	})
}

func TestServerAnswersOnlyItsOwnUser(t *testing.T) {
	s := rejectedStory(t, "some words")
	run, private := string(s.log.ID()), must(s.Store.Begin(t.Context(), evidence.Start{Task: "some words"}, nil)).ID()
	handler := Handler(s.Store, Options{Token: "secret", Allow: func(_ context.Context, id evidence.RunID) error {
		return map[evidence.RunID]error{private: errors.New("not this one")}[id]
	}})
	for _, c := range []struct {
		request, header, value string
		want                   int
	}{
		{"GET http://127.0.0.1:7/?token=secret", "", "", 200},
		{"GET http://localhost:7/runs/" + run[:6] + "?token=secret", "", "", 200},
		{"GET http://[::1]:7/events?run=" + run, "Authorization", "Bearer secret", 200},
		{"GET http://127.0.0.1:7/runs/none?token=secret", "", "", 404},
		{"GET http://127.0.0.1:7/runs/" + string(private) + "?token=secret", "", "", 403},
		{"GET http://127.0.0.1:7/events?token=secret&run=" + string(private), "", "", 403},
		{"POST http://127.0.0.1:7/?token=secret", "", "", 405},
		{"GET http://127.0.0.1:7/", "", "", 401},
		{"GET http://127.0.0.1:7/runs/" + run + "?token=secre", "", "", 401},
		{"GET http://127.0.0.1:7/events?run=" + run, "", "", 401},
		{"GET http://example.com:7/?token=secret", "", "", 403},
		{"GET http://localhost.example.com:7/?token=secret", "", "", 403},
		{"GET http://127.0.0.1:7/?token=secret", "Origin", "http://127.0.0.1:8", 403},
	} {
		method, address, _ := strings.Cut(c.request, " ")
		request, response := httptest.NewRequest(method, address, nil), httptest.NewRecorder()
		request.Header.Set(c.header, c.value)
		handler.ServeHTTP(response, request)
		if shown := strings.Contains(response.Body.String(), "some words"); response.Code != c.want || shown != (c.want == http.StatusOK) {
			t.Errorf("%+v: status %d, run shown: %v", c, response.Code, shown)
		}
	}
}

// BenchmarkHugeLog sets the page for 100 MB of output beside reading that output once.
func BenchmarkHugeLog(b *testing.B) {
	s := newStory(b, "task")
	gate := s.gate("unit", `yes "$(printf '\033[32mok\033[0m a line of test output')" | head -c 100000000`)
	s.end(evidence.Result{Verdict: evidence.Verified, Gates: []evidence.GateResult{gate}})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			output := must(s.Store.Open(b.Context(), must(s.Store.Record(b.Context(), gate.Evidence)).Output))
			must(io.Copy(io.Discard, output))
			output.Close()
		}
	})
	b.Run("report", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			b.ReportMetric(float64(len(s.page())), "page-bytes")
		}
	})
	b.Run("browser", func(b *testing.B) {
		browser, address := newBrowser(b), saved(b, s.page())
		for b.Loop() {
			browser.open(address)
			browser.press("e")
			browser.want(`document.querySelector("pre").scrollHeight > 10000`)
		}
	})
}
