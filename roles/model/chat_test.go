package model_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

func env(pairs ...string) func(string) string {
	return func(name string) string {
		for _, pair := range pairs {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// serve opens a model, with no retries unless asked, on a server that gives these replies.
func serve(t testing.TB, settings model.Settings, replies ...modeltest.Reply) (model.Model, *modeltest.Server) {
	t.Helper()
	server := modeltest.New(t, modeltest.List(replies...))
	settings.Model, settings.BaseURL, settings.Retries = cmp.Or(settings.Model, "m"), server.URL, cmp.Or(settings.Retries, new(0))
	if settings.Getenv == nil {
		settings.Getenv = env()
	}
	client, err := model.Open(settings)
	if err != nil {
		t.Fatal(err)
	}
	return client, server
}

func ask(more ...model.Message) model.Request {
	return model.Request{System: "Be brief.", Tools: []model.Tool{{Name: "read"}}, Messages: append([]model.Message{{Role: model.User, Text: "Go."}}, more...)}
}

func sse(documents ...string) string {
	return "data: " + strings.Join(documents, "\n\ndata: ") + "\n\n"
}
func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func piece(head, name, arguments string) string {
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, head, name, arguments))
}

func summary(message model.Message) string {
	text := message.Text
	for _, call := range message.Calls {
		text += " " + call.Name + call.Arguments
	}
	return strings.TrimSpace(text)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); ok == strings.Contains(text, absent) {
			t.Errorf("want %s in:\n%s", part, text)
		}
	}
}

var hi, stop = delta(`"content":"hi"`), finish("stop")

var chatStreams = map[string]struct{ body, want string }{
	"OpenAI interleaves by index": {sse(piece(`"index":0,"id":"1",`, "a", ""), piece(`"index":1,"id":"2",`, "b", `{"y"`), piece(`"index":0,`, "", `{"x":1}`),
		piece(`"index":1,`, "", `:2}`), finish("tool_calls"), "[DONE]"), `a{"x":1} b{"y":2}`},
	"old Ollama gives every call index 0":   {sse(piece(`"index":0,"id":"1",`, "a", "{}"), piece(`"index":0,"id":"2",`, "a", `{"x":1}`), stop), `a{} a{"x":1}`},
	"Gemini has no index or ID, and stops":  {sse(piece(`"id":"",`, "a", `{"x":1}`), piece(`"id":"",`, "a", `{"x":2}`), stop), `a{"x":1} a{"x":2}`},
	"one ID for two calls":                  {sse(piece(`"index":0,"id":"1",`, "a", `{"x":1}`), piece(`"index":1,"id":"1",`, "a", `{"x":2}`), stop), `a{"x":1} a{"x":2}`},
	"the ID continues whatever the index":   {sse(piece(`"index":0,"id":"1",`, "a", `{"x"`), piece(`"index":1,"id":"1",`, "", `:1}`), stop), `a{"x":1}`},
	"ID and name on every piece":            {sse(piece(`"id":"1",`, "a", `{"x"`), piece(`"id":"1",`, "a", `:1}`), piece(`"id":"1",`, "a", ""), stop), `a{"x":1}`},
	"empty arguments":                       {sse(piece(`"id":"1",`, "a", ""), piece(`"id":"2",`, "b", ""), stop), `a{} b{}`},
	"arguments as an object":                {sse(delta(`"tool_calls":[{"id":"1","function":{"name":"a","arguments":{"x":1}}}]`), stop), `a{"x":1}`},
	"bad arguments reach the caller":        {sse(piece(`"id":"1",`, "a", `{x`), stop), `a{x`},
	"Azure starts with no choices":          {sse(`{"id":"","model":"","choices":[],"prompt_filter_results":[]}`, hi, stop), "hi"},
	"OpenRouter keeps the line alive":       {strings.Repeat(": OPENROUTER PROCESSING\n\n", 400) + sse(hi, stop), "hi"},
	"a null error is none":                  {sse(`{"error":null,"choices":[{"delta":{"content":"hi"}}]}`, stop), "hi"},
	"the word error is none":                {sse(delta(`"content":"error"`), stop), "error"},
	"content in parts":                      {sse(delta(`"content":[{"type":"text","text":"hi"}]`), stop), "hi"},
	"CRLF, no space, split data, no ending": {"event: x\r\ndata:{\"choices\":\r\ndata:[{\"delta\":{\"content\":\"hi\"}}]}\r\n\r\ndata:" + stop, "hi"},
	"a plain reply":                         {"{\n  \"choices\": [{\"message\": {\"content\": \"hi\"},\n\"finish_reason\": \"stop\"}]\n}\n", "hi"},
}

