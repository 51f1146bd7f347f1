package tape

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/wire"
)

const replyPrefix = "resp_turn_"

// A Divergence is where a replay left its recording.
type Divergence struct {
	// Turn is a position in the cassette.
	Turn             int
	Expected, Actual string
}

func (d *Divergence) Error() string {
	return fmt.Sprintf("the replay diverged at turn %d\n  expected: %s\n  actual:   %s", d.Turn, d.Expected, d.Actual)
}

// A Player answers an agent from a cassette, as an [http.Handler] or, with no network at all, as an
// [http.RoundTripper]. It is safe for concurrent use.
type Player struct {
	mu    sync.Mutex
	turns []contract.Turn
	// played marks the replies that have been given.
	played []bool
	// queues holds the calls whose results are left, for each tool that has been asked for one.
	queues   map[string][]queued
	diverged *Divergence
}

// NewPlayer starts at the beginning of a cassette, which it does not change.
func NewPlayer(cassette *contract.Cassette) *Player {
	p := &Player{turns: slices.Clone(cassette.Turns), played: make([]bool, len(cassette.Turns)), queues: map[string][]queued{}}
	for i, turn := range p.turns {
		p.turns[i].Calls = slices.Clone(turn.Calls)
		for n, call := range turn.Calls {
			p.turns[i].Calls[n].ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", i, n))
		}
	}
	return p
}

// RoundTrip answers a request, whatever its host.
func (p *Player) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	p.ServeHTTP(answer, request)
	response := answer.Result()
	response.Request = request
	return response, nil
}

// ServeHTTP answers a request for a model's reply, or one for a result at /tools/NAME.
func (p *Player) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := readBody(request)
	if err != nil {
		wire.WriteError(w, http.StatusBadRequest, "bad_request", err.Error())
		return
	} else if tool, isTool := strings.CutPrefix(request.URL.Path, toolsPath+"/"); isTool {
		p.serveResult(w, tool, body)
		return
	}
	api := wire.Of(request)
	if api == wire.Other {
		wire.WriteError(w, http.StatusNotFound, "not_recorded", "a cassette answers only Chat Completions, Responses and Messages, not "+request.URL.Path)
		return
	}
	asked, err := wire.ParseRequest(api, body, "")
	if err != nil {
		wire.WriteError(w, http.StatusBadRequest, "bad_request", "the request, line "+err.Error())
		return
	}
	at, err := p.play(asked)
	if err != nil {
		wire.WriteError(w, http.StatusBadRequest, "diverged", err.Error())
		return
	}
	wire.WriteReply(w, asked, replayed(api, fmt.Sprint(replyPrefix, at), p.turns[at]))
}

// Finish returns the first [Divergence]. To have stopped before the end of the recording is one.
func (p *Player) Finish() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.diverged != nil {
		return p.diverged
	}
	var skipped *Divergence
	for _, queue := range p.queues {
		if len(queue) > 0 && (skipped == nil || queue[0].turn < skipped.Turn) {
			skipped = &Divergence{queue[0].turn, queue[0].String(), "its result was never asked for"}
		}
	}
	// An agent that takes only results has no use for the replies.
	if left := p.unplayed(); len(left) > 0 && (len(p.queues) == 0 || slices.Contains(p.played, true)) {
		return &Divergence{left[0], "a request, to be answered with " + p.turns[left[0]].String(), "the agent stopped"}
	} else if skipped != nil {
		return skipped
	}
	return nil
}

// diverge keeps the first divergence, from which the later ones follow.
func (p *Player) diverge(turn int, expected, actual string) error {
	found := &Divergence{turn, expected, actual}
	p.diverged = cmp.Or(p.diverged, found)
	return found
}

func (p *Player) unplayed() (positions []int) {
	for i, turn := range p.turns {
		if turn.Role == contract.Assistant && !p.played[i] {
			positions = append(positions, i)
		}
	}
	return positions
}

func (p *Player) play(request wire.Request) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	said, news := lastReply(request)
	parents := continued(p.turns, said, news, func(i int) bool { return p.played[i] })
	if at, err := strconv.Atoi(strings.TrimPrefix(request.Previous, replyPrefix)); err == nil && at >= 0 && at < len(p.played) && p.played[at] {
		parents, said, news = []int{at}, nil, request.Messages
	}
	parent, next := p.choose(parents, news)
	if parent >= 0 {
		if err := p.checkFollowed(parent, said, news); err != nil {
			return 0, err
		}
	}
	if next < 0 {
		return 0, p.diverge(len(p.turns), "the end of the run", "another request, after "+describeNews(news))
	}
	for _, call := range p.turns[next].Calls {
		if request.Offers(call.Function) == nil && len(request.Tools) > 0 {
			return 0, p.diverge(next, call.String(), "the agent no longer offers "+call.Function)
		}
	}
	p.played[next] = true
	return next, nil
}

