package demo

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/roles/model"
)

// A script is a model that makes the same calls whatever it is told.
type script struct {
	mu    sync.Mutex
	calls []model.Call
}

const newTest = `func TestPayRecordsOnlyWhatCostsMoney(t *testing.T) {
	shop := Shop{Orders: map[int]*Order{1: {Status: "open"}, 2: {Cents: 500, Status: "open"}}}
	if shop.Pay(1) != nil || shop.Pay(2) != nil || len(shop.Payments) != 1 || shop.Payments[0] != (Payment{2, 500}) {
		t.Errorf("the payments are %v, want only that of order 2", shop.Payments)
	}
}

`

func newScript() *script {
	call := func(name, arguments string) model.Call { return model.Call{Name: name, Arguments: arguments} }
	return &script{calls: []model.Call{
		// The explorer.
		call("read_file", `{"path": "shop.go"}`),
		call("report", `{"summary": "Pay checks the order and then returns without doing anything.",
			"findings": [{"text": "Pay changes nothing", "path": "shop.go", "lines": "21-27", "snippet": "func (s *Shop) Pay(id int) error {"}]}`),
		// The first attempt claims success with no evidence.
		call("report", `{"summary": "Done.", "claims": [{"text": "all tests pass"}]}`),
		// The second makes the tests pass, and leaves the database without its row.
		call("edit_file", `{"path": "shop.go", "old_text": "\treturn nil\n", "new_text": "\torder.Status = \"paid\"\n\treturn nil\n"}`),
		call("run_command", `{"command": "go test -v ./..."}`),
		call("report", `{"summary": "Pay now marks the order paid.", "claims": [{"text": "2 tests pass", "evidence": "cmd-1"}]}`),
		// The third fixes the fault, with a branch that no test runs.
		call("edit_file", `{"path": "shop.go", "old_text": "\treturn nil\n", "new_text": "\tif order.Cents == 0 {\n\t\treturn nil\n\t}\n\ts.Payments = append(s.Payments, Payment{id, order.Cents})\n\treturn nil\n"}`),
		call("run_command", `{"command": "go test -v ./..."}`),
		call("report", `{"summary": "Pay now marks the order paid and records the payment.", "claims": [{"text": "2 tests pass", "evidence": "cmd-2"}]}`),
		// The verifier.
		call("run_command", `{"command": "go test -run TestPayMarksTheOrderPaid ./..."}`),
		call("report", `{"summary": "The diff does both things that the task asks for.", "verdict": "met", "evidence": "cmd-1", "criteria": [
			{"number": 1, "verdict": "met", "evidence": "cmd-1", "reason": "a paid order has the status paid"},
			{"number": 2, "verdict": "unknown", "reason": "the state check covers it"}]}`),
		// Asked about that branch, the fourth tests it.
		call("edit_file", `{"path": "shop_test.go", "old_text": "func TestPayRefuses", "new_text": `+strconv.Quote(newTest+"func TestPayRefuses")+`}`),
		call("run_command", `{"command": "go test -v ./..."}`),
		call("report", `{"summary": "Pay marks the order paid and records the payment, unless the order is free. A new test shows both.",
			"claims": [{"text": "3 tests pass", "evidence": "cmd-3"}]}`),
		// The verifier again.
		call("run_command", `{"command": "go test -run TestPay ./..."}`),
		call("report", `{"summary": "The new test covers a free order and one that costs money.", "verdict": "met", "evidence": "cmd-1", "criteria": [
			{"number": 1, "verdict": "met", "evidence": "cmd-1", "reason": "a paid order has the status paid"},
			{"number": 2, "verdict": "unknown", "reason": "the state check covers it"}]}`),
	}}
}

func (*script) Name() string { return "a scripted model" }

func (s *script) Complete(context.Context, model.Request) (model.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.calls) == 0 {
		return model.Reply{}, errors.New("the demo's script has ended, and the run has not")
	}
	call := s.calls[0]
	s.calls = s.calls[1:]
	return model.Reply{Message: model.Message{Calls: []model.Call{call}}, Usage: &evidence.Usage{CostUSD: new(0.0)}}, nil
}
