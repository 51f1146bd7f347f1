package state_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/gates/state"
)

const shop = `CREATE TABLE contacts (id TEXT PRIMARY KEY, full_name TEXT, email TEXT UNIQUE);
CREATE TABLE orders (id INT PRIMARY KEY, contact_id TEXT REFERENCES contacts, status TEXT);
CREATE TABLE order_items (order_id INT, sku TEXT, qty INT, PRIMARY KEY (order_id, sku));
CREATE TABLE logs (line TEXT);
INSERT INTO contacts VALUES ('c1', 'Ada', 'ada@example.com');
INSERT INTO orders VALUES (1, 'c1', 'paid'); INSERT INTO order_items VALUES (1, 'a', 2), (1, 'b', 3);`

func (e engine) inference(t *testing.T) {
	db := open(t, e.seed(t, shop))
	var many strings.Builder
	for i := range 60 {
		fmt.Fprintf(&many, `{"tool": "delete_order", "id": %d}`+"\n", 60-i)
	}
	for _, c := range []struct{ sample, verdict, shown string }{
		{`{"toolId": "crm.upsert_contact", "params": {"recordId": "c1", "fields": {"fullName": "Ada"}}}`, "pass", "[full_name]"},
		{`{"toolId": "crm.upsert_contact", "params": {"recordId": "c1", "fields": {"fullName": "Bo"}}}`, "fail", mismatch},
		{`{"choices": [{"message": {"tool_calls": [{"function": {"name": "saveContact", "arguments": "{\"email\": \"ada@example.com\"}"}}]}}]}`, "pass", "contacts"},
		{"\x1b[32m2031-01-01 INFO [agent] {oops} " + `{"action": "update_order", "orderId": 1, "contact_id": "c1"} done`, "pass", "related_exists"},
		{`{"name": "add_order_item", "input": {"order_id": 1, "sku": "a", "qty": 2}}`, "pass", "order_items"},
		{`{"name": "sync", "input": {"contact": {"id": "c1"}, "order_items": [{"order_id": 1, "sku": "a", "qty": 2}, {"order_id": 1, "sku": "b", "qty": 4}]}}`, "fail", "qty = 3"},
		{`{"tool": "delete_contact", "id": "c1"}`, "fail", "ROW_PRESENT_WHEN_FORBIDDEN"},
		{`{"tool": "delete_contact", "id": "c2"}`, "pass", "sql_row_absent"},
		{many.String(), "fail", "ROW_PRESENT_WHEN_FORBIDDEN"},
		{`{"tool": "update_contact", "id": "c1", "nickname": "A"}`, "uncertain", "MAPPING_NO_FIELDS"},
		{`{"tool": "write_log", "line": "x"}`, "uncertain", "MAPPING_NO_UNIQUE_KEY"},
		{`{"tool": "link_contact_order", "id": 1}`, "uncertain", "MAPPING_AMBIGUOUS"},
		{`[{"tool": "get_order", "id": 1}, {"tool": "send_mail", "id": 1}]`, "uncertain", "MAPPING_LOW_CONFIDENCE"},
		{"all done", "uncertain", "[]"},
	} {
		got, err := db.Infer(t.Context(), c.sample, state.Options{})
		if err != nil || got.Verdict != c.verdict || !got.Provisional || !strings.Contains(fmt.Sprint(got.Checks), c.shown) {
			t.Errorf("%.200s: got %v, want %s with %s: %+v", c.sample, err, c.verdict, c.shown, got)
		} else if c.verdict != "uncertain" {
			replay(t, db, got.Registry, got.Events, c.verdict == "pass")
			registry, events, err := db.Scaffold(t.Context(), c.sample, "sample")
			if err != nil {
				t.Fatal(err)
			}
			replay(t, db, registry, events, c.verdict == "pass")
		}
	}
}

func replay(t *testing.T, db *state.DB, registry, events []byte, pass bool) {
	t.Helper()
	result, err := db.Verify(t.Context(), parse(t, string(registry)), bytes.NewReader(events), state.Options{})
	if err != nil || result.Status != map[bool]state.Status{true: state.Complete, false: state.Inconsistent}[pass] {
		t.Errorf("replaying %s: got %+v, %v", events, result, err)
	}
}

func FuzzInfer(f *testing.F) {
	db := open(f, engine{}.seed(f, shop))
	f.Add(`INFO {"tool": "save_order", "params": {"id": 1, "contact": {"id": "c1"}, "items": [{"sku": "a"}]}} {"a`)
	f.Fuzz(func(t *testing.T, sample string) {
		if got, err := db.Infer(t.Context(), sample, state.Options{}); err != nil || got.Verdict == "pass" && got.Registry == nil {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