func TestChatStreams(t *testing.T) {
	for name, c := range chatStreams {
		client, _ := serve(t, model.Settings{}, modeltest.Reply{Body: c.body})
		reply, err := client.Complete(t.Context(), ask(model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "2"}}}))
		if got := summary(reply.Message); err != nil || got != c.want || reply.Usage != nil {
			t.Errorf("%s: got %s, usage %v, error %v", name, got, reply.Usage, err)
		}
		ids := map[string]bool{"": true, "2": true}
		for _, call := range reply.Message.Calls {
			if ids[call.ID] {
				t.Errorf("%s: the ID %q is not new", name, call.ID)
			}
			ids[call.ID] = true
		}
	}
}

func TestFailures(t *testing.T) {
	kinds := []error{model.ErrContextOverflow, model.ErrTruncated, model.ErrUnavailable, model.ErrQuota}
	overflow, truncated, unavailable, quota := kinds[0], kinds[1], kinds[2], kinds[3]
	for _, c := range []struct {
		status     int
		body, says string
		kind       error
	}{
		{200, sse(hi), "ended before", unavailable},
		{200, sse(hi, "[DONE]"), "ended before", unavailable},
		{200, sse(hi) + `data: {"choi`, "ended before", unavailable},
		{200, sse(hi, `{"choi`, stop), "not JSON", unavailable},
		{200, sse(piece(`"id":"1",`, "a", "{}"), finish("length")), "cut off", truncated},
		{200, sse(piece(`"id":"1",`, "a", `{"x`), finish("tool_calls"), `{"choices":[],"usage":{"completion_tokens":50}}`), "cut off", truncated},
		{200, sse(hi, finish("content_filter")), "filter", nil},
		{200, sse(hi, finish("error")), "gave up", unavailable},
		{200, ": wait\n\n" + sse(`{"error":{"message":"went away"}}`), "went away", unavailable},
		{200, sse(hi, `{"id":"x","error":{"code":502,"message":"upstream"},"choices":[{"finish_reason":"error"}]}`), "HTTP 502: upstream", unavailable},
		{200, `{"error":{"code":402,"message":"top up"}}`, "top up", quota},
		{200, `error: {"code":400,"message":"no","type":"exceed_context_size_error"}`, "no", overflow},
		{200, "<html>Welcome</html>", "base URL", nil},
		{502, "<html><h1>Bad \x1b[2Jgateway</h1></html>", "HTTP 502: Bad gateway", unavailable},
		{400, `[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum"}}]`, "400: The input", overflow},
		{400, `{"error":{"message":"no","code":"context_length_exceeded"}}`, "no", overflow},
		{400, `{"error":{"message":"Your input exceeds the context window"}}`, "Your", overflow},
		{400, `{"object":"error","message":"Maximum context length is 9"}`, "400: Maximum", overflow},
		{400, `{"type":"error","error":{"message":"prompt is too long"}}`, "400: prompt", overflow},
		{400, `{"message":"Input is too long for requested model."}`, "400: Input", overflow},
		{500, `{"error":"it is longer than the context length"}`, "500: it is", overflow},
		{413, " ", "Too Large", overflow},
		{429, `{"error":{"message":"pay","code":"insufficient_quota"}}`, "pay", quota},
		{400, `{"error":{"message":"filtered","code":"content_filter"}}`, "filtered", nil},
		{400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, "restart vLLM", nil},
		{401, `{"error":{"message":"bad key my-own-secret"}}`, "bad key [masked]; check", nil},
		{404, `{"detail":"Not Found"}`, "the model's name", nil},
		{408, " ", "408", unavailable}, {409, " ", "409", unavailable}, {429, " ", "429", unavailable}, {529, " ", "529", unavailable},
	} {
		client, _ := serve(t, model.Settings{MaxTokens: 50, APIKey: "my-own-secret"}, modeltest.Reply{Status: c.status, Body: c.body})
		reply, err := client.Complete(t.Context(), ask())
		if err == nil || !strings.Contains(err.Error(), c.says) || summary(reply.Message) != "" {
			t.Errorf("%s: got %q, %v", c.body, summary(reply.Message), err)
		}
		for _, kind := range kinds {
			if errors.Is(err, kind) != errors.Is(c.kind, kind) {
				t.Errorf("%s: %v is not of the kind %v", c.body, err, c.kind)
			}
		}
	}
}

