// Package replay plays the model's side of a recorded run, with no network and no key.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/model"
)

var recordID = lazy.Regexp(`\bev-[0-9a-f]{12}\b`)

// A Player gives each role its recorded replies in order. When a run leaves the recording, its error is
// a [tape.Divergence]. It is safe for concurrent use.
type Player struct {
	cassette *contract.Cassette
	// named says that the turns name their roles. If not, all roles share them.
	named bool

	mu sync.Mutex
	// last is the position of each role's latest reply, and heard counts its replies in the run's events.
	last, heard map[string]int
	// renamed maps the recording's evidence IDs to this run's, and dir is this run's work tree.
	renamed map[string]string
	dir     string
}

// New starts at the beginning of a cassette.
func New(cassette *contract.Cassette) *Player {
	named := slices.ContainsFunc(cassette.Turns, func(turn contract.Turn) bool { return turn.Agent != "" })
	return &Player{cassette: cassette, named: named, last: map[string]int{}, heard: map[string]int{}, renamed: map[string]string{}}
}

// ModelFor returns the model that plays a role.
func (p *Player) ModelFor(role string) model.Model { return actor{p, role} }

// Listen takes the run's events, from which it learns the work tree that stands for the recorded one.
// Before a run is resumed, give it the events so far: it goes on after the replies that they hold.
func (p *Player) Listen(event evidence.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Type {
	case evidence.EventStart, evidence.EventNote:
		p.dir = cmp.Or(contract.FromEvents([]evidence.Event{event}).Source.Dir, p.dir)
	case evidence.EventModelEnd:
		if event.Model != nil && event.Model.Error == "" {
			p.heard[p.part(event.Role)]++
		}
	}
}

// latest returns the position of a part's latest reply, or -1.
func (p *Player) latest(part string) int {
	if at, spoke := p.last[part]; spoke {
		return at
	}
	latest, left := -1, p.heard[part]
	for at, turn := range p.cassette.Turns {
		if left > 0 && turn.Agent == part && turn.Role == contract.Assistant {
			latest, left = at, left-1
		}
	}
	return latest
}

// StubTool returns the recorded result of a call in a role's latest reply.
func (p *Player) StubTool(role string, call evidence.ToolCall) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.latest(p.part(role))
	if at >= 0 {
		for i, recorded := range p.cassette.Turns[at].Calls {
			if callID(at, i, recorded) == call.ID && recorded.Function == call.Name {
				return recorded.Output(), nil
			}
		}
	}
	return "", &tape.Divergence{Turn: max(at, 0), Expected: "a recorded call", Actual: contract.Call{Function: call.Name, Arguments: call.Arguments}.String()}
}

// Finish reports the first recorded reply that a finished run, given by its events, did not reach.
func (p *Player) Finish(events []evidence.Event) error {
	replies := map[string]int{}
	for _, turn := range contract.FromEvents(events).Turns {
		if turn.Role == contract.Assistant {
			replies[p.part(turn.Agent)]++
		}
	}
	for at, turn := range p.cassette.Turns {
		if turn.Role != contract.Assistant {
			continue
		} else if replies[turn.Agent]--; replies[turn.Agent] < 0 {
			return &tape.Divergence{Turn: at, Expected: fmt.Sprintf("the %s goes on with %s", cmp.Or(turn.Agent, "model"), turn), Actual: "the run ended"}
		}
	}
	return nil
}

func (p *Player) part(role string) string {
	if p.named {
		return role
	}
	return ""
}

func callID(turn, position int, call contract.Call) string {
	return cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, position))
}

type actor struct {
	*Player
	role string
}

func (a actor) Name() string { return "a replay of " + cmp.Or(a.cassette.Model.Model, "a cassette") }

func (a actor) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	if err := context.Cause(ctx); err != nil {
		return model.Reply{}, err
	}
	turn, calls, err := a.next(request)
	if err != nil {
		return model.Reply{}, err
	}
	if request.OnText != nil && turn.Text() != "" {
		request.OnText(turn.Text())
	}
	used := cmp.Or(turn.Tokens, &contract.Tokens{})
	return model.Reply{
		Message: model.Message{Role: model.Assistant, Text: turn.Text(), Calls: calls}, Provider: "replay", Model: a.cassette.Model.Model,
		Usage: &evidence.Usage{InputTokens: used.Prompt, OutputTokens: used.Completion, CostUSD: new(0.0)},
	}, nil
}

