package gates_test

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

const payRegistry = `[{"toolId": "pay", "effectDescriptionTemplate": "Pay order {/id}", "verification": {"kind": "sql_row", "table": {"const": "orders"},
  "identityEq": [{"column": {"const": "id"}, "value": {"pointer": "/id"}}], "requiredFields": {"pointer": "/set"}}}]`

// A shopRepo has one open order in an ignored app.db.
type shopRepo struct {
	*testkit.Repo
	t         *testing.T
	workspace *evidence.Workspace
}

func newShopRepo(t *testing.T, checks string) shopRepo {
	t.Helper()
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: []\nstate:\n" + checks, ".gitignore": "app.db\n", "tools.json": payRegistry})
	s := shopRepo{repo, t, repo.Open()}
	s.sql("CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT); INSERT INTO orders VALUES (42, 'open')")
	return s
}

func (s shopRepo) sql(script string) {
	s.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "app.db"))
	if err == nil {
		defer db.Close()
		_, err = db.Exec(script)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s shopRepo) want(request gates.Request, verdict evidence.Verdict, shown string) string {
	s.t.Helper()
	result, err := gates.Judge(s.t.Context(), s.workspace, request)
	printed, _ := json.Marshal(result)
	if err != nil || result.Verdict != verdict || !strings.Contains(string(printed), shown) {
		s.t.Errorf("got %s, %v; want %s with %s", printed, err, verdict, shown)
	}
	return string(printed)
}

func TestStateIsReadAtEveryJudgement(t *testing.T) {
	s := newShopRepo(t, `
- {name: paid, db: app.db, query: select status from orders where id = 42, expect: paid}
- {db: "sqlite:///${FLOW_TEST_UNSET:-app.db}", table: orders, where: {status: open}, absent: true}`)
	s.want(gates.Request{}, evidence.Rejected, `"expected":"paid","observed":"open"`)
	s.sql("UPDATE orders SET status = 'paid'")
	s.want(gates.Request{}, evidence.Verified, "")
	task := "---\nstate:\n- {db: app.db, table: refunds, count: 0}\n---\nAdd refunds."
	s.want(gates.Request{Task: task}, evidence.Rejected, "no such table: refunds")

	if err := os.Remove(filepath.Join(s.Dir, "app.db")); err != nil {
		t.Fatal(err)
	}
	s.want(gates.Request{}, evidence.Unverified, "does not exist")
	if reached, err := gates.ReachDatabases(t.Context(), s.workspace, gates.Request{}); err != nil || len(reached) != 2 || reached[0].Outcome != evidence.CouldNotRun {
		t.Errorf("got %+v, %v", reached, err)
	}
}

func TestStateOfAnotherTreeIsReadFromThatTree(t *testing.T) {
	s := newShopRepo(t, "- {db: app.db, query: select status from orders, expect: paid}")
	s.Sh("git add -f app.db")
	commit := s.Commit()
	s.sql("UPDATE orders SET status = 'paid'")
	s.want(gates.Request{Base: commit, Tree: commit}, evidence.Rejected, `"observed":"open"`)
}

func TestStateOnPostgresKeepsThePassword(t *testing.T) {
	server := testkit.Postgres(t)
	s := newShopRepo(t, "- {db: '"+server.URL+"', query: select 12.50, expect: 12.5}")
	s.want(gates.Request{Task: "---\nstate: [{db: '${FLOW_TEST_UNSET}', query: select 1, expect: 1}]\n---\nDo it."}, evidence.Unverified, "FLOW_TEST_UNSET is not set")
	printed := s.want(gates.Request{}, evidence.Verified, `"observed":"12.50"`)
	server.Stop()
	printed += s.want(gates.Request{}, evidence.Unverified, "cannot reach Postgres")
	if stored := s.Sh("grep -rl " + server.Password + " " + s.Home + " || true"); stored != "" || strings.Contains(printed, server.Password) {
		t.Errorf("the password is in %q, or in %s", stored, printed)
	}
}

func TestStateChangedSinceTheBase(t *testing.T) {
	s := newShopRepo(t, "- {db: app.db, table: orders, changed_by: +1}\n- {db: app.db, table: refunds, changed_by: 0}")
	request := gates.Request{Base: "HEAD"}
	s.want(request, evidence.Unverified, "no starting value")
	if err := gates.Baseline(t.Context(), s.workspace, request); err != nil {
		t.Fatal(err)
	}
	s.sql("CREATE TABLE refunds (id)")
	s.want(request, evidence.Rejected, "a change of 0, to 1")
	s.sql("INSERT INTO orders VALUES (43, 'open')")
	s.want(request, evidence.Verified, "a change of 1, to 2")
}

func TestStateRegistryHoldsToolCallsToTheirWord(t *testing.T) {
	s := newShopRepo(t, "- {name: calls, db: app.db, registry: tools.json}\n- {db: app.db, table: orders, exists: true}")
	request := gates.Request{Base: "HEAD"}
	called := func(name, arguments string, failed bool) {
		request.Trajectory = append(request.Trajectory, evidence.Event{Type: evidence.EventToolEnd,
			Tool: &evidence.ToolCall{Name: name, Arguments: json.RawMessage(arguments), Failed: failed}})
	}
	called("Read", `{}`, false)
	called("pay", `{"id": 7, "set": {}}`, true)
	s.want(request, evidence.Verified, "calls: not checked")

	called("mcp__shop__pay", `{"id": 42, "set": {"status": "pending"}}`, false)
	called("mcp__shop__pay", `{"id": 42, "set": {"status": "paid"}}`, false)
	called("pay", `{}`, false)
	s.Write(testkit.Files{"tools.json": strings.Replace(payRegistry, `"pay"`, `"other"`, 1)})
	s.want(request, evidence.Rejected, "pay reported success")
	s.Write(testkit.Files{"tools.json": payRegistry})
	s.sql("UPDATE orders SET status = 'paid'")
	s.want(request, evidence.Unverified, "finds nothing")
	request.Trajectory = request.Trajectory[:4]
	s.want(request, evidence.Verified, "the effects of 2 calls")
}

func TestStateRegistryReadsAnEventFile(t *testing.T) {
	s := newShopRepo(t, "- {db: app.db, registry: tools.json, events: calls.ndjson}")
	s.want(gates.Request{}, evidence.Unverified, "calls.ndjson")
	s.Write(testkit.Files{"calls.ndjson": `{"schemaVersion":1,"workflowId":"w","seq":0,"type":"tool_observed","toolId":"pay","params":{"id":7,"set":{}}}`})
	s.want(gates.Request{}, evidence.Rejected, "no such row")
	s.sql("INSERT INTO orders VALUES (7, 'open')")
	s.want(gates.Request{}, evidence.Verified, "")
}
