package tape

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/wire"
)

func post(t *testing.T, transport http.RoundTripper, url, body string) (int, string) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	request.Header.Set("Accept-Encoding", "br")
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func stream(events ...string) string {
	return ": keep-alive\r\n\r\ndata: " + strings.Join(events, "\r\n\r\ndata: ") + "\r\n\r\n"
}

func pieces(calls ...string) string {
	for i, call := range calls {
		calls[i] = `{"choices":[{"delta":{"tool_calls":[` + call + `]}}]}`
	}
	return stream(append(calls, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")...)
}

var streams = []struct{ name, path, body, want string }{
	{"interleaved pieces", "/chat/completions", pieces(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\""}}`, `{"index":1,"id":"2","function":{"name":"b"}}`,
		`{"index":0,"function":{"arguments":": 1.0}"}}`), `a {"x":1.0}, b {}`},
	{"one index for all", "/chat/completions", pieces(`{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}`, `{"index":0,"id":"2","function":{"name":"a","arguments":{"y":2}}}`), `a {}, a {"y":2}`},
	{"no ids", "/chat/completions", pieces(`{"function":{"name":"a","arguments":"[1]"}}`, `{"function":{"name":"b","arguments":"{oops"}}`), `a {"_value":[1]}, b {"_raw":"{oops"}`},
	{"cut short", "/chat/completions", stream(`{"choices":[{"delta":{"content":"Do"}}]}`), ""},
	{"error in the stream", "/chat/completions", stream(`{"choices":[{"delta":{},"finish_reason":"error"}],"error":{"message":"x"}}`), ""},
	{"items only", "/responses", stream(`{"type":"response.output_item.done","item":{"type":"reasoning"}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"1","name":"a","arguments":"{}"}}`, `{"type":"response.completed","response":{"id":"r"}}`), `a {}`},
	{"failed", "/responses", stream(`{"type":"response.failed","response":{"output":[]}}`), ""},
	{"blocks", "/messages", stream(`{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"a","input":{}}}`, `{"type":"ping"}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"x\":"}}`, `{"type":"content_block_delta","index":1,"delta":{"partial_json":"true}"}}`, `{"type":"message_stop"}`), `a {"x":true}`},
}

func TestCompressedStreamsAreRecordedAndPassUnchanged(t *testing.T) {
	for _, test := range streams {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			_, _ = io.WriteString(packed, test.body)
		}))
		recorder := new(Recorder)
		_, body := post(t, recorder, upstream.URL+test.path, `{"stream": true}`)
		upstream.Close()
		got := ""
		for _, turn := range recorder.Cassette().Turns {
			got += turn.String()
		}
		if got != test.want || body != test.body {
			t.Errorf("%s: recorded %s, passed on %q", test.name, got, body)
		}
	}
}

func TestTheProxyHoldsNoStreamBackAndKeepsNoKey(t *testing.T) {
	const key = "sk-proj-abcdefghijklmnopqrstuvwxyz0123456789ABCD"
	received := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"%s %s"}}]}`+"\n\n", r.URL.Path, r.Header.Get("X-Api-Key"))
		w.(http.Flusher).Flush()
		<-received
		fmt.Fprint(w, pieces())
	}))
	defer upstream.Close()
	recorder := new(Recorder)
	server, err := recorder.Serve(func(name string) string {
		return map[string]string{"OPENAI_BASE_URL": upstream.URL + "/api/v1/", "ANTHROPIC_BASE_URL": upstream.URL}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	request, _ := http.NewRequest(http.MethodPost, server.root+"/openai/api/v1/chat/completions", strings.NewReader("{}"))
	request.Header.Set("X-Api-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	first, _ := bufio.NewReader(response.Body).ReadString('\n')
	close(received)
	_, _ = io.Copy(io.Discard, response.Body)
	saved, _ := recorder.Cassette().Encode()
	if !strings.Contains(first, key) || strings.Contains(string(saved), key) || !strings.Contains(string(saved), `"/api/v1/chat/completions `) {
		t.Errorf("passed on %s\nsaved %s", first, saved)
	}
}

func payments() *contract.Cassette {
	pay := func(id string, n int) contract.Call {
		return contract.Call{ID: id, Function: "pay", Arguments: fmt.Appendf(nil, `{"n":%d,"to":"me"}`, n), Result: fmt.Appendf(nil, "%d", n*10)}
	}
	return contract.NewCassette([]contract.Turn{
		{Role: contract.User, Content: new("Pay.")},
		{Role: contract.Assistant, Calls: []contract.Call{pay("1", 1)}},
		{Role: contract.Assistant, Content: new("Paid.")},
		{Role: contract.User, Content: new("Twice."), Agent: "2"},
		{Role: contract.Assistant, Calls: []contract.Call{pay("2", 2), pay("3", 3)}, Agent: "2"},
	})
}

func TestReplayMatchesOnDecisions(t *testing.T) {
	ask := func(prompt string) string { return `{"messages":[{"role":"user","content":"` + prompt + `"}]}` }
	followUp := func(arguments, last string) string {
		return `{"messages":[{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"pay","arguments":` + arguments + `}}]},` + last + `]}`
	}
	const result = `{"role":"tool","tool_call_id":"1","content":"something else"}`
	same := followUp(`{"to":"me","n":1.0}`, result)
	for _, test := range []struct {
		name     string
		requests []string
		want     *Divergence
	}{
		{"other words and results", []string{ask("Pay now."), same, ask("Again.")}, nil},
		{"conversations in another order", []string{ask("Twice."), ask("Pay."), same}, nil},
		{"other arguments", []string{ask("Pay."), followUp(`{"n":9}`, result)}, &Divergence{1, `pay {"n":1,"to":"me"}`, `pay {"n":9}`}},
		{"no result", []string{ask("Pay."), followUp(`{"n":1,"to":"me"}`, `{"role":"user","content":"Well?"}`)}, &Divergence{1, `a result of pay {"n":1,"to":"me"}`, `the user message "Well?"`}},
		{"a tool is gone", []string{`{"tools":[{"function":{"name":"look"}}]}`}, &Divergence{1, `pay {"n":1,"to":"me"}`, "the agent no longer offers pay"}},
		{"stops early", []string{ask("Pay.")}, &Divergence{2, `a request, to be answered with "Paid."`, "the agent stopped"}},
		{"goes on", []string{ask("Pay."), same, ask("Twice."), ask("More.")}, &Divergence{5, "the end of the run", `another request, after the user message "More."`}},
	} {
		player := NewPlayer(payments())
		for _, body := range test.requests {
			post(t, player, "/v1/chat/completions", body)
		}
		if got, _ := errors.AsType[*Divergence](player.Finish()); (got == nil) != (test.want == nil) || got != nil && *got != *test.want {
			t.Errorf("%s: %v", test.name, got)
		}
	}
}

func TestToolResultsComeFromAQueue(t *testing.T) {
	player := NewPlayer(payments())
	for _, step := range [][2]string{{"", "200 10"}, {`{"to":"me","n":3}`, "200 30"}, {`{"n":2}`, "409"}, {`{"n":2,"to":"me"}`, "200 20"}, {"", "409"}} {
		if status, body := post(t, player, "/tools/pay", step[0]); !strings.HasPrefix(fmt.Sprint(status, " ", body), step[1]) {
			t.Errorf("%q: got %d %s", step[0], status, body)
		}
	}
	if got, _ := errors.AsType[*Divergence](player.Finish()); got == nil || got.Turn != 4 || got.Actual != `pay {"n":2}` {
		t.Errorf("got %v", got)
	}
}

func FuzzBodies(f *testing.F) {
	for _, test := range streams {
		f.Add(test.body)
	}
	f.Add(`{"stream":true,"previous_response_id":"resp_turn_1","input":[{"type":"function_call_output","call_id":"1"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for api, path := range map[wire.API]string{wire.Chat: "/chat/completions", wire.Responses: "/responses", wire.Messages: "/messages"} {
			if _, err := contract.NewCassette([]contract.Turn{*recorded("", wire.ParseReply(api, []byte(body)).Reply().Calls)}).Encode(); err != nil {
				t.Error(err)
			}
			if status, answer := post(t, NewPlayer(payments()), path, body); status == http.StatusOK && !wire.ParseReply(api, []byte(answer)).Finished {
				t.Errorf("unreadable answer %s", answer)
			}
		}
	})
}
