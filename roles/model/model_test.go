package model_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

var apis = []model.API{model.Chat, model.Responses, model.Messages}

func TestAToolLoopOverEachAPI(t *testing.T) {
	usage := evidence.Usage{InputTokens: 1000, OutputTokens: 100, CacheReadTokens: 600, CacheWriteTokens: 300}
	picture := model.Image{MediaType: "image/png", Data: []byte{1, 2, 3}}
	for api, want := range map[model.API][]string{
		model.Chat:      {`"reasoning_content":"Hm."`, "Bearer k"},
		model.Responses: {`"encrypted_content":"sealed_scripted_0"`, `"store":false`, `"strict":false`, `"include":["reasoning.encrypted_content"]`, "Bearer k"},
		model.Messages:  {`"signature":"sealed_scripted_0","thinking":"Hm."`, `"is_error":true`, `"text":"More.","cache_control":{"type":"ephemeral"}`, `"text":"Be brief.","cache_control"`, "key k"},
	} {
		first := modeltest.Reply{Text: "Look.", Thinking: "Hm.", Usage: &usage}.And("read", `{"path":"é"}`).And("read", `{"path":"b"}`)
		client, server := serve(t, model.Settings{Model: "gpt-5", API: api, APIKey: "k", Price: &model.Price{Input: 10, Output: 50, CacheRead: new(1.0)}}, first, modeltest.Say("Done."))
		request, heard := ask(), ""
		request.Messages[0].Images = []model.Image{picture}
		request.OnText, request.OnThinking = func(piece string) { heard += piece }, func(piece string) { heard += strings.ToUpper(piece) }
		reply, err := client.Complete(t.Context(), request)
		if err != nil || summary(reply.Message) != `Look. read{"path":"é"} read{"path":"b"}` || heard != "HM.Look." {
			t.Fatalf("%s: got %q, heard %q, error %v", api, summary(reply.Message), heard, err)
		}
		cost := *reply.Usage.CostUSD
		if reply.Usage.CostUSD = nil; *reply.Usage != usage || math.Abs(cost-0.0096) > 1e-12 {
			t.Errorf("%s: usage %+v at %v", api, reply.Usage, cost)
		}
		calls := reply.Message.Calls
		request.Messages = append(request.Messages, reply.Message, model.Message{Role: model.ToolResult, CallID: calls[0].ID, Text: "one"},
			model.Message{Role: model.ToolResult, CallID: calls[1].ID, Text: "two", Failed: true}, model.Message{Role: model.User, Text: "More."})
		if _, err := client.Complete(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		seen := server.Requests()[1]
		if seen.API != api || seen.System != "Be brief." || !seen.HasTool("read") || seen.Step() != 1 || seen.Text() != "Go.\nLook.\none\ntwo\nMore.\n" ||
			!slices.Equal(seen.Messages[1].Calls, calls) || seen.Messages[3].CallID != calls[1].ID || !reflect.DeepEqual(seen.Messages[0].Images, []model.Image{picture}) {
			t.Errorf("%s: the server saw %+v", api, seen.Messages)
		}
		wantIn(t, string(seen.Body)+seen.Header.Get("Authorization")+"key "+seen.Header.Get("X-Api-Key"), want...)

		for _, otherAPI := range apis {
			other, server := serve(t, model.Settings{API: otherAPI}, modeltest.Say("ok"))
			if reply, err := other.Complete(t.Context(), request); err != nil || reply.Usage.CostUSD != nil || !slices.Equal(server.Requests()[0].Messages[1].Calls, calls) {
				t.Errorf("from %s to %s: %+v, %v", api, otherAPI, reply, err)
			}
			wantIn(t, string(server.Requests()[0].Body), "!sealed", "!Hm.")
		}
	}
}

func TestAnUnfinishedReplyIsNeverAnAnswer(t *testing.T) {
	call := modeltest.Say("Half").And("read", "{}")
	cut, truncated := call, call
	cut.Cut, truncated.Truncated = true, true
	for _, api := range apis {
		for kind, script := range map[error]modeltest.Reply{model.ErrUnavailable: cut, model.ErrTruncated: truncated, model.ErrContextOverflow: modeltest.Overflow()} {
			client, _ := serve(t, model.Settings{API: api}, script)
			if reply, err := client.Complete(t.Context(), ask()); !errors.Is(err, kind) || summary(reply.Message) != "" || script.Truncated && reply.Usage == nil {
				t.Errorf("%s: got %+v, %v; want %v", api, reply, err, kind)
			}
		}
	}
}

func TestErrorsAsEvents(t *testing.T) {
	for _, c := range []struct {
		api  model.API
		body string
		kind error
	}{
		{model.Responses, sse(`{"type":"error","code":"server_error","message":"oops"}`), model.ErrUnavailable},
		{model.Responses, sse(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"long"}}}`), model.ErrContextOverflow},
		{model.Responses, sse(`{"type":"response.failed","response":{"error":{"code":"insufficient_quota","message":"pay"}}}`), model.ErrQuota},
		{model.Messages, sse(`{"type":"ping"}`, `{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`), model.ErrUnavailable},
		{model.Messages, sse(`{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"}}`, `{"type":"message_stop"}`), model.ErrContextOverflow},
	} {
		client, _ := serve(t, model.Settings{API: c.api}, modeltest.Reply{Body: c.body})
		if _, err := client.Complete(t.Context(), ask()); !errors.Is(err, c.kind) {
			t.Errorf("%s: got %v", c.body, err)
		}
	}
}

func TestBadArgumentsAndEmptyTurnsGoBackValid(t *testing.T) {
	for _, api := range apis {
		client, server := serve(t, model.Settings{API: api}, modeltest.Call("read", "{oops"), modeltest.Say(""), modeltest.Say("ok"))
		request := ask()
		for _, next := range []model.Message{{Role: model.ToolResult, CallID: "call_0_0"}, {Role: model.User}, {}} {
			reply, err := client.Complete(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			request.Messages = append(request.Messages, reply.Message, next)
		}
		wantIn(t, summary(request.Messages[1])+" -", "read{oops")
		wantIn(t, string(server.Requests()[2].Body), "!oops", `!"content":""`, `!"content":[]`, `!"text":""`, "(no output)")
	}
}

func busy(header, value string) modeltest.Reply {
	return modeltest.Reply{Status: http.StatusTooManyRequests, Text: "slow down", Header: http.Header{header: {value}}}
}

func TestRetriesWaitAsTheyAreTold(t *testing.T) {
	gemini := modeltest.Reply{Status: 429, Body: `[{"error":{"message":"x","details":[{"retryDelay":"0.03s"}]}}]`}
	client, _ := serve(t, model.Settings{Retries: new(4)}, modeltest.Reply{Text: "Ha", Cut: true}, busy("Retry-After-Ms", "10"), busy("Retry-After", "0.02"), gemini, modeltest.Say("ok"))
	request, said, started := ask(), "", time.Now()
	request.OnRetry = func(reason string) { said += reason + "\n" }
	if reply, err := client.Complete(t.Context(), request); err != nil || reply.Message.Text != "ok" || time.Since(started) < 435*time.Millisecond {
		t.Errorf("got %q, %v after %s", reply.Message.Text, err, time.Since(started))
	}
	wantIn(t, said, "ended before", "in 10ms", "in 20ms", "in 30ms")
}

func TestWhatCannotHelpIsNotResent(t *testing.T) {
	for _, script := range []modeltest.Reply{
		modeltest.Fail(400, "invalid"), modeltest.Fail(401, "who"), modeltest.Fail(429, "insufficient_quota"), modeltest.Overflow(), {Truncated: true},
		busy("Retry-After", "3600"), busy("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)),
	} {
		client, server := serve(t, model.Settings{Retries: new(3)}, script)
		if _, err := client.Complete(t.Context(), ask()); err == nil || len(server.Requests()) != 1 {
			t.Errorf("%+v: %v after %d requests", script, err, len(server.Requests()))
		}
	}
}

func TestFallbackAndBreaker(t *testing.T) {
	down, first := serve(t, model.Settings{Model: "a", Retries: new(1)}, busy("Retry-After-Ms", "1"), busy("Retry-After-Ms", "1"))
	up, _ := serve(t, model.Settings{Model: "anthropic:b"}, modeltest.Say("1"), modeltest.Say("2"), modeltest.Overflow(), modeltest.Fail(401, "who"))
	last, third := serve(t, model.Settings{Model: "c"}, modeltest.Fail(400, "never"))
	chain := model.Fallback(down, up, last)
	for _, want := range []string{"1", "2"} {
		if reply, err := chain.Complete(t.Context(), ask()); err != nil || reply.Message.Text != want || reply.Provider != "anthropic" || reply.Model != "b" {
			t.Errorf("got %+v, %v", reply, err)
		}
	}
	if _, err := chain.Complete(t.Context(), ask()); !errors.Is(err, model.ErrContextOverflow) || len(first.Requests()) != 2 || len(third.Requests()) != 0 {
		t.Errorf("got %v after %d and %d requests", err, len(first.Requests()), len(third.Requests()))
	}
	_, err := chain.Complete(t.Context(), ask())
	wantIn(t, err.Error(), "slow down", "left alone", "who", "never")
}

func TestSilenceAndCancellation(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	release, reason := make(chan struct{}), errors.New("over budget")
	defer close(release)
	server := modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		if request.Model == "cancel" {
			cancel(reason)
		}
		<-release
		return modeltest.Say("late")
	})
	for name, c := range map[string]struct {
		timeout time.Duration
		want    error
	}{"silent": {10 * time.Millisecond, model.ErrUnavailable}, "cancel": {0, reason}} {
		client, _ := model.Open(model.Settings{Model: name, BaseURL: server.URL, Timeout: c.timeout, Retries: new(0), Getenv: env()})
		if _, err := client.Complete(map[string]context.Context{"silent": t.Context(), "cancel": ctx}[name], ask()); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOllamaIsNotLeftToDropTheTask(t *testing.T) {
	long := ask(model.Message{Role: model.User, Text: strings.Repeat("word ", 4000)})
	small, server := serve(t, model.Settings{Model: "ollama:m"})
	if _, err := small.Complete(t.Context(), long); !errors.Is(err, model.ErrContextOverflow) || len(server.Requests()) > 0 {
		t.Errorf("got %v", err)
	}
	large, _ := serve(t, model.Settings{Model: "ollama:m", ContextWindow: 64_000}, modeltest.Say("ok"))
	if _, err := large.Complete(t.Context(), long); err != nil {
		t.Error(err)
	}
}

func FuzzReplies(f *testing.F) {
	for _, c := range chatStreams {
		f.Add(c.body)
	}
	f.Add(sse(`{"type":"content_block_start","content_block":{"type":"tool_use"}}`, `{"type":"content_block_delta","delta":{"partial_json":"{"}}`, `{"type":"message_delta","delta":{"stop_reason":"x"}}`, `{"type":"message_stop"}`))
	f.Add(sse(`{"type":"response.output_item.done","item":{"type":"function_call"}}`, `{"type":"response.completed"}`))
	var body atomic.Value
	server := modeltest.New(f, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Body: body.Load().(string) + "\n"} })
	f.Fuzz(func(t *testing.T, text string) {
		body.Store(text)
		for _, api := range apis {
			client, _ := model.Open(model.Settings{Model: "m", API: api, BaseURL: server.URL, Retries: new(0), Getenv: env()})
			reply, err := client.Complete(t.Context(), ask())
			if err != nil && summary(reply.Message) != "" || slices.ContainsFunc(reply.Message.Calls, func(call model.Call) bool { return call.ID == "" || call.Arguments == "" }) {
				t.Errorf("%s: got %+v, %v", api, reply, err)
			}
		}
	})
}
