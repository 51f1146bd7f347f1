package transcript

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

// A Stream turns a running CLI's rows of JSON into events.
type Stream struct {
	Read func(*Stream, []byte)
	// OnEvent gets each step as it happens. OnSession is called when Session changes.
	OnEvent   func(evidence.Event)
	OnSession func()
	Session   string
	// Before is what the session had used before this turn, and Usage what this turn has, if that is known.
	Before evidence.Usage
	Usage  *evidence.Usage
	// Text is what the agent has said since its last step. Failure is the CLI's own word that it broke off.
	Model, Text, Failure string
	// Finished means that the CLI has said so, and Worked that the agent took at least one step.
	Finished, Worked bool

	row  []byte
	open map[string]Call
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
		s.Read(s, s.row)
	}
	s.row = s.row[:0]
}

// An ID goes back on a command line, where it must not pass for a flag.
var sessionID = lazy.Regexp(`^\w[\w.:-]{0,200}$`)

// SawSession takes the ID of the session, if it is one.
func (s *Stream) SawSession(id string) {
	if id != s.Session && sessionID().MatchString(id) {
		s.Session = id
		s.OnSession()
	}
}

// Say begins a new message.
func (s *Stream) Say(text string) {
	if strings.TrimSpace(text) != "" {
		s.PassOn()
		s.Text, s.Worked = text, true
	}
}

// PassOn logs a message that has turned out not to be the last.
func (s *Stream) PassOn() {
	if text := strings.TrimSpace(s.Text); text != "" {
		s.OnEvent(evidence.Event{Type: evidence.EventNote, Text: plain.Ends(text, maxResult)})
	}
	s.Text = ""
}

// StartTool logs the start of a call, once.
func (s *Stream) StartTool(id, name string, arguments json.RawMessage) {
	if _, started := s.open[id]; started {
		return
	}
	s.PassOn()
	call := evidence.ToolCall{ID: id, Name: name, Arguments: arguments}
	if s.open == nil {
		s.open = map[string]Call{}
	}
	s.open[id], s.Worked = Call{ToolCall: call, began: time.Now()}, true
	s.OnEvent(evidence.Event{Type: evidence.EventToolStart, Tool: &call})
}

// EndTool logs the result of a call that has started.
func (s *Stream) EndTool(id, result string, failed, denied bool) {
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

// Used adds to this turn's usage.
func (s *Stream) Used(more evidence.Usage) {
	s.Usage = new(Sum(*cmp.Or(s.Usage, &evidence.Usage{}), more, 1))
}

// UsedInAll takes the usage of the whole session, and keeps this turn's share.
func (s *Stream) UsedInAll(total evidence.Usage) {
	if share := Sum(total, s.Before, -1); share.InputTokens >= 0 && share.OutputTokens >= 0 {
		total = share
	}
	s.Usage = &total
}

// Sum is a plus b if sign is 1, and a minus b if it is -1.
func Sum(a, b evidence.Usage, sign int) evidence.Usage {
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

// End reads the last row, and fails the calls that are still open.
func (s *Stream) End() {
	s.endRow()
	for _, id := range slices.Sorted(maps.Keys(s.open)) {
		s.EndTool(id, "The agent ended before this did.", true, false)
	}
}
