package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

type sampleArguments struct {
	Text  string `json:"text"`
	Count int    `json:"count,omitempty"`
	Items []int  `json:"items,omitempty"`
}

var echo = Typed("echo", "", func(_ context.Context, in sampleArguments) (Result, error) { return Result{Text: fmt.Sprint(in)}, nil })

func TestSlipsWithAPlainMeaningAreFixed(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"text": 12, "count": "3", "items": "[1, 2]"}`:                         "{12 3 [1 2]}",
		`{"text": "", "count": "", "items": 4, "extra": true}`:                  "{ 0 [4]}",
		`"{\"text\": \"twice encoded\"}"`:                                       "{twice encoded 0 []}",
		`{"text": 9007199254740993, "count": 9007199254740993, "items": [2.0]}`: "{9007199254740993 9007199254740993 [2]}",
		`{"text": "a"} {}`:               "not valid JSON",
		`{"count": 1}`:                   `Call echo again with {"text": <string>}`,
		`{"text": "a", "count": "many"}`: "do not fit",
	} {
		result, err := echo.Call(t.Context(), arguments)
		if !strings.Contains(fmt.Sprint(result.Text, err), want) {
			t.Errorf("%s: got %q, %v", arguments, result.Text, err)
		}
	}
	if schema := string(echo.Schema()); strings.Contains(schema, "null") || strings.Contains(schema, "additionalProperties") {
		t.Errorf("the schema is %s", schema)
	}
}

func FuzzCall(f *testing.F) {
	f.Add(`{"text": 12, "count": "3", "items": "[1, 2]"}`)
	f.Add(`{"name": "echo", "arguments": "{"}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		_, _ = echo.Call(t.Context(), arguments)
		if _, err := json.Marshal(describe(model.Call{Name: DispatcherName, Arguments: arguments})); err != nil {
			t.Errorf("the call cannot be logged: %v", err)
		}
	})
}

// narrow is a model that knows its window.
type narrow struct{ model.Model }

func (narrow) ContextWindow() int { return 4000 }

func TestALongTurnStaysInTheWindowAndKeepsItsTask(t *testing.T) {
	store, ctx := testkit.NewRepo(t, nil).Open().Store, t.Context()
	server := modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		return modeltest.Call("echo", sampleArguments{Text: strings.Repeat("word ", 100), Count: request.Index}).And("echo", sampleArguments{Count: request.Index})
	})
	log, err := store.Begin(ctx, evidence.Start{Kind: "agent"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	l := &Loop{Role: "agent", Model: narrow{server.Model()}, Tools: []Tool{echo}, Log: log, History: &History{}, MaxSteps: 30}
	if err := l.Begin(ctx, "THE TASK", ""); err != nil {
		t.Fatal(err)
	}
	if ending, err := l.Run(ctx); err != nil || ending.Cut == "" || len(server.Requests()) != 30 {
		t.Fatalf("got %+v, %v after %d requests", ending, err, len(server.Requests()))
	}
	for _, request := range server.Requests() {
		unanswered := 0
		for _, message := range request.Messages {
			if unanswered += len(message.Calls); message.Role == model.ToolResult {
				unanswered--
			}
		}
		if size := len(request.Text()); size > 4000*bytesPerToken || unanswered != 0 || !strings.HasPrefix(request.Messages[0].Text, "THE TASK") {
			t.Errorf("request %d has %d bytes and %d unanswered calls", request.Index, size, unanswered)
		}
	}
	events, _ := store.Events(ctx, log.ID(), 0)
	if replayed := Replay(events, "agent", true); fmt.Sprint(replayed.messages) != fmt.Sprint(l.History.messages) {
		t.Error("the log gives another conversation than the live one")
	}
}
