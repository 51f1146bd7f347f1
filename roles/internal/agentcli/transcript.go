package agentcli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	// A longer row is skipped here. The record still has it.
	maxRow     = 32 << 20
	maxResult  = 8000
	unfinished = "it ended without saying that it had finished"
)

// A transcript turns a CLI's rows of JSON into events.
type transcript struct {
	turn    Turn
	host    host
	row     []byte
	session Session
	model   string
	// text is what the agent has said since its last step.
	text, failure    string
	finished, worked bool
	open             map[string]openCall
	usage            *evidence.Usage
}

type openCall struct {
	call  evidence.ToolCall
	since time.Time
}

func newTranscript(turn Turn, h host) *transcript {
	session := Session{Agent: turn.Agent.Name, ID: turn.Session.ID, Total: turn.Session.Total}
	return &transcript{turn: turn, host: h, session: session, open: map[string]openCall{}}
}

func (t *transcript) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(t.row) < maxRow {
			t.row = append(t.row, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			t.endRow()
		}
	}
	return len(p), nil
}

func (t *transcript) endRow() {
	if json.Valid(t.row) {
		t.host.read(t, t.row)
	}
	t.row = t.row[:0]
}

// rows adapts a reader of one CLI's rows. The formats are private, so a field of another type is passed over.
func rows[Row any](read func(*transcript, Row)) func(*transcript, []byte) {
	return func(t *transcript, data []byte) {
		var row Row
		_ = json.Unmarshal(data, &row)
		read(t, row)
	}
}

// An ID goes back on a command line, where it must not pass for a flag.
var sessionID = lazy.Regexp(`^\w[\w.:-]{0,200}$`)

func (t *transcript) sawSession(id string) {
	if id != t.session.ID && sessionID().MatchString(id) {
		t.session.ID = id
		t.turn.OnSession(t.session)
	}
}

// say begins a new message.
func (t *transcript) say(text string) {
	if strings.TrimSpace(text) != "" {
		t.passOn()
		t.text, t.worked = text, true
	}
}

// passOn logs a message that has turned out not to be the last.
func (t *transcript) passOn() {
	if text := strings.TrimSpace(t.text); text != "" {
		t.turn.OnEvent(evidence.Event{Type: evidence.EventNote, Text: plain.Ends(text, maxResult)})
	}
	t.text = ""
}

func (t *transcript) startTool(id, name string, arguments json.RawMessage) {
	if _, started := t.open[id]; started {
		return
	}
	t.passOn()
	call := evidence.ToolCall{ID: id, Name: name, Arguments: arguments}
	t.open[id], t.worked = openCall{call, time.Now()}, true
	t.turn.OnEvent(evidence.Event{Type: evidence.EventToolStart, Tool: &call})
}

func (t *transcript) endTool(id, result string, failed, denied bool) {
	open, started := t.open[id]
	if !started {
		return
	}
	delete(t.open, id)
	call := open.call
	call.Result, call.Failed, call.Denied, call.DurationMS = plain.Ends(result, maxResult), failed || denied, denied, time.Since(open.since).Milliseconds()
	t.turn.OnEvent(evidence.Event{Type: evidence.EventToolEnd, Tool: &call})
}

// used adds to this turn's usage.
func (t *transcript) used(more evidence.Usage) {
	t.usage = new(sum(*cmp.Or(t.usage, &evidence.Usage{}), more, 1))
}

// usedInAll takes the usage of the whole session, and keeps this turn's share.
func (t *transcript) usedInAll(total evidence.Usage) {
	if share := sum(total, t.session.Total, -1); share.InputTokens >= 0 && share.OutputTokens >= 0 {
		total = share
	}
	t.usage = &total
}

func sum(a, b evidence.Usage, sign int) evidence.Usage {
	a.InputTokens += sign * b.InputTokens
	a.OutputTokens += sign * b.OutputTokens
	a.CacheReadTokens += sign * b.CacheReadTokens
	a.CacheWriteTokens += sign * b.CacheWriteTokens
	a.ReasoningTokens += sign * b.ReasoningTokens
	if b.CostUSD != nil && (a.CostUSD != nil || sign > 0) {
		a.CostUSD = new(max(0, *cmp.Or(a.CostUSD, new(0.0))+float64(sign)**b.CostUSD))
	}
	return a
}

func (t *transcript) end(record evidence.Record) Outcome {
	t.endRow()
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		t.endTool(id, "The agent ended before this did.", true, false)
	}
	outcome := Outcome{Message: t.text, Failure: plain.Line(t.failure, 600), Worked: t.worked, Record: record}
	if !t.finished || !record.Succeeded() {
		outcome.Failure = cmp.Or(outcome.Failure, unfinished)
	}
	if t.usage != nil {
		t.session.Total = sum(t.session.Total, *t.usage, 1)
		t.turn.OnSession(t.session)
	}
	if t.worked {
		t.turn.OnEvent(evidence.Event{Type: evidence.EventModelEnd, Text: t.text, Model: &evidence.ModelCall{
			Provider: t.session.Agent, Name: cmp.Or(t.model, t.turn.Agent.Model, t.session.Agent), Usage: t.usage,
			DurationMS: record.Ended.Sub(record.Started).Milliseconds(), Error: outcome.Failure,
		}})
	}
	return outcome
}
