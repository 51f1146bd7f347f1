package demo

import (
	"context"
	"errors"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/roles/model"
)

// A script is a model that makes the same calls whatever it is told.
type script struct {
	mu    sync.Mutex
	calls []model.Call
}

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
		// The third fixes the fault.
		call("edit_file", `{"path": "shop.go", "old_text": "\treturn nil\n", "new_text": "\ts.Payments = append(s.Payments, Payment{id, order.Cents})\n\treturn nil\n"}`),
		call("run_command", `{"command": "go test -v ./..."}`),
		call("report", `{"summary": "Pay now marks the order paid and records the payment.", "claims": [{"text": "2 tests pass", "evidence": "cmd-2"}]}`),
		// The verifier.
		call("read_file", `{"path": "shop.go", "start_line": 20}`),
		call("report", `{"summary": "The diff does both things that the task asks for."}`),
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
