package orchestrator_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

func TestSearchHitsAreCitedAndServersAreGatedByRole(t *testing.T) {
	wiki := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	mcp.AddTool(wiki, &mcp.Tool{Name: "lookup"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "the wiki says 42"}}}, nil, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return wiki }, nil))
	t.Cleanup(remote.Close)
	lookup := modeltest.Call("wiki_lookup", nil)
	f := setUp(t, testkit.Files{"flow.yml": "search: [../notes]\nmcp:\n  wiki: {url: '" + remote.URL + "'}\n"}, scripts{
		"explorer": {lookup, modeltest.Call("find_relevant", object{"query": "computed answers"}),
			found(object{"text": "it was computed", "path": "../notes/deep.md", "lines": "1", "snippet": "took ages to compute"})},
		"executor": append([]modeltest.Reply{lookup}, solution...), "verifier": {nothing}})
	f.Sh("mkdir ../notes && echo 'The answer took ages to compute.' > ../notes/deep.md")
	f.expect(f.run(implementation), evidence.Verified, 1)
	contains(t, f.told("explorer"), "/notes/deep.md:1-1\n1|The answer took")
	lacks(t, f.told("explorer"), "the wiki says")
	contains(t, f.told("executor"), "it was computed", "the wiki says 42")
}
