// Package tape records a model's side of a conversation as it passes over HTTP, and plays it back.
// It speaks Chat Completions, Responses and Anthropic's Messages, streamed or not.
package tape

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/textfile"
	"github.com/flow/flow/internal/wire"
)

// maxBody is the limit for a request or a reply.
const maxBody = 128 << 20

// A Recorder is an [http.RoundTripper] that notes what passes through it. It keeps no header, and so no key.
// The zero value is ready, and it is safe for concurrent use.
type Recorder struct {
	// Transport does the work. If nil, it is [http.DefaultTransport].
	Transport http.RoundTripper

	mu           sync.Mutex
	turns        []contract.Turn
	model        contract.Model
	cost         float64
	began, ended time.Time
	open         []*exchange
	// responses maps the ids of Responses to positions in turns.
	responses map[string]int
	// systems holds the system prompt of each conversation.
	systems map[string]string
}

// RoundTrip passes a request on. Streams are not held back, and a reply that fails or is cut short is not recorded.
func (r *Recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, api := cmp.Or(r.Transport, http.DefaultTransport), wire.Of(request)
	if api == wire.Other || request.Body == nil {
		return transport.RoundTrip(request)
	}
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	// Without this header the transport undoes any compression.
	request.Header.Del("Accept-Encoding")
	asked, err := wire.ParseRequest(api, body, "")
	if err != nil {
		return transport.RoundTrip(request)
	}
	e := &exchange{recorder: r, request: asked, began: time.Now()}
	r.noteResults(asked)
	response, err := transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		e.body, response.Body = response.Body, e
		r.mu.Lock()
		defer r.mu.Unlock()
		r.open = append(r.open, e)
	}
	return response, err
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	body, err := io.ReadAll(io.LimitReader(request.Body, maxBody+1))
	if len(body) > maxBody {
		return nil, textfile.TooLarge("the request", maxBody)
	}
	return body, err
}

// Cassette returns what has been recorded so far.
func (r *Recorder) Cassette() *contract.Cassette {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settle(nil)
	c := contract.NewCassette(r.turns)
	for i, turn := range c.Turns {
		c.Turns[i].Calls = slices.Clone(turn.Calls)
	}
	c.Model, c.Summary.CostUSD, c.Summary.DurationMS = cmp.Or(r.model, c.Model), r.cost, *milliseconds(r.began, r.ended)
	return c
}

// An exchange is a reply's body, of which the recorder keeps a copy.
type exchange struct {
	recorder           *Recorder
	request            wire.Request
	body               io.ReadCloser
	seen               []byte
	began, first, last time.Time
}

func (e *exchange) Read(p []byte) (int, error) {
	n, err := e.body.Read(p)
	e.recorder.mu.Lock()
	defer e.recorder.mu.Unlock()
	if n > 0 {
		e.seen, e.last = append(e.seen, p[:n]...), time.Now()
		e.first = cmp.Or(e.first, e.last)
	}
	if len(e.seen) > maxBody {
		err = textfile.TooLarge("the reply", maxBody)
	}
	if err != nil {
		e.recorder.settle(e)
	}
	return n, err
}

func (e *exchange) Close() error {
	e.recorder.mu.Lock()
	e.recorder.settle(e)
	e.recorder.mu.Unlock()
	return e.body.Close()
}

// settle records the exchange that has ended, and any whose last event has passed: a client may act on
// that event before the body ends.
func (r *Recorder) settle(ended *exchange) {
	r.open = slices.DeleteFunc(r.open, func(e *exchange) bool {
		arrived := wire.ParseReply(e.request.API, e.seen)
		over := e == ended || arrived.Closed
		if over && arrived.Finished {
			r.record(e, arrived.Reply())
		}
		return over
	})
}

// noteResults fills in the results that a request brings, even if the request then fails.
func (r *Recorder) noteResults(request wire.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settle(nil)
	parent, news := r.parent(request)
	for _, message := range news {
		if message.Role != wire.ToolResult || parent < 0 {
			continue
		}
		calls := r.turns[parent].Calls
		at := slices.IndexFunc(calls, func(c contract.Call) bool { return c.ID == message.CallID && c.Result == nil })
		// Some services give no ids, and some clients make up their own.
		if at < 0 && !hasCall(calls, message.CallID) {
			at = slices.IndexFunc(calls, func(c contract.Call) bool { return c.Result == nil })
		}
		if at >= 0 {
			calls[at].SetResult(message.Text)
			calls[at].Failed = message.Failed
		}
	}
}

