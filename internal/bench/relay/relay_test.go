package main

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/wire"
	"github.com/flow/flow/roles/model"
)

var schema = json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":["string","null"]},"lines":{"type":"array"}}}`)

func TestParseReply(t *testing.T) {
	request := wire.Request{Tools: []wire.Tool{{Name: "write", Schema: schema}}}
	got, err := parseReply("Hello.\n@@ write\n@ path 12\n\n@ content\n@mark\n\t\"a\\n\"\n@@ -1 +1 @@\n\\@ path\n\n@@ write\n@ lines [1,\n2]\n", request)
	want := []wire.Call{
		{Name: "write", Arguments: `{"content":"@mark\n\t\"a\\n\"\n@@ -1 +1 @@\n@ path\n","path":"12"}`},
		{Name: "write", Arguments: `{"lines":[1,2]}`},
	}
	if err != nil || got.Text != "Hello." || !slices.Equal(got.Calls, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"\n": "empty", "@@ read": "no tool read", "@@ write\nfile": "needs a line", "@@ write\n@ name a": "no argument name",
		"@@ write\n@ lines one": "must be JSON", "@@ write\n@ path a\n@ path b": "twice",
	} {
		if _, err := parseReply(text, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestConversation(t *testing.T) {
	dir := folder(t.TempDir())
	web := httptest.NewServer(&server{dir: dir})
	t.Cleanup(web.Close)
	client, err := model.Open(model.Settings{Model: "player", BaseURL: web.URL + "/v1", Getenv: func(string) string { return "" }})
	if err != nil {
		t.Fatal(err)
	}
	request := model.Request{System: "Be brief.", Tools: []model.Tool{{Name: "write", Schema: schema}}, Messages: []model.Message{{Role: model.User, Text: "The task."}}}
	replies := make(chan model.Reply, 1)
	ask := func(ctx context.Context) {
		reply, _ := client.Complete(ctx, request)
		replies <- reply
	}
	next := func() string {
		var out strings.Builder
		if err := dir.next(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	answer := func(text string) error { return dir.reply(strings.NewReader(text), &strings.Builder{}) }

	go ask(t.Context())
	if got := next(); !strings.Contains(got, "Be brief.") || !strings.Contains(got, `"lines"`) || !strings.Contains(got, "The task.") {
		t.Errorf("the first request is not whole:\n%s", got)
	}
	if err := answer("@@ write\n@ path a"); err != nil {
		t.Fatal(err)
	}
	reply := <-replies
	if len(reply.Message.Calls) != 1 || reply.Message.Calls[0].Arguments != `{"path":"a"}` || reply.Usage.OutputTokens != len(`write{"path":"a"}`)/4 {
		t.Fatalf("got %+v", reply)
	}
	if answer("Again.") == nil {
		t.Error("a request got two replies")
	}

	request.Messages = append(request.Messages, reply.Message, model.Message{Role: model.ToolResult, CallID: reply.Message.Calls[0].ID, Text: "Written."})
	impatient, leave := context.WithCancel(t.Context())
	go ask(impatient)
	if _, got, _ := strings.Cut(next(), "\n"); got != "It continues request 1.\n\n=== result of call 1, write\nWritten.\n" {
		t.Errorf("the second request is not only what is new:\n%s", got)
	}
	leave()
	<-replies
	waitUntil(t.Context(), func() bool { return dir.waiting() == 0 })
	if err := answer("Late."); err != nil {
		t.Fatal(err)
	}
	ask(t.Context())
	if got := (<-replies).Message.Text; got != "Late." {
		t.Errorf("the retry got %q", got)
	}
}

func TestFailedCommandFinishesTheFolder(t *testing.T) {
	dir := folder(t.TempDir())
	if serve(t.Context(), dir, []string{"git", "no-such-verb"}) == nil {
		t.Error("the failure was lost")
	}
	var out strings.Builder
	if err := dir.next(t.Context(), &out); err != nil || out.String() != "ALL DONE\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
	if serve(t.Context(), dir, []string{"git", "version"}) == nil {
		t.Error("a used folder was served again")
	}
}
