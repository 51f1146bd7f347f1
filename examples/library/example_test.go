package library_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

// A task is done, and an event callback follows it.
func Example_runATask() {
	ctx := context.Background()
	workspace, cleanUp := scratchWorkspace(ctx)
	defer cleanUp()
	server := must(modeltest.Start(modeltest.List(
		modeltest.Call("write_file", `{"path": "greeting.txt", "content": "hello\n"}`),
		modeltest.Call("run_command", `{"command": "git grep --untracked hello greeting.txt"}`),
		modeltest.Call("report", `{"summary": "Wrote it.", "claims": [{"text": "git grep finds the greeting", "evidence": "cmd-1"}]}`),
	)))
	defer server.Close()

	outcome := must(orchestrator.Run(ctx, workspace, orchestrator.Options{
		Task: "---\nkind: trivial\ngates: [{name: greets, run: git grep --untracked hello}]\n---\nWrite a greeting.",
		Team: roles.Settings{Model: server.Model()},
		Listener: func(event evidence.Event) {
			if event.Type == evidence.EventToolEnd {
				fmt.Println(event.Role, "called", event.Tool.Name)
			}
		},
	}))
	fmt.Println(outcome.Verdict, "in attempt", outcome.Iterations)
	// Output:
	// executor called write_file
	// executor called run_command
	// executor called report
	// verified in attempt 1
}

// One model call. For a real service, the settings are as short as model.Settings{Model: "gpt-5"}.
func Example_callAModel() {
	server := must(modeltest.Start(modeltest.List(modeltest.Say("Paris."))))
	defer server.Close()

	client := must(model.Open(server.Settings()))
	reply := must(client.Complete(context.Background(), model.Request{
		Messages: []model.Message{{Role: model.User, Text: "What is the capital of France?"}},
	}))
	fmt.Println(reply.Message.Text)
	// Output: Paris.
}

// An agent has a typed tool, and its conversation is continued from the store.
func Example_agent() {
	ctx := context.Background()
	workspace, cleanUp := scratchWorkspace(ctx)
	defer cleanUp()
	// A script can also be a function of the request.
	server := must(modeltest.Start(func(request modeltest.Request) modeltest.Reply {
		switch request.Step() {
		case 0:
			return modeltest.Call("order_status", `{"id": 42}`)
		case 1:
			return modeltest.Say("It is " + request.Last().Text + ".")
		}
		return modeltest.Say("You asked: " + request.Messages[0].Text)
	}))
	defer server.Close()

	type lookup struct {
		ID int `json:"id" jsonschema:"the order's number"`
	}
	agent := roles.Agent{
		Model:        server.Model(),
		Instructions: "You answer questions about orders.",
		Tools: []roles.Tool{roles.NewTool("order_status", "Look up an order.", func(_ context.Context, in lookup) (string, error) {
			return map[int]string{42: "shipped"}[in.ID], nil
		})},
	}
	conversation, answer, err := agent.Ask(ctx, workspace.Store, "Where is order 42?")
	fmt.Println(must(answer, err))
	fmt.Println(must(agent.Continue(ctx, workspace.Store, conversation, "What did I ask?")))
	// Output:
	// It is shipped.
	// You asked: Where is order 42?
}

// A check sends a reply back.
func Example_guardrail() {
	ctx := context.Background()
	workspace, cleanUp := scratchWorkspace(ctx)
	defer cleanUp()
	server := must(modeltest.Start(modeltest.List(modeltest.Say("I guarantee it."), modeltest.Say("It is likely."))))
	defer server.Close()

	agent := roles.Agent{Model: server.Model(), Checks: []roles.Check{{
		Name: "no promises", Block: true,
		Run: func(_ context.Context, reply model.Message) (roles.Score, error) {
			return roles.Score{Flagged: strings.Contains(reply.Text, "guarantee"), Reason: "Promise nothing."}, nil
		},
	}}}
	_, answer, err := agent.Ask(ctx, workspace.Store, "Will it arrive by Friday?")
	fmt.Println(must(answer, err))
	// Output: It is likely.
}

// scratchWorkspace stands in for evidence.Open(ctx, "."), which opens the repository that you are in.
func scratchWorkspace(ctx context.Context) (workspace *evidence.Workspace, cleanUp func()) {
	dir := must(os.MkdirTemp("", "flow-example-"))
	must(exec.CommandContext(ctx, "git", "init", filepath.Join(dir, "repo")).Output())
	workspace = must(evidence.OpenAt(ctx, filepath.Join(dir, "repo"), filepath.Join(dir, "store")))
	return workspace, func() {
		_ = workspace.Close()
		_ = os.RemoveAll(dir)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
