package mcptools

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/internal/confine"
)

type named struct {
	Name string `json:"name"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	add := func(name string, run func(context.Context, string) (string, error)) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, in named) (*mcp.CallToolResult, any, error) {
			text, err := run(ctx, in.Name)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	add("get.env", func(_ context.Context, name string) (string, error) { return os.ExpandEnv(name), nil })
	add("touch", func(_ context.Context, name string) (string, error) { return "made", os.WriteFile(name, nil, 0o600) })
	add("wait", func(ctx context.Context, _ string) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	return server
}

func TestMain(m *testing.M) {
	if os.Getenv("BE_MCP_SERVER") != "" {
		_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	m.Run()
}

func call(t *testing.T, tool Tool, name string) string {
	text, failed, err := tool.Call(t.Context(), fmt.Appendf(nil, `{"name":%q}`, name))
	return fmt.Sprint(text, " ", failed, " ", err)
}

func TestACommandServer(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "key")
	t.Setenv("MINE", "given")
	repo := testkit.NewRepo(t, nil)
	sandbox := confine.New(repo.Open(), confine.Options{}).ReadOnly()
	spec := config.MCPServer{Run: plain.Quote(os.Args[0]), Env: map[string]string{"BE_MCP_SERVER": "${MINE}"}}
	server, err := Connect(t.Context(), "db", spec, repo.Dir, sandbox)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if got := call(t, server.Tools[0], "$BE_MCP_SERVER [$OPENAI_API_KEY]"); server.Tools[0].Name != "db_get_env" || got != "given [] false <nil>" {
		t.Errorf("%s gave %s", server.Tools[0].Name, got)
	}
	if got := call(t, server.Tools[1], "new.txt"); sandbox.Active() && !strings.HasSuffix(got, "true <nil>") {
		t.Errorf("a read-only server wrote to the tree: %s", got)
	}
	server.timeout = time.Millisecond
	if got := call(t, server.Tools[2], ""); !strings.Contains(got, "db_wait gave no answer in 1ms") {
		t.Error(got)
	}

	spec.Tools = []string{"tuoch"}
	for want, spec := range map[string]config.MCPServer{"its tools are: get.env, touch, wait": spec, "it printed: no database": {Run: "echo no database >&2"}} {
		if _, err := Connect(t.Context(), "db", spec, repo.Dir, sandbox); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnHTTPServer(t *testing.T) {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer given" {
			http.Error(w, "who?", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer remote.Close()
	t.Setenv("MINE", "given")
	t.Setenv("FLOW_TRUSTED_HOSTS", "")
	spec := config.MCPServer{URL: remote.URL, Headers: map[string]string{"Authorization": "Bearer ${MINE}"}, Tools: []string{"get.env"}}
	server, err := Connect(t.Context(), "wiki", spec, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if got := call(t, server.Tools[0], "hello"); len(server.Tools) != 1 || got != "hello false <nil>" {
		t.Errorf("%d tools, and the first gave %s", len(server.Tools), got)
	}
	spec.URL = "https://wiki.test/mcp"
	if _, err := Headers(spec, os.Getenv); err == nil || !strings.Contains(err.Error(), "FLOW_TRUSTED_HOSTS=wiki.test") {
		t.Errorf("for a host that is not trusted: %v", err)
	}
}
