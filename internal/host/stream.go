package host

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
	maxRow    = 32 << 20
	maxResult = 8000
	// Unfinished is the failure of a CLI that gives no reason.
	Unfinished = "it ended without saying that it had finished"
)

// A Session is a conversation that a CLI keeps.
type Session struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
	// Total is all that it has used so far. Some CLIs report only that.
	Total evidence.Usage `json:"total"`
}

// An Outcome is how a turn ended.
type Outcome struct {
	// Message is the agent's final message. Until the end, it is what the agent has said since its last step.
	Message string
	// Failure is the CLI's own word that it broke off. It may say so and still exit with 0.
	Failure string
	// Worked means that the agent took at least one step.
	Worked bool
	Record evidence.Record
}

// A Stream turns the rows of JSON that a CLI prints during one turn into events.
type Stream struct {
	CLI        *CLI
	Session    Session
	AskedModel string
	// OnEvent gets each step as it happens, and OnSession the session as soon as it is known.
	OnEvent   func(evidence.Event)
	OnSession func(Session)

	outcome  Outcome
	model    string
	finished bool
	usage    *evidence.Usage
	row      []byte
	open     map[string]toolCall
}

func (s *Stream) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(s.row) < maxRow {
			s.row = append(s.row, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			s.endRow()
		}
	}
	return len(p), nil
}

func (s *Stream) endRow() {
	if json.Valid(s.row) {
		s.CLI.read(s, s.row)
	}
	s.row = s.row[:0]
}

// An ID goes back on a command line, where it must not pass for a flag.
var sessionID = lazy.Regexp(`^\w[\w.:-]{0,200}$`)

func (s *Stream) sawSession(id string) {
	if id != s.Session.ID && sessionID().MatchString(id) {
		s.Session.ID = id
		s.OnSession(s.Session)
	}
}

// say begins a new message.
func (s *Stream) say(text string) {
	if strings.TrimSpace(text) != "" {
		s.passOn()
		s.outcome.Message, s.outcome.Worked = text, true
	}
}

// passOn logs a message that has turned out not to be the last.
func (s *Stream) passOn() {
	if text := strings.TrimSpace(s.outcome.Message); text != "" {
		s.OnEvent(evidence.Event{Type: evidence.EventNote, Text: plain.Ends(text, maxResult)})
	}
	s.outcome.Message = ""
}

func (s *Stream) startTool(id, name string, arguments json.RawMessage) {
	if _, started := s.open[id]; started {
		return
	}
	s.passOn()
	call := evidence.ToolCall{ID: id, Name: name, Arguments: arguments}
	if s.open == nil {
		s.open = map[string]toolCall{}
	}
	s.open[id], s.outcome.Worked = toolCall{ToolCall: call, began: time.Now()}, true
	s.OnEvent(evidence.Event{Type: evidence.EventToolStart, Tool: &call})
}

func (s *Stream) endTool(id, result string, failed, denied bool) {
	open, started := s.open[id]
	if !started {
		return
	}
	delete(s.open, id)
	call := open.ToolCall
	call.Result, call.DurationMS = plain.Ends(result, maxResult), time.Since(open.began).Milliseconds()
	call.Failed, call.Denied = failed || denied, denied
	s.OnEvent(evidence.Event{Type: evidence.EventToolEnd, Tool: &call})
}

// used adds to this turn's usage.
func (s *Stream) used(more evidence.Usage) {
	s.usage = new(sum(*cmp.Or(s.usage, &evidence.Usage{}), more, 1))
}

// usedInAll takes the usage of the whole session, and keeps this turn's share.
func (s *Stream) usedInAll(total evidence.Usage) {
	if share := sum(total, s.Session.Total, -1); share.InputTokens >= 0 && share.OutputTokens >= 0 {
		total = share
	}
	s.usage = &total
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

// End reads the last row and the usage file, if the CLI wrote one, and logs the turn.
func (s *Stream) End(record evidence.Record, usageFile []byte) Outcome {
	if s.endRow(); usageFile != nil {
		s.CLI.ReadUsage(s, usageFile)
	}
	for _, id := range slices.Sorted(maps.Keys(s.open)) {
		s.endTool(id, "The agent ended before this did.", true, false)
	}
	outcome := s.outcome
	outcome.Failure, outcome.Record = plain.Line(outcome.Failure, 600), record
	if !s.finished || !record.Succeeded() {
		outcome.Failure = cmp.Or(outcome.Failure, Unfinished)
	}
	if s.usage != nil {
		s.Session.Total = sum(s.Session.Total, *s.usage, 1)
		s.OnSession(s.Session)
	}
	if outcome.Worked {
		s.OnEvent(evidence.Event{Type: evidence.EventModelEnd, Text: outcome.Message, Model: &evidence.ModelCall{
			Provider: s.Session.Agent, Name: cmp.Or(s.model, s.AskedModel, s.Session.Agent), Usage: s.usage,
			DurationMS: record.Ended.Sub(record.Started).Milliseconds(), Error: outcome.Failure,
		}})
	}
	return outcome
}
