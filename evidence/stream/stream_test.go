package stream_test

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stream"
	"github.com/flow/flow/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func add(t *testing.T, log *evidence.Log, events ...evidence.Event) {
	for _, event := range events {
		if err := log.Append(t.Context(), event); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEventsGoOnWhereTheClientLeftOff(t *testing.T) {
	store := testkit.NewRepo(t, nil).Open().Store
	log := must(store.Begin(t.Context(), evidence.Start{Kind: "run"}, nil))
	server := httptest.NewServer(stream.Handler(store))
	t.Cleanup(server.Close)
	get := func(query, last string, want int) *bufio.Scanner {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+query, nil))
		request.Header.Set("Last-Event-ID", last)
		response, err := server.Client().Do(request)
		if err != nil || response.StatusCode != want {
			t.Fatalf("%s after %q: %v, %v", query, last, response, err)
		}
		t.Cleanup(func() { response.Body.Close() })
		return bufio.NewScanner(response.Body)
	}
	next := func(lines *bufio.Scanner) (got string) {
		for lines.Scan() {
			if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
				got = id
			} else if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				var message struct{ Type, Text, Status string }
				return fmt.Sprint(got, json.Unmarshal([]byte(data), &message), message)
			}
		}
		return "closed"
	}
	want := func(lines *bufio.Scanner, messages ...string) {
		t.Helper()
		for _, message := range messages {
			if got := strings.Replace(next(lines), "<nil>", "", 1); got != message {
				t.Fatalf("got %q, want %q", got, message)
			}
		}
	}
	run := "?run=" + string(log.ID())
	first, runs := get(run, "", 200), get("", "", 200)
	want(first, "1 {start  }")
	want(runs, " {  running}")
	add(t, log, evidence.Event{Type: evidence.EventNote, Text: "a\n\ndata: b"}, evidence.Event{Type: evidence.EventEnd, Status: evidence.Interrupted})
	want(first, "2 {note a\n\ndata: b }", "3 {end  interrupted}")

	second := get(run+"&after=1", "3", 200)
	add(t, log, evidence.Event{Type: evidence.EventResume}, evidence.Event{Type: evidence.EventEnd, Status: evidence.Finished})
	want(second, "4 {resume  }", "5 {end  finished}", "closed")
	want(get(run+"&after=4", "", 200), "5 {end  finished}", "closed")
	for message := ""; !strings.Contains(message, "finished"); {
		if message = next(runs); message == "closed" {
			t.Fatal("the stream of runs never told of the end")
		}
	}
	get(run, "5", http.StatusNoContent)
	get(run, "five", http.StatusBadRequest)
	get("?run=none", "", http.StatusNotFound)
}

// A receiver decodes OTLP with the official definitions. TracesData is the export request's twin on the wire.
type receiver struct {
	mu       sync.Mutex
	data     tracepb.TracesData
	requests []string
	refusals []int
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests = append(r.requests, request.URL.Path+" "+request.Header.Get("X-Key"))
		if len(r.refusals) > 0 {
			w.WriteHeader(r.refusals[0])
			r.refusals = r.refusals[1:]
			return
		}
		var data tracepb.TracesData
		var err error
		switch body := must(io.ReadAll(request.Body)); request.Header.Get("Content-Type") {
		case "application/x-protobuf":
			err = proto.Unmarshal(body, &data)
		case "application/grpc":
			if err = proto.Unmarshal(body[5:], &data); request.ProtoMajor == 2 {
				w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			}
		case "application/json":
			// OTLP's JSON has IDs in hexadecimal, where protobuf's has base64.
			id := regexp.MustCompile(`Id":"([0-9a-f]+)`)
			err = protojson.Unmarshal(id.ReplaceAllFunc(body, func(match []byte) []byte {
				return []byte(`Id":"` + base64.StdEncoding.EncodeToString(must(hex.DecodeString(string(match[5:])))))
			}), &data)
		}
		if err != nil {
			t.Error(err)
		}
		proto.Merge(&r.data, &data)
	}))
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	for _, name := range []string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_PROTOCOL", "OTEL_TRACES_EXPORTER", "TRACEPARENT"} {
		t.Setenv(name, "")
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL+"/")
	return r
}

// spans describes each span by its name.
func (r *receiver) spans() map[string]string {
	var all []*tracepb.Span
	names := map[string]string{}
	for _, resource := range r.data.ResourceSpans {
		all = append(all, resource.ScopeSpans[0].Spans...)
	}
	for _, span := range all {
		names[string(span.SpanId)] = span.Name
	}
	described := map[string]string{}
	for _, span := range all {
		text := fmt.Sprintf("trace=%x parent=%x under=%s %v %v ordered=%v", span.TraceId, span.ParentSpanId, names[string(span.ParentSpanId)],
			span.Kind, span.Status.GetCode(), span.StartTimeUnixNano > 0 && span.EndTimeUnixNano >= span.StartTimeUnixNano)
		for _, attribute := range span.Attributes {
			text += " " + attribute.Key + "=" + strings.Join(strings.Fields(attribute.Value.String()), "")
		}
		described[span.Name] = text
	}
	return described
}