func TestChatTurnsGoBackOnlyToTheirModel(t *testing.T) {
	first := sse(delta(`"reasoning_content":"hm","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]`),
		delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"},{"type":"reasoning.encrypted","data":"z"}]`),
		delta(`"tool_calls":[{"index":0,"id":"1","function":{"name":"read","arguments":"{bad"},"extra_content":{"google":{"thought_signature":"mine"}}}]`), stop)
	client, server := serve(t, model.Settings{Model: "gemini:a"}, modeltest.Reply{Body: first}, modeltest.Say("ok"))
	reply, err := client.Complete(t.Context(), ask())
	stored, _ := json.Marshal(reply.Message)
	var turn model.Message
	if err := errors.Join(err, json.Unmarshal(stored, &turn)); err != nil {
		t.Fatal(err)
	}
	second := ask(turn, model.Message{Role: model.ToolResult, CallID: "1"})
	if _, err := client.Complete(t.Context(), second); err != nil {
		t.Fatal(err)
	}
	wantIn(t, string(server.Requests()[1].Body), `"thought_signature":"mine"`, `"reasoning_content":"hm"`, `"text":"ab","signature":"s"`, `"data":"z"`,
		`{"id":"1","type":"function","function":{"name":"read","arguments":"{}"}`, `"content":"(no output)"`, `"parameters":{"type":"object"`)
	for name, want := range map[string]string{"gemini:b": "skip_thought_signature_validator", "deepseek:c": `"reasoning_content":""`, "vllm:d": "!reasoning"} {
		other, server := serve(t, model.Settings{Model: name}, modeltest.Say("ok"))
		if _, err := other.Complete(t.Context(), second); err != nil {
			t.Fatal(err)
		}
		wantIn(t, string(server.Requests()[0].Body), want, "!mine", "!reasoning_details")
	}
}

func TestChatRequestFields(t *testing.T) {
	for _, c := range []struct {
		settings model.Settings
		want     []string
	}{
		{model.Settings{}, []string{"!temperature", "!top_p", `!"n"`, "!tool_choice", "!_tokens", `"include_usage":true`, `"stream":true`}},
		{model.Settings{Model: "ollama:qwen3:8b", MaxTokens: 9, Temperature: new(0.0)}, []string{`"model":"qwen3:8b"`, `"max_tokens":9`, `"temperature":0`}},
		{model.Settings{Model: "gpt-6-astra", MaxTokens: 9}, []string{`"model":"gpt-6-astra"`, `"max_completion_tokens":9`, `"tools"`}},
		{model.Settings{Model: "azure:mine", MaxTokens: 9, Effort: "low"}, []string{`"max_completion_tokens":9`, `"reasoning_effort":"low"`}},
		{model.Settings{Model: "openrouter:anthropic/claude"}, []string{`"cache_control":{"type":"ephemeral"}`}},
		{model.Settings{Extra: map[string]json.RawMessage{"top_k": []byte("20")}}, []string{`"top_k":20`}},
	} {
		client, server := serve(t, c.settings, modeltest.Say("ok"))
		if _, err := client.Complete(t.Context(), ask()); err != nil {
			t.Fatal(err)
		}
		wantIn(t, string(server.Requests()[0].Body), c.want...)
	}
}

func TestOpenRoutersCostAndThinkingWin(t *testing.T) {
	body := sse(delta(`"reasoning":"hm"`), hi, stop, `{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":5,"completion_tokens":2,"cost":0.25}}`)
	client, _ := serve(t, model.Settings{Price: &model.Price{Input: 1}}, modeltest.Reply{Body: body})
	request, thought := ask(), ""
	request.OnThinking = func(piece string) { thought += piece }
	if reply, err := client.Complete(t.Context(), request); err != nil || *reply.Usage.CostUSD != 0.25 || thought != "hm" {
		t.Errorf("got %+v, thought %q, error %v", reply.Usage, thought, err)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	other := modeltest.New(t, modeltest.List(modeltest.Say("ok")))
	client, _ := serve(t, model.Settings{}, modeltest.Reply{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {other.URL + "/chat/completions"}}})
	if _, err := client.Complete(t.Context(), ask()); err == nil || !strings.Contains(err.Error(), other.URL) || len(other.Requests()) > 0 {
		t.Errorf("got %v after %d requests elsewhere", err, len(other.Requests()))
	}
}
