package state_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state"
)

const tools = `[
{"toolId": "save", "effectDescriptionTemplate": "Save {/id} {x} {/no}", "releaseCritical": true, "verification": {"kind": "sql_row", "table": {"pointer": "/table"},
  "identityEq": [{"column": {"const": "id"}, "value": {"pointer": "/id"}}], "requiredFields": {"pointer": "/set"}}},
{"toolId": "drop", "effectDescriptionTemplate": "", "verification": {"kind": "sql_row_absent", "table": {"pointer": "/table"},
  "identityEq": [{"column": {"const": "id"}, "value": {"pointer": "/id"}}]}},
{"toolId": "count", "effectDescriptionTemplate": "", "verification": {"kind": "sql_relational", "checks": [{"checkKind": "aggregate", "id": "n",
  "table": {"const": "orders"}, "fn": "COUNT_STAR", "whereEq": [{"column": {"const": "status"}, "value": {"pointer": "/status"}}], "expect": {"op": "eq", "value": {"pointer": "/n"}}}]}},
{"toolId": "pair", "effectDescriptionTemplate": "", "releaseCritical": true, "verification": {"kind": "sql_relational", "checks": [
  {"checkKind": "related_exists", "id": "a", "childTable": {"const": "orders"}, "matchEq": [{"column": {"const": "id"}, "value": {"pointer": "/a"}}]},
  {"checkKind": "related_exists", "id": "b", "childTable": {"const": "orders"}, "matchEq": [{"column": {"const": "id"}, "value": {"pointer": "/b"}}]}]}},
{"toolId": "http", "effectDescriptionTemplate": "", "verification": {"kind": "http_witness", "url": {"pointer": "/url"},
  "assertions": [{"jsonPointer": "/order/total", "value": {"pointer": "/total"}}]}},
{"toolId": "s3", "effectDescriptionTemplate": "", "verification": {"kind": "object_storage_object", "bucket": {"const": "b"}, "key": {"const": "k"}}}]`