// parent finds the recorded reply that a request continues, or -1, and the messages that follow it.
func (r *Recorder) parent(request wire.Request) (int, []wire.Message) {
	if at, known := r.responses[request.Previous]; known {
		return at, request.Messages
	}
	said, news := lastReply(request)
	if found := continued(r.turns, said, news, func(int) bool { return true }); len(found) > 0 {
		return found[0], news
	}
	return -1, request.Messages
}

func (r *Recorder) record(e *exchange, reply wire.Reply) {
	if r.systems == nil {
		r.systems, r.responses, r.model, r.began = map[string]string{}, map[string]int{}, settings(e.request), e.began
	}
	parent, news := r.parent(e.request)
	agent := ""
	if parent >= 0 {
		agent = r.turns[parent].Agent
	} else if len(r.systems) > 0 {
		agent = fmt.Sprint("conversation ", len(r.systems)+1)
	}
	if system := e.request.System; system != "" && system != r.systems[agent] {
		r.turns = append(r.turns, contract.Turn{Role: contract.System, Content: &system, Agent: agent})
	}
	r.systems[agent] = e.request.System
	for _, message := range news {
		// Assistant turns that the agent wrote itself, as examples, are not the model's decisions.
		if message.Role == wire.User || message.Role == wire.System {
			r.turns = append(r.turns, contract.Turn{Role: contract.Role(message.Role), Content: &message.Text, Agent: agent})
		}
	}
	turn := recorded(reply.Text, reply.Calls)
	turn.Agent, turn.Timing = agent, &contract.Timing{LatencyMS: milliseconds(e.began, e.last)}
	if used := reply.Usage; used != nil {
		turn.Tokens = &contract.Tokens{Prompt: used.InputTokens, Completion: used.OutputTokens, Total: used.InputTokens + used.OutputTokens}
		r.cost += *cmp.Or(used.CostUSD, new(0.0))
	}
	if e.request.Stream {
		turn.Timing.FirstTokenMS = milliseconds(e.began, e.first)
	}
	if reply.ID != "" {
		r.responses[reply.ID] = len(r.turns)
	}
	r.turns, r.ended = append(r.turns, *turn), e.last
}

func milliseconds(from, to time.Time) *float64 {
	return new(float64(to.Sub(from).Microseconds()) / 1000)
}

// lastReply splits a request's history at its last reply, which is nil if there is none. A reply may be several messages in a row.
func lastReply(request wire.Request) (*contract.Turn, []wire.Message) {
	var said wire.Message
	end := 0
	for i, message := range request.Messages {
		if message.Role == wire.Assistant {
			if i > end {
				said = wire.Message{}
			}
			said.Text, said.Calls, end = said.Text+message.Text, append(said.Calls, message.Calls...), i+1
		}
	}
	if end == 0 {
		return nil, request.Messages
	}
	return recorded(said.Text, said.Calls), request.Messages[end:]
}

// continued lists the eligible replies that a history may continue: those that share a call's id first,
// and the latest first.
func continued(turns []contract.Turn, said *contract.Turn, news []wire.Message, eligible func(int) bool) []int {
	var byID, byContent []int
	for i, turn := range slices.Backward(turns) {
		if turn.Role != contract.Assistant || !eligible(i) {
			continue
		}
		answered := slices.ContainsFunc(news, func(m wire.Message) bool { return m.CallID != "" && hasCall(turn.Calls, m.CallID) })
		switch {
		case said == nil && answered:
			byID = append(byID, i)
		case said == nil:
		case slices.ContainsFunc(said.Calls, func(c contract.Call) bool { return c.ID != "" && hasCall(turn.Calls, c.ID) }):
			byID = append(byID, i)
		case sameCalls(turn.Calls, said.Calls) && (len(said.Calls) > 0 || strings.TrimSpace(turn.Text()) == strings.TrimSpace(said.Text())):
			byContent = append(byContent, i)
		}
	}
	return append(byID, byContent...)
}

func hasCall(calls []contract.Call, id string) bool {
	return slices.ContainsFunc(calls, func(c contract.Call) bool { return c.ID == id })
}

// sameCalls compares decisions: which tools, with which arguments.
func sameCalls(a, b []contract.Call) bool {
	return slices.EqualFunc(a, b, func(a, b contract.Call) bool {
		return a.Function == b.Function && jsonv.PythonEqual(jsonv.From(a.Arguments), jsonv.From(b.Arguments))
	})
}