func traceRun(t *testing.T) error {
	tracer, err := stream.NewTracer()
	if err != nil {
		return err
	}
	log := must(testkit.NewRepo(t, nil).Open().Store.Begin(t.Context(), evidence.Start{Kind: "run", Title: "private"}, tracer.Listen))
	add(t, log,
		evidence.Event{Type: evidence.EventTurn, Role: "executor", Attempt: 1, Text: "private"},
		evidence.Event{Type: evidence.EventModelStart, Role: "executor", Model: &evidence.ModelCall{Name: "gpt"}},
		evidence.Event{Type: evidence.EventModelEnd, Role: "executor", Text: "private", Model: &evidence.ModelCall{Name: "gpt-1", Provider: "openai", FinishReason: "stop",
			Usage: &evidence.Usage{InputTokens: 300, OutputTokens: 7, CostUSD: new(0.25)}}},
		evidence.Event{Type: evidence.EventToolEnd, Role: "executor", Tool: &evidence.ToolCall{ID: "c1", Name: "edit_file", Result: "private", Denied: true}},
		evidence.Event{Type: evidence.EventTurnEnd, Role: "executor"},
		evidence.Event{Type: evidence.EventGate, Gate: &evidence.GateResult{Name: "unit", Command: "private", Outcome: evidence.Passed, Cached: true}},
		evidence.Event{Type: evidence.EventGate, Text: "mutant 1", Gate: &evidence.GateResult{Name: "unit", Outcome: evidence.Failed, Tests: &evidence.TestCounts{Failed: 1}}},
		evidence.Event{Type: evidence.EventEnd, Status: evidence.Finished, Result: &evidence.Result{Verdict: evidence.Verified}},
	)
	return tracer.Close()
}

func TestSpans(t *testing.T) {
	for protocol, path := range map[string]string{"": "/v1/traces", "http/json": "/v1/traces", "grpc": "/opentelemetry.proto.collector.trace.v1.TraceService/Export"} {
		t.Run(protocol, func(t *testing.T) {
			r, trace := newReceiver(t), strings.Repeat("ab", 16)
			r.refusals = []int{http.StatusServiceUnavailable}
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
			t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=a%20b=")
			t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=payments")
			t.Setenv("TRACEPARENT", "00-"+trace+"-0102030405060708-01")
			if err := traceRun(t); err != nil {
				t.Fatal(err)
			}
			spans := r.spans()
			for name, parts := range map[string][]string{
				"invoke_workflow run":   {"parent=0102030405060708", `flow.verdict=string_value:"verified"`, "STATUS_CODE_UNSET"},
				"invoke_agent executor": {"under=invoke_workflow run", `gen_ai.agent.name=string_value:"executor"`},
				"chat gpt": {"under=invoke_agent executor", "SPAN_KIND_CLIENT", `gen_ai.operation.name=string_value:"chat"`, "gen_ai.usage.input_tokens=int_value:300",
					`gen_ai.provider.name=string_value:"openai"`, `gen_ai.response.model=string_value:"gpt-1"`, `values:{string_value:"stop"}`, "double_value:0.25"},
				"execute_tool edit_file": {"under=invoke_agent executor", "STATUS_CODE_ERROR", `error.type=string_value:"denied"`},
				"proof unit":             {"STATUS_CODE_UNSET", `flow.shown=string_value:"caught"`},
				"gate unit":              {"under=invoke_workflow run", "score.value=double_value:1", "flow.cached=bool_value:true"},
			} {
				for _, part := range append(parts, "trace="+trace, "ordered=true") {
					if !strings.Contains(spans[name], part) {
						t.Errorf("span %q lacks %s: %s", name, part, spans[name])
					}
				}
			}
			if all := r.data.String(); len(spans) != 6 || strings.Contains(all, "private") || !strings.Contains(all, "payments") || !slices.Contains(r.requests, path+" a b=") {
				t.Errorf("requests %q gave %s", r.requests, all)
			}
		})
	}
}

func TestSettingsThatSendNothing(t *testing.T) {
	for setting, wantErr := range map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=":       "",
		"OTEL_SDK_DISABLED=True":             "",
		"OTEL_TRACES_EXPORTER=none":          "",
		"OTEL_TRACES_SAMPLER=always_off":     "",
		"OTEL_TRACES_EXPORTER=zipkin":        "otlp or none",
		"OTEL_EXPORTER_OTLP_PROTOCOL=thrift": "http/protobuf",
		"OTEL_EXPORTER_OTLP_ENDPOINT=nohost": "is no URL",
		"OTEL_EXPORTER_OTLP_CERTIFICATE=x":   "PEM",
	} {
		t.Run(setting, func(t *testing.T) {
			r := newReceiver(t)
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
			if err := traceRun(t); (err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) || len(r.requests) > 0 {
				t.Errorf("error %v, requests %q", err, r.requests)
			}
		})
	}
}

func TestARefusalIsReportedAndNotRepeated(t *testing.T) {
	r := newReceiver(t)
	r.refusals = []int{http.StatusUnauthorized}
	if err := traceRun(t); !strings.Contains(fmt.Sprint(err), "401") || len(r.requests) != 1 {
		t.Errorf("error %v, requests %q", err, r.requests)
	}
}