func parse(t testing.TB, text string) *state.Registry {
	t.Helper()
	registry, err := state.ParseRegistry("tools.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return registry
}

// A call is a tool, its parameters, and the code that it should end with.
type call struct{ tool, params, code string }

func save(table string, id any, set, code string) call {
	return call{"save", fmt.Sprintf(`{"table": %q, "id": %v, "set": %s}`, table, id, set), code}
}

func drop(id int, code string) call {
	return call{"drop", fmt.Sprintf(`{"table": "orders", "id": %d}`, id), code}
}

func lines(calls ...call) string {
	var text strings.Builder
	for seq, c := range calls {
		fmt.Fprintf(&text, `{"schemaVersion":1,"workflowId":"w","seq":%d,"type":"tool_observed","toolId":%q,"params":%s}`+"\n", seq, c.tool, c.params)
	}
	return text.String()
}

func verify(t *testing.T, db *state.DB, options state.Options, calls ...call) *state.Result {
	t.Helper()
	result, err := db.Verify(t.Context(), parse(t, tools), strings.NewReader(lines(calls...)), options)
	if err != nil || len(result.Steps) != len(calls) {
		t.Fatalf("got %+v, %v", result, err)
	}
	for i, step := range result.Steps {
		if got := strings.Join(codes(step.Reasons), ""); got != calls[i].code {
			t.Errorf("%s %s: got %+v, want %q", calls[i].tool, calls[i].params, step.Reasons, calls[i].code)
		}
	}
	return result
}

const mismatch = "VALUE_MISMATCH"

func (e engine) extensions(t *testing.T) {
	db := open(t, e.seed(t, orders+`CREATE TABLE docs (id INTEGER, body JSONB); INSERT INTO docs VALUES (1, '{"b": [1, 2.0], "a": null}');`))
	qualified := map[string]string{"sqlite": "main", "postgres": "public"}[e.name] + ".orders"
	verify(t, db, state.Options{}, save(qualified, 1, `{}`, "INVALID_IDENTIFIER"), save("docs", 1, `{"body": {}}`, "REQUIRED_FIELDS_VALUE_NOT_SCALAR"),
		save("orders", 42, `{"status": "open"}`, mismatch), save("orders", 42, `{"status": "paid"}`, ""))
	verify(t, db, state.Options{QualifiedTables: true, JSONColumns: true}, save(qualified, 1, `{}`, ""), save("a.b.c", 1, `{}`, "INVALID_IDENTIFIER"),
		save("docs", 1, `{"body": {"a": null, "b": [1, 2]}}`, ""), save("docs", 1, `{"body": {"b": [1, 2]}}`, mismatch))
	verify(t, db, state.Options{Overwrites: true},
		save("orders", 42, `{"status": "open", "paid": true}`, ""), save("orders", 42, `{"status": "open", "total": 1}`, mismatch), save("orders", `"42"`, `{"status": "paid"}`, ""),
		save("orders", 7, `{"status": "new"}`, ""), drop(7, ""),
		drop(1, ""), save("orders", 1, `{"status": "open"}`, ""),
		drop(8, ""), save("orders", 8, `{}`, "ROW_ABSENT"))
	count := func(status string, n int, code string) call {
		return call{"count", fmt.Sprintf(`{"status": %q, "n": %d}`, status, n), code}
	}
	const wrongTotal = "RELATIONAL_EXPECTATION_MISMATCH"
	verify(t, db, state.Options{}, count("open", 1, wrongTotal), count("open", 2, ""))
	verify(t, db, state.Options{Overwrites: true}, count("open", 1, ""), count("paid", 5, wrongTotal), count("open", 2, ""))
}

// errorsAmongMany shows that a failed query leaves the rest of its batch, and the batches after it, right.
func (e engine) errorsAmongMany(t *testing.T) {
	var calls []call
	for i := range 1200 {
		calls = append(calls, save("orders", 42, `{"status": "paid"}`, ""))
		if i%97 == 0 {
			calls = append(calls, save(fmt.Sprint("gone", i%2), 1, `{}`, "CONNECTOR_ERROR"), drop(1, "ROW_PRESENT_WHEN_FORBIDDEN"), drop(2, ""))
		}
	}
	result := verify(t, open(t, e.seed(t, orders)), state.Options{}, calls...)
	if got := result.Steps[0].IntendedEffect.Narrative; got != "Save 42 {x} MISSING" || result.ReleaseCriticalVerdict != "unknown" {
		t.Errorf("got the narrative %q and the verdict %q", got, result.ReleaseCriticalVerdict)
	}
}

func (e engine) eventual(t *testing.T) {
	location := e.seed(t, orders)
	db, done := open(t, location), make(chan struct{})
	go func() {
		defer close(done)
		time.Sleep(50 * time.Millisecond)
		e.exec(t, location, "INSERT INTO orders (id) VALUES (7); DELETE FROM orders WHERE id = 1")
	}()
	verify(t, db, state.Options{Window: time.Hour, Poll: 10 * time.Millisecond}, save("orders", 7, `{}`, ""), drop(1, ""))
	<-done

	// A window for each of these would take longer than a test may.
	verify(t, db, state.Options{Window: 300 * time.Millisecond, Poll: 300 * time.Millisecond},
		slices.Repeat([]call{save("orders", 8, `{}`, "ROW_NOT_OBSERVED_WITHIN_WINDOW")}, 2500)...)
}

func (e engine) witnesses(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/order":
			fmt.Fprint(w, `{"order": {"total": 12.50}}`)
		case "/page":
			fmt.Fprint(w, "<html>")
		case "/hang-up":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	get := func(path, total, code string) call {
		return call{"http", fmt.Sprintf(`{"url": %q, "total": %s}`, server.URL+path, total), code}
	}
	verify(t, open(t, e.seed(t, orders)), state.Options{Witnesses: e.server == nil}, get("/order", "12.5", ""),
		get("/order", "13", "HTTP_WITNESS_ASSERTION_MISMATCH"), get("/page", "1", "HTTP_WITNESS_ASSERTION_MISMATCH"),
		get("/other", "1", "HTTP_WITNESS_STATUS_MISMATCH"), get("/hang-up", "1", "HTTP_WITNESS_NETWORK_ERROR"), call{"s3", "{}", "STATE_WITNESS_NOT_SUPPORTED"})
}

func (e engine) postgresValues(t *testing.T) {
	db := open(t, e.seed(t, `CREATE TABLE v (id INT, n NUMERIC(30,2), b BOOL, d DATE, ts TIMESTAMP, tz TIMESTAMPTZ, j JSONB, o JSONB, a INT[], i INTERVAL, f REAL, u UUID);
		INSERT INTO v VALUES (1, 12.50, TRUE, '2031-05-06', '2031-05-06 07:08:09.123456', '2031-05-06 09:08:09+02', '"x"', '{}', '{1}', '1 day', 0.1, NULL)`))
	var calls []call
	for set, code := range map[string]string{
		`"n": 12.5`: "", `"n": "12.50"`: "", `"n": "12.5"`: mismatch, `"n": 12.500000000000000001`: mismatch,
		`"b": true`: "", `"b": "true"`: "", `"b": 1`: mismatch, `"f": 0.1`: "", `"u": null`: "", `"j": "x"`: "",
		`"d": "2031-05-06"`: "", `"d": "2031-05-06T00:00:00.000Z"`: "", `"d": "2031-05-07"`: mismatch,
		`"ts": "2031-05-06T07:08:09.123Z"`: "", `"ts": "2031-05-06T09:08:09.123456+02:00"`: "", `"ts": "2031-05-06T07:08:09Z"`: mismatch,
		`"tz": "2031-05-06T07:08:09Z"`: "", `"tz": "2031-05-06"`: mismatch,
		`"o": "{}"`: "UNREADABLE_VALUE", `"a": "{1}"`: "UNREADABLE_VALUE", `"i": "1 day"`: "UNREADABLE_VALUE",
	} {
		calls = append(calls, save("v", 1, "{"+set+"}", code))
	}
	verify(t, db, state.Options{}, calls...)
	got := db.Check(t.Context(), expect("select n, b, d, tz, a, i from v", `["12.50", "t", "2031-05-06", "2031-05-06 07:08:09+00", "{1}", "1 day"]`))[0]
	if want := "(12.50, t, 2031-05-06, 2031-05-06 07:08:09+00, {1}, 1 day)"; got.Outcome != evidence.Passed || got.Observed != want {
		t.Errorf("got %+v, want %s as psql shows it", got, want)
	}
}

func TestTheReleaseVerdictGoesByCriticalSteps(t *testing.T) {
	db := open(t, engine{}.seed(t, orders))
	for want, c := range map[string]call{
		"trusted": {"pair", `{"a": 1, "b": 42}`, ""}, "unknown": {"pair", `{"a": 1, "b": 2}`, "MULTI_EFFECT_PARTIAL"}, "not_trusted": {"pair", `{"a": 2, "b": 3}`, "MULTI_EFFECT_ALL_FAILED"},
	} {
		if got := verify(t, db, state.Options{}, c, drop(1, "ROW_PRESENT_WHEN_FORBIDDEN")).ReleaseCriticalVerdict; got != want {
			t.Errorf("%s: got %s, want %s", c.params, got, want)
		}
	}
}

func TestSQLiteValuesAtTheEdges(t *testing.T) {
	script, calls := "CREATE TABLE v (id INTEGER, x);", []call{}
	for i, c := range [][3]string{
		{"x''", "null", "UNREADABLE_VALUE"}, {"''", "null", mismatch}, {"''", "0", mismatch}, {"''", `" "`, ""}, {"NULL", "false", mismatch},
		{"1e21", `"1e+21"`, ""}, {"1e20", `"100000000000000000000"`, ""}, {"1e-7", `"1e-7"`, ""}, {"-0.0", `"0"`, ""}, {"0", `"-0"`, mismatch},
		{"1.0", "true", ""}, {"2", "true", mismatch}, {"'0x10'", "16", mismatch}, {"9007199254740992.0", "9007199254740993", mismatch},
		{"'a' || char(0) || 'b'", `"a"`, mismatch}, {"char(65279) || 'a'", `"a"`, ""}, {"char(8203) || 'a'", `"a"`, mismatch}, {"'😀'", `"\ud83d\ude00"`, ""},
	} {
		script += fmt.Sprintf("INSERT INTO v VALUES (%d, %s);", i, c[0])
		calls = append(calls, save("v", i, `{"x": `+c[1]+"}", c[2]))
	}
	verify(t, open(t, engine{}.seed(t, script)), state.Options{}, calls...)
}

func TestTimestampsInCommonSpellingsShowDisorder(t *testing.T) {
	db := open(t, engine{}.seed(t, orders))
	for _, earlier := range []string{"2031-01-01 10:00:00.5", "2031-01-01T10:00:00+0100", "Wed, 01 Jan 2031 10:00:00 GMT"} {
		text := lines(drop(2, ""), drop(3, ""))
		text = strings.NewReplacer(`"seq":0`, `"seq":0,"timestamp":"2031-01-02T00:00:00Z"`, `"seq":1`, `"seq":1,"timestamp":"`+earlier+`"`).Replace(text)
		if result, err := db.Verify(t.Context(), parse(t, tools), strings.NewReader(text), state.Options{}); err != nil || result.Sequence.Kind != "irregular" {
			t.Errorf("%s: got %+v, %v", earlier, result, err)
		}
	}
}

func TestNumberMatchesUntypedColumn(t *testing.T) {
	db := open(t, engine{}.seed(t, "CREATE TABLE orders (id); INSERT INTO orders VALUES (1), (2.5), ('3')"))
	verify(t, db, state.Options{}, drop(1, "ROW_PRESENT_WHEN_FORBIDDEN"), save("orders", 2.5, "{}", ""), save("orders", 3, "{}", ""), drop(4, ""))
}

func TestFilesFromOtherEditors(t *testing.T) {
	db := open(t, engine{}.seed(t, orders))
	wide := func(text string) []byte {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", " \r\n"))) {
			encoded = append(encoded, byte(unit), byte(unit>>8))
		}
		return encoded
	}
	result, err := db.Verify(t.Context(), parse(t, string(wide(tools))), bytes.NewReader(wide(lines(drop(2, ""), drop(3, "")))), state.Options{})
	if err != nil || result.Status != state.Complete {
		t.Errorf("UTF-16: got %+v, %v", result, err)
	}
}

func TestRegistryFaultsNameTheLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"toolId": "drop",`, `"toolId": "drop"`, "tools.json:4: not valid JSON"},
		{`"sql_row_absent"`, `"sql_gone"`, "tools.json:4: at /1/verification/kind: must be one of"},
		{`{"pointer": "/url"}`, `{"pointer": "url"}`, "tools.json:11: at /4/verification/url: the pointer must"},
		{`{"const": "b"}`, `{"const": "b", "pointer": "/b"}`, "tools.json:13: at /5/verification/bucket: write either"},
		{`"toolId": "s3"`, `"toolId": "save"`, `tools.json:13: the tool "save" is listed twice`},
	} {
		if _, err := state.ParseRegistry("tools.json", []byte(strings.Replace(tools, c.old, c.new, 1))); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestDisorderIsReportedOnly(t *testing.T) {
	const line = `{"schemaVersion":1,"workflowId":"w","seq":%d,"timestamp":"2031-01-0%dT00:00:00Z","type":"tool_observed","toolId":"drop","params":{"table":"orders","id":2}}` + "\n"
	result, err := open(t, engine{}.seed(t, orders)).Verify(t.Context(), parse(t, tools), strings.NewReader(fmt.Sprintf(line+line, 1, 1, 0, 2)), state.Options{})
	if err != nil || result.Status != state.Complete || result.Sequence.Kind != "irregular" || len(result.Sequence.Reasons) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestGate(t *testing.T) {
	location := engine{}.seed(t, orders)
	gate := state.NewGate(open(t, location), parse(t, tools), state.Options{WorkflowID: "mine"})
	require := func(open bool, when string) {
		t.Helper()
		if err := gate.Require(t.Context()); open && err != nil || !open && !errors.Is(err, state.ErrNotVerified) {
			t.Errorf("%s: got %v", when, err)
		}
	}
	require(false, "with no events")
	fmt.Fprint(gate, lines(drop(2, "")))
	require(false, "with another workflow's events")
	emitter := state.NewEmitter(gate, "mine")
	if emitter.Emit("drop", 5) == nil || emitter.Emit("drop", map[string]any{"table": "orders", "id": 1}) != nil {
		t.Error("parameters must be an object, and only that")
	}
	require(false, "before the write")
	engine{}.exec(t, location, "DELETE FROM orders WHERE id = 1")
	require(true, "after the write")

	var dump bytes.Buffer
	if _, err := gate.WriteTo(&dump); err != nil || strings.Count(dump.String(), "\n") != 1 || gate.Lint() != nil {
		t.Errorf("got the events %q, %v, %v", &dump, err, gate.Lint())
	}
	const turn = `{"schemaVersion":2,"workflowId":"mine","type":"model_turn","status":"completed","runEventId":"a","parentRunEventId":"b"}` + "\n"
	fmt.Fprint(gate, turn+turn)
	require(true, "with dangling ids")
	if faults := fmt.Sprint(gate.Lint()); !strings.Contains(faults, "does not come before") || !strings.Contains(faults, "used before") {
		t.Errorf("lint gave %s", faults)
	}
	fmt.Fprintln(gate, "{")
	require(false, "with a malformed line")
}

func FuzzVerify(f *testing.F) {
	db := open(f, engine{}.seed(f, orders))
	f.Add(tools, lines(save("orders", 42, `{"total": 12.5}`, ""), drop(1, "")))
	for _, name := range []string{"relational-anti-join", "relational-rollup", "effects-rollup", "events-version-2"} {
		f.Add(string(read(f, "testdata/cases", name, "tools.json")), string(read(f, "testdata/cases", name, "events.ndjson")))
	}
	f.Fuzz(func(t *testing.T, registryText, events string) {
		registry, err := state.ParseRegistry("tools.json", []byte(registryText))
		if err != nil {
			return
		}
		// Witnesses stay off, so no generated URL is contacted.
		result, err := db.Verify(t.Context(), registry, strings.NewReader(events), state.Options{Overwrites: true, JSONColumns: true})
		if err != nil {
			return
		}
		if err := result.WriteJSON(new(bytes.Buffer)); err != nil || result.Status == state.Complete && len(result.Steps) == 0 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}