// choose finds the reply that a request continues, and the one that comes next. Either may be -1.
func (p *Player) choose(parents []int, news []wire.Message) (parent, next int) {
	left := p.unplayed()
	for _, parent := range parents {
		if at := slices.IndexFunc(left, func(i int) bool { return p.turns[i].Agent == p.turns[parent].Agent }); at >= 0 {
			return parent, left[at]
		}
	}
	if len(parents) > 0 {
		return parents[0], -1
	} else if len(left) == 0 {
		return -1, -1
	}
	// Conversations that run side by side start in any order, and are told apart by their prompts.
	for _, i := range left {
		if before := p.before(i); before >= 0 && p.turns[before].Role == contract.User && len(news) > 0 && p.turns[before].Text() == news[len(news)-1].Text && p.lastReplyBefore(i) < 0 {
			return -1, i
		}
	}
	// With no such prompt, the request stands in the place of the next one recorded.
	if parent = p.lastReplyBefore(left[0]); parent >= 0 && !slices.ContainsFunc(news, func(m wire.Message) bool { return m.Role == wire.ToolResult }) {
		parent = -1
	}
	return parent, left[0]
}

// before is the position of the previous turn of the same conversation, or -1.
func (p *Player) before(at int) int {
	for i := at - 1; i >= 0; i-- {
		if p.turns[i].Agent == p.turns[at].Agent {
			return i
		}
	}
	return -1
}

func (p *Player) lastReplyBefore(at int) int {
	for at = p.before(at); at >= 0 && p.turns[at].Role != contract.Assistant; {
		at = p.before(at)
	}
	return at
}

// checkFollowed requires that the agent made the calls of a reply, and answered those that it did when recorded.
func (p *Player) checkFollowed(parent int, said *contract.Turn, news []wire.Message) error {
	turn := p.turns[parent]
	if said != nil && !sameCalls(turn.Calls, said.Calls) {
		return p.diverge(parent, turn.String(), said.String())
	}
	for i, call := range turn.Calls {
		id := call.ID
		if said != nil {
			id = said.Calls[i].ID
		}
		if call.Result != nil && !slices.ContainsFunc(news, func(m wire.Message) bool { return m.CallID == id }) {
			return p.diverge(parent, "a result of "+call.String(), describeNews(news))
		}
	}
	return nil
}

func describeNews(news []wire.Message) string {
	if len(news) == 0 {
		return "no new message"
	}
	last := news[len(news)-1]
	return fmt.Sprintf("the %s message %q", last.Role, plain.Head(last.Text, 200))
}

const toolsPath = "/tools"

type queued struct {
	contract.Call
	turn int
}

// Result stands in for a tool: it returns the tool's next recorded call, with its result. Each tool has a queue
// of its own. Arguments, unless empty, must equal the recorded ones; the calls of one turn may come in any order.
func (p *Player) Result(tool string, arguments json.RawMessage) (contract.Call, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queue, known := p.queues[tool]
	for i := 0; !known && i < len(p.turns); i++ {
		for _, call := range p.turns[i].Calls {
			if call.Function == tool {
				queue = append(queue, queued{call, i})
			}
		}
	}
	asked := contract.Call{Function: tool, Arguments: contract.Arguments(string(arguments))}
	if p.queues[tool] = queue; len(queue) == 0 {
		return contract.Call{}, p.diverge(len(p.turns), "no further call to "+tool, asked.String())
	}
	at := slices.IndexFunc(queue, func(q queued) bool {
		return len(bytes.TrimSpace(arguments)) == 0 || q.turn == queue[0].turn && sameCalls([]contract.Call{q.Call}, []contract.Call{asked})
	})
	if at < 0 {
		return contract.Call{}, p.diverge(queue[0].turn, queue[0].String(), asked.String())
	}
	call := queue[at].Call
	p.queues[tool] = slices.Delete(queue, at, at+1)
	return call, nil
}

func (p *Player) serveResult(w http.ResponseWriter, tool string, arguments []byte) {
	call, err := p.Result(tool, arguments)
	if err != nil {
		wire.WriteError(w, http.StatusConflict, "diverged", err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(jsonv.From(call.Result).Dumps())
}
