package hooks_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flow/flow/internal/testkit"
)

func TestAnAgentVerifiesRecordsAndReadsOverMCP(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	server := exec.Command(testkit.Flow(t), "mcp")
	server.Dir = s.Dir
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	call := func(tool string, arguments fields, want string) map[string]any {
		t.Helper()
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			text = "error: " + text
		}
		if !strings.Contains(text, want) {
			t.Fatalf("%s %v = %q, want %q", tool, arguments, text, want)
		}
		structured, _ := result.StructuredContent.(map[string]any)
		return structured
	}

	record := call("exec", fields{"command": "touch bad; seq 9000; exit 3"}, "exit 3")
	page := call("log", fields{"id": record["evidence"]}, "more from offset")
	call("log", fields{"id": record["evidence"], "offset": page["next_offset"]}, "\n5000\n")
	if verdict := call("verify", fields{"claims": "Done."}, "bad is there"); verdict["verdict"] != "rejected" {
		t.Errorf("verdict = %v", verdict)
	}
	call("exec", fields{"command": server.Path + " accept"}, "only a person can accept")
	call("show", fields{}, "flow: rejected")
	call("exec", fields{"command": "mv bad good"}, "exit 0")
	call("verify", fields{}, "flow: verified")
	s.Write(testkit.Measured())
	s.Commit()
	s.Write(testkit.Files{"shop.py": testkit.Shop + testkit.Refund})
	if verdict := call("verify", fields{}, "- never ran: shop.py:6-7 in function refund"); !strings.Contains(fmt.Sprint(verdict["proof"]), "file:shop.py") {
		t.Errorf("verdict = %v", verdict)
	}
	call("exec", fields{"command": "true", "dir": ".."}, "error: give a command, a dir inside")
	call("verify", fields{"task": "../task.md"}, "error: task")
	call("log", fields{"id": "ev-none"}, "error: record")
	if err := client.Close(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}