func (a actor) next(request model.Request) (contract.Turn, []model.Call, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	turns, part := a.cassette.Turns, a.part(a.role)
	previous := a.latest(part)
	at, input := previous+1, -1
	for ; at < len(turns) && (turns[at].Agent != part || turns[at].Role != contract.Assistant); at++ {
		if turns[at].Agent == part && turns[at].Role == contract.User {
			input = at
		}
	}
	var newest model.Message
	if len(request.Messages) > 0 {
		newest = request.Messages[len(request.Messages)-1]
	}
	actual := fmt.Sprintf("the %s is asked again, after: %s", a.role, plain.Line(newest.Text, 400))
	if at == len(turns) {
		return contract.Turn{}, nil, &tape.Divergence{Turn: max(previous+1, 0), Expected: "no further reply of the " + a.role, Actual: actual}
	} else if a.named && input >= 0 && newest.Role == model.ToolResult {
		return contract.Turn{}, nil, &tape.Divergence{Turn: input, Expected: fmt.Sprintf("the %s's turn is over", a.role), Actual: actual}
	}
	a.pairIDs(previous, input, request.Messages)
	calls, err := a.calls(at, request.Tools)
	if err == nil {
		a.last[part] = at
	}
	return turns[at], calls, err
}

// pairIDs matches the evidence IDs in what the model was told then with those in what it is told now.
func (a actor) pairIDs(previous, input int, messages []model.Message) {
	pair := func(then, now string) {
		before, after := recordID().FindAllString(then, -1), recordID().FindAllString(now, -1)
		for i := 0; i < len(before) && len(before) == len(after); i++ {
			a.renamed[before[i]] = after[i]
		}
	}
	for _, message := range messages {
		if message.Role == model.User && input >= 0 {
			pair(a.cassette.Turns[input].Text(), message.Text)
		} else if message.Role == model.ToolResult && previous >= 0 {
			for i, call := range a.cassette.Turns[previous].Calls {
				if callID(previous, i, call) == message.CallID {
					pair(call.Output(), message.Text)
				}
			}
		}
	}
}

func (a actor) calls(at int, offered []model.Tool) (calls []model.Call, _ error) {
	for i, call := range a.cassette.Turns[at].Calls {
		known := slices.ContainsFunc(offered, func(tool model.Tool) bool { return tool.Name == call.Function || tool.Name == loop.DispatcherName })
		if !known && !call.Denied {
			return nil, &tape.Divergence{Turn: at, Expected: call.String(), Actual: fmt.Sprintf("the %s has no tool %s", a.role, call.Function)}
		}
		arguments := recordID().ReplaceAllStringFunc(call.WrittenArguments(), func(id string) string { return cmp.Or(a.renamed[id], id) })
		calls = append(calls, model.Call{ID: callID(at, i, call), Name: call.Function, Arguments: movePaths(arguments, a.cassette.Source.Dir, a.dir)})
	}
	return calls, nil
}

// movePaths replaces one folder with another in JSON text, wherever a whole path starts with it.
func movePaths(arguments, from, to string) string {
	if len(from) < 2 || to == "" {
		return arguments
	}
	inJSON := func(dir string) string {
		quoted, _ := json.Marshal(dir)
		return string(quoted[1 : len(quoted)-1])
	}
	from, to = inJSON(from), inJSON(to)
	pieces := strings.Split(arguments, from)
	moved := pieces[0]
	for i, piece := range pieces[1:] {
		before := pieces[i]
		starts := before != "" && (strings.ContainsAny(before[len(before)-1:], "\"' =:(<>") || strings.HasSuffix(before, `\n`))
		if starts && piece != "" && strings.ContainsAny(piece[:1], "/\\\"' ;:)&|") {
			moved += to + piece
		} else {
			moved += from + piece
		}
	}
	return moved
}
