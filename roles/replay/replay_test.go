package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
)

func recording() *contract.Cassette {
	call := func(arguments, result string) contract.Turn {
		made := contract.Call{Function: "echo", Arguments: contract.Arguments(arguments)}
		made.SetResult(result)
		return contract.Turn{Role: contract.Assistant, Calls: []contract.Call{made}, Agent: "agent"}
	}
	cassette := contract.NewCassette([]contract.Turn{
		{Role: contract.User, Content: new("Go."), Agent: "agent"},
		call(`{"text": "cat /old/a /older/b /x/old/c"}`, "saved as ev-000000000001"),
		call(`{"text": "see ev-000000000001"}`, "seen"),
		{Role: contract.Assistant, Content: new("Done."), Agent: "agent"},
	})
	cassette.Source.Dir = "/old"
	return cassette
}

type echoArguments struct {
	Text string `json:"text"`
}

func TestOneHundredReplaysGiveTheSameEvents(t *testing.T) {
	store, cassette, first := testkit.NewRepo(t, nil).Open().Store, recording(), ""
	for i := range 100 {
		id, player := fmt.Sprintf("ev-%012x", 1000+i), New(cassette)
		player.Listen(evidence.Event{Type: evidence.EventStart, Start: &evidence.Start{Dir: "/new"}})
		var events []evidence.Event
		agent := roles.Agent{
			Model:    player.ModelFor("agent"),
			Tools:    []roles.Tool{roles.NewTool("echo", "", func(context.Context, echoArguments) (string, error) { return "saved as " + id, nil })},
			Listener: func(event evidence.Event) { events = append(events, event) },
		}
		if _, _, err := agent.Ask(t.Context(), store, "Go."); err != nil || player.Finish(events) != nil {
			t.Fatal(err, player.Finish(events))
		}
		got := strings.ReplaceAll(timeless(t, events), id, "THIS RUN'S")
		if i == 0 {
			first = got
		}
		if got != first || !strings.Contains(got, "see THIS RUN'S") || !strings.Contains(got, "cat /new/a /older/b /x/old/c") {
			t.Fatalf("replay %d:\n%s\nthe first:\n%s", i, got, first)
		}
	}
}

func timeless(t *testing.T, events []evidence.Event) string {
	for i := range events {
		event := &events[i]
		event.Run, event.Time = "", evidence.Event{}.Time
		if event.Model != nil {
			event.Model.DurationMS = 0
		} else if event.Tool != nil {
			event.Tool.DurationMS = 0
		}
	}
	encoded, err := json.Marshal(events)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestDivergencesNameTheirTurn(t *testing.T) {
	_, missingTool := New(recording()).ModelFor("agent").Complete(t.Context(), model.Request{})
	for want, err := range map[string]error{"the agent has no tool echo": missingTool, "the run ended": New(recording()).Finish(nil)} {
		if got, _ := errors.AsType[*tape.Divergence](err); got == nil || got.Turn != 1 || got.Actual != want || !strings.Contains(got.Expected, "echo {") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAResumedRunGoesOnWhereItStood(t *testing.T) {
	player := New(recording())
	for _, failure := range []string{"", "cut off", ""} {
		player.Listen(evidence.Event{Type: evidence.EventModelEnd, Role: "agent", Model: &evidence.ModelCall{Error: failure}})
	}
	if result, err := player.StubTool("agent", evidence.ToolCall{ID: "call_2_0", Name: "echo"}); result != "seen" {
		t.Errorf("the call that was waiting got %q, %v", result, err)
	}
	reply, err := player.ModelFor("agent").Complete(t.Context(), model.Request{})
	if err != nil || reply.Message.Text != "Done." {
		t.Errorf("got %+v, %v", reply, err)
	}
}
