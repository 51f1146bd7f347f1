package contract

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
)

// FromEvents makes a cassette of a run's log. Each role's input is a user turn, and each of the model's
// replies an assistant turn.
func FromEvents(events []evidence.Event) *Cassette {
	var log logReader
	for _, event := range events {
		log.read(event)
	}
	c := NewCassette(log.turns)
	c.Model.Provider, c.Model.Model, c.Metadata.Description, c.Summary.CostUSD = log.provider, log.model, log.title, log.cost
	c.Source.Dir, c.Source.Rigorous = log.dir, log.rigorous
	if first := slices.IndexFunc(events, func(e evidence.Event) bool { return !e.Time.IsZero() }); first >= 0 {
		c.Source.RecordedAt = timestamp(events[first].Time)
		c.Summary.DurationMS = float64(max(0, events[len(events)-1].Time.Sub(events[first].Time).Milliseconds()))
	}
	return c
}

type logReader struct {
	turns           []Turn
	provider, model string
	title, dir      string
	cost            float64
	rigorous        bool
}

func (r *logReader) read(event evidence.Event) {
	switch {
	case event.Type == evidence.EventStart && event.Start != nil:
		r.title, r.dir = event.Start.Title, event.Start.Dir
		var setup struct {
			Rigorous bool `json:"rigorous"`
		}
		r.rigorous = json.Unmarshal(event.Data, &setup) == nil && setup.Rigorous
	case event.Type == evidence.EventNote:
		// A run with a work tree of its own says where that is.
		var note struct {
			WorkTree string `json:"work_tree"`
		}
		if json.Unmarshal(event.Data, &note) == nil {
			r.dir = cmp.Or(note.WorkTree, r.dir)
		}
	case event.Type == evidence.EventTurn && (Role(event.Role) == User || Role(event.Role) == System):
		r.turns = append(r.turns, Turn{Role: Role(event.Role), Content: &event.Text})
	case event.Type == evidence.EventTurn:
		r.turns = append(r.turns, Turn{Role: User, Content: &event.Text, Agent: event.Role})
	case event.Type == evidence.EventModelEnd && event.Model != nil && event.Model.Error == "":
		r.reply(event)
	case event.Type == evidence.EventToolEnd && event.Tool != nil:
		call := r.unanswered(event.Role, *event.Tool)
		call.SetResult(event.Tool.Result)
		call.DurationMS, call.Failed, call.Denied = new(float64(event.Tool.DurationMS)), event.Tool.Failed, event.Tool.Denied
	case event.Type == evidence.EventTurnEnd && event.Text != "":
		// An agent program's turn has no model events, only its final message.
		if last := len(r.turns) - 1; last >= 0 && r.turns[last].Role == User && r.turns[last].Agent == event.Role {
			r.turns = append(r.turns, Turn{Role: Assistant, Content: &event.Text, Agent: event.Role})
		}
	}
}

func (r *logReader) reply(event evidence.Event) {
	reply, turn := event.Model, Turn{Role: Assistant, Agent: event.Role}
	r.provider, r.model = cmp.Or(r.provider, reply.Provider), cmp.Or(r.model, reply.Name)
	if event.Text != "" {
		turn.Content = &event.Text
	}
	turn.Calls = lists.Map(reply.Calls, askedCall)
	if reply.DurationMS > 0 {
		turn.Timing = &Timing{LatencyMS: new(float64(reply.DurationMS))}
	}
	if used := reply.Usage; used != nil {
		turn.Tokens = &Tokens{used.InputTokens, used.OutputTokens, used.InputTokens + used.OutputTokens}
		r.cost += *cmp.Or(used.CostUSD, new(0.0))
	}
	r.turns = append(r.turns, turn)
}

func askedCall(asked evidence.ToolCall) Call {
	return Call{ID: asked.ID, Function: asked.Name, Arguments: Arguments(string(asked.Arguments))}
}

// unanswered finds the call that a result belongs to. A call that no reply asked for gets a turn of its own.
func (r *logReader) unanswered(agent string, done evidence.ToolCall) *Call {
	for _, turn := range slices.Backward(r.turns) {
		for i, call := range turn.Calls {
			if turn.Agent == agent && call.ID == done.ID && call.Function == done.Name && call.Result == nil {
				return &turn.Calls[i]
			}
		}
	}
	calls := []Call{askedCall(done)}
	r.turns = append(r.turns, Turn{Role: Assistant, Calls: calls, Agent: agent})
	return &calls[0]
}
