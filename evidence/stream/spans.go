package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/internal/otlp"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/proof"
)

const (
	exportEvery = 5 * time.Second
	batchSize   = 512
)

// A Tracer turns events into OpenTelemetry spans under the GenAI names. It sends no prompt, reply,
// command or output. A nil Tracer does nothing.
type Tracer struct {
	exporter *otlp.Exporter
	closing  chan struct{}
	closed   chan error

	mu       sync.Mutex
	open     map[spanKey]*otlp.Span
	finished []otlp.Span
}

type spanKey struct {
	run        evidence.RunID
	kind, name string
}

// NewTracer reads the standard OTEL_* variables and TRACEPARENT. It returns nil if they ask for no export.
func NewTracer() (*Tracer, error) {
	exporter, err := otlp.FromEnvironment()
	if exporter == nil {
		return nil, err
	}
	t := &Tracer{exporter: exporter, open: map[spanKey]*otlp.Span{}, closing: make(chan struct{}), closed: make(chan error, 1)}
	go t.export()
	return t, nil
}

// Close ends the spans that are open, sends what is left, and returns the first error of any export. Call it once.
func (t *Tracer) Close() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	for key := range t.open {
		t.end(key, time.Now(), "interrupted")
	}
	t.mu.Unlock()
	close(t.closing)
	return <-t.closed
}

func (t *Tracer) export() {
	var first error
	for last := false; !last; {
		select {
		case <-t.closing:
			last = true
		case <-time.After(exportEvery):
		}
		t.mu.Lock()
		spans := t.finished
		t.finished = nil
		t.mu.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), t.exporter.Timeout)
		for batch := range slices.Chunk(slices.DeleteFunc(spans, notSampled), batchSize) {
			first = cmp.Or(first, t.exporter.Export(ctx, batch))
		}
		cancel()
	}
	t.closed <- first
}

// Listen takes a run's events in order. It never waits for the receiver.
func (t *Tracer) Listen(event evidence.Event) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	run, turn := spanKey{run: event.Run}, spanKey{event.Run, "turn", event.Role}
	if t.open[run] == nil {
		t.beginRun(run, event)
	}
	switch event.Type {
	case evidence.EventTurn:
		t.begin(turn, event, "invoke_agent "+event.Role, 0, operation("invoke_agent"), otlp.String("gen_ai.agent.name", event.Role))
	case evidence.EventTurnEnd:
		t.end(turn, event.Time, "")
	case evidence.EventModelEnd:
		t.modelCall(event)
	case evidence.EventModelStart:
		if event.Model != nil {
			t.beginModelCall(event, 0)
		}
	case evidence.EventToolEnd:
		t.toolCall(event)
	case evidence.EventGate, evidence.EventState, evidence.EventVerdict:
		t.check(event)
	case evidence.EventPause, evidence.EventEnd:
		t.endRun(run, event)
	}
}

func operation(name string) otlp.Attribute { return otlp.String("gen_ai.operation.name", name) }

var traceParent = lazy.Regexp(`^00-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]([0-9a-f])$`)

func (t *Tracer) beginRun(key spanKey, event evidence.Event) {
	kind := "run"
	if event.Start != nil {
		kind = event.Start.Kind
	}
	// The trace is named after the run, so that a resumed run adds to the same one.
	sum := sha256.Sum256([]byte(event.Run))
	span := &otlp.Span{Trace: [16]byte(sum[:16]), Name: "invoke_workflow " + kind, Start: event.Time, Attributes: []otlp.Attribute{
		operation("invoke_workflow"), otlp.String("gen_ai.workflow.name", kind), otlp.String("gen_ai.conversation.id", string(event.Run)),
	}}
	if parent := traceParent().FindStringSubmatch(os.Getenv("TRACEPARENT")); parent != nil {
		_, _ = hex.Decode(span.Trace[:], []byte(parent[1]))
		_, _ = hex.Decode(span.Parent[:], []byte(parent[2]))
	}
	_, _ = rand.Read(span.ID[:])
	t.open[key] = span
}

func (t *Tracer) endRun(run spanKey, event evidence.Event) {
	problem := ""
	if event.Status == evidence.Errored || event.Status == evidence.Interrupted {
		problem = string(event.Status)
	}
	for key := range t.open {
		if key.run == run.run && key != run {
			t.end(key, event.Time, problem)
		}
	}
	about := []otlp.Attribute{otlp.String("flow.status", string(cmp.Or(event.Status, evidence.Paused)))}
	if event.Result != nil {
		about = append(about, otlp.String("flow.verdict", string(event.Result.Verdict)))
	}
	t.end(run, event.Time, problem, about...)
}

// begin opens a span that started some milliseconds before the event, under its role's turn or else under the run.
func (t *Tracer) begin(key spanKey, event evidence.Event, name string, agoMS int64, attributes ...otlp.Attribute) *otlp.Span {
	t.end(key, event.Time, "interrupted")
	parent := cmp.Or(t.open[spanKey{event.Run, "turn", event.Role}], t.open[spanKey{run: event.Run}])
	span := &otlp.Span{Trace: parent.Trace, Parent: parent.ID, Name: name, Start: event.Time.Add(-time.Duration(agoMS) * time.Millisecond),
		Attributes: append(attributes, otlp.String("gen_ai.conversation.id", string(event.Run)))}
	if event.Attempt > 0 {
		span.Attributes = append(span.Attributes, otlp.Int("flow.attempt", event.Attempt))
	}
	_, _ = rand.Read(span.ID[:])
	t.open[key] = span
	return span
}

