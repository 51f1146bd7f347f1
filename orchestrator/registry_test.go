package orchestrator_test

import (
	"context"
	"database/sql"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	_ "modernc.org/sqlite"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model/modeltest"
)

const payRegistry = `[{"toolId": "pay", "effectDescriptionTemplate": "Pay order {/id}", "verification": {"kind": "sql_row", "table": {"const": "orders"},
	"identityEq": [{"column": {"const": "id"}, "value": {"pointer": "/id"}}], "requiredFields": {"pointer": "/set"}}}]`

type payment struct {
	ID  int64             `json:"id"`
	Set map[string]string `json:"set"`
}

func TestARegistryIsHeldAgainstTheRunsToolCalls(t *testing.T) {
	// The ID fits no float, and the object comes quoted, as small models send it.
	pay := modeltest.Call("pay", `{"id": 9007199254740993, "set": "{\"status\": \"paid\"}"}`)
	f := setUp(t, testkit.Files{"flow.yml": "state: [{db: app.db, registry: tools.json}]\n", "tools.json": payRegistry, ".gitignore": "app.db*\n", "answer.txt": "42\n"},
		scripts{"executor": {pay, runTests, claim("2 tests pass", "cmd-1"), pay, claim("2 tests pass", "cmd-1")}})
	db := openOrder(f, 9007199254740993)
	calls := 0
	f.options.Team.Tools = []roles.Tool{roles.NewTool("pay", "", func(ctx context.Context, in payment) (_ string, err error) {
		// The first call reports a write that it never made.
		if calls++; calls > 1 {
			_, err = db.ExecContext(ctx, "update orders set status = ? where id = ?", in.Set["status"], in.ID)
		}
		return "Paid.", err
	})}
	f.expect(f.run("---\nkind: trivial\n---\nPay the order."), evidence.Verified, 2)
	contains(t, f.told("executor"), "STATE_FAILED", `status = "open"`)
}

func TestARegistryKnowsTheToolsOfARunsServers(t *testing.T) {
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(shop, &mcp.Tool{Name: "pay"}, func(context.Context, *mcp.CallToolRequest, payment) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Paid."}}}, nil, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop }, nil))
	t.Cleanup(remote.Close)
	pay := modeltest.Call("shop_pay", `{"id": 42, "set": {"status": "paid"}}`)
	f := setUp(t, testkit.Files{"flow.yml": "state: [{db: app.db, registry: tools.json}]\nmcp: {shop: {url: '" + remote.URL + "'}}\n", "tools.json": payRegistry, ".gitignore": "app.db*\n"},
		scripts{"executor": append([]modeltest.Reply{pay}, solution...)})
	openOrder(f, 42)
	f.options.MaxIterations = 1
	f.expect(f.run(trivial), evidence.Rejected, 1, "STATE_FAILED")
}

func openOrder(f *fixture, id int64) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(f.Dir, "app.db"))
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = db.Close() })
	if _, err := db.Exec("create table orders (id integer, status text); insert into orders values (?, 'open')", id); err != nil {
		f.t.Fatal(err)
	}
	return db
}