func (t *Tracer) end(key spanKey, at time.Time, problem string, attributes ...otlp.Attribute) {
	if span := t.open[key]; span != nil {
		span.End, span.Failed = at, problem != ""
		span.Attributes = append(append(span.Attributes, attributes...), otlp.String("error.type", problem))
		t.finished = append(t.finished, *span)
		delete(t.open, key)
	}
}

func (t *Tracer) beginModelCall(event evidence.Event, agoMS int64) {
	t.begin(spanKey{event.Run, "model", event.Role}, event, "chat "+event.Model.Name, agoMS,
		operation("chat"), otlp.String("gen_ai.request.model", event.Model.Name)).Client = true
}

func (t *Tracer) modelCall(event evidence.Event) {
	call, key := event.Model, spanKey{event.Run, "model", event.Role}
	if call == nil {
		return
	} else if t.open[key] == nil {
		t.beginModelCall(event, call.DurationMS)
	}
	about := []otlp.Attribute{otlp.String("gen_ai.provider.name", call.Provider), otlp.Strings("gen_ai.response.finish_reasons", call.FinishReason)}
	if used := call.Usage; used != nil {
		about = append(about, otlp.Int("gen_ai.usage.input_tokens", used.InputTokens), otlp.Int("gen_ai.usage.output_tokens", used.OutputTokens),
			otlp.Int("gen_ai.usage.cache_read.input_tokens", used.CacheReadTokens), otlp.Int("gen_ai.usage.cache_creation.input_tokens", used.CacheWriteTokens),
			otlp.Int("gen_ai.usage.reasoning.output_tokens", used.ReasoningTokens))
		if used.CostUSD != nil {
			about = append(about, otlp.Float("flow.cost_usd", *used.CostUSD))
		}
	}
	if call.Error != "" {
		t.end(key, event.Time, "_OTHER", about...)
	} else {
		t.end(key, event.Time, "", append(about, otlp.String("gen_ai.response.model", call.Name))...)
	}
}

// whole records a span that the event ends.
func (t *Tracer) whole(event evidence.Event, name string, tookMS int64, problem string, attributes ...otlp.Attribute) {
	key := spanKey{run: event.Run, kind: "whole"}
	t.begin(key, event, name, tookMS, attributes...)
	t.end(key, event.Time, problem)
}

func (t *Tracer) toolCall(event evidence.Event) {
	call, problem := event.Tool, ""
	if call == nil {
		return
	} else if call.Denied {
		problem = "denied"
	} else if call.Failed {
		problem = "failed"
	}
	t.whole(event, "execute_tool "+call.Name, call.DurationMS, problem, operation("execute_tool"),
		otlp.String("gen_ai.tool.name", call.Name), otlp.String("gen_ai.tool.call.id", call.ID), otlp.String("gen_ai.tool.type", "function"))
}

func (t *Tracer) check(event evidence.Event) {
	evaluate := func(kind, name, label string, good bool, tookMS int64, more ...otlp.Attribute) {
		score, problem := 1.0, ""
		if !good {
			score = 0
		}
		// A comparison is often meant to fail.
		if !good && event.Text == "" && kind != "verdict" {
			problem = label
		}
		t.whole(event, strings.TrimSpace(kind+" "+name), tookMS, problem, append(more, otlp.String("gen_ai.evaluation.name", cmp.Or(name, kind)),
			otlp.Float("gen_ai.evaluation.score.value", score), otlp.String("gen_ai.evaluation.score.label", label))...)
	}
	if gate := event.Gate; gate != nil {
		took := gate.DurationMS
		if gate.Cached {
			took = 0
		}
		if shown := proof.Trial(event.Text, *gate); shown != "" {
			// It is no evaluation of the work, so it has no score.
			t.whole(event, "proof "+gate.Name, took, "", otlp.String("flow.trial", event.Text), otlp.String("flow.shown", shown), otlp.String("flow.evidence", string(gate.Evidence)))
			return
		}
		selected := ""
		if gate.Selected != nil {
			selected = gate.Selected.String()
		}
		evaluate("gate", gate.Name, string(gate.Outcome), gate.Outcome == evidence.Passed, took, otlp.Bool("flow.cached", gate.Cached),
			otlp.String("flow.evidence", string(gate.Evidence)), otlp.String("flow.comparison", event.Text), otlp.String("flow.selected", selected))
	} else if state := event.State; state != nil {
		evaluate("state", state.Name, string(state.Outcome), state.Outcome == evidence.Passed, state.DurationMS)
	} else if result := event.Result; result != nil {
		evaluate("verdict", "", string(result.Verdict), result.Verdict == evidence.Verified, 0)
	}
}

// notSampled follows OTEL_TRACES_SAMPLER. It answers the same for all spans of a trace.
func notSampled(span otlp.Span) bool {
	sampler, parentBased := strings.CutPrefix(strings.ToLower(cmp.Or(os.Getenv("OTEL_TRACES_SAMPLER"), "parentbased_always_on")), "parentbased_")
	if parent := traceParent().FindStringSubmatch(os.Getenv("TRACEPARENT")); parentBased && parent != nil {
		flags, _ := strconv.ParseUint(parent[3], 16, 8)
		return flags&1 == 0
	}
	if ratio, err := strconv.ParseFloat(os.Getenv("OTEL_TRACES_SAMPLER_ARG"), 64); err == nil && sampler == "traceidratio" {
		return float64(binary.BigEndian.Uint64(span.Trace[8:])>>11)/(1<<53) >= ratio
	}
	return sampler == "always_off"
}
