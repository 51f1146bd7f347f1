package tape

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/wire"
)

const toolsPath = "/tools"

type queued struct {
	contract.Call
	turn int
}

// Result stands in for a tool: it returns the tool's next recorded call, with its result. Each tool has a queue
// of its own. Arguments, unless empty, must equal the recorded ones; the calls of one turn may come in any order.
func (p *Player) Result(tool string, arguments json.RawMessage) (contract.Call, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queue, known := p.queues[tool]
	for i := 0; !known && i < len(p.turns); i++ {
		for _, call := range p.turns[i].Calls {
			if call.Function == tool {
				queue = append(queue, queued{call, i})
			}
		}
	}
	asked := contract.Call{Function: tool, Arguments: contract.Arguments(string(arguments))}
	if p.queues[tool] = queue; len(queue) == 0 {
		return contract.Call{}, p.diverge(len(p.turns), "no further call to "+tool, asked.String())
	}
	at := slices.IndexFunc(queue, func(q queued) bool {
		return len(bytes.TrimSpace(arguments)) == 0 || q.turn == queue[0].turn && sameCalls([]contract.Call{q.Call}, []contract.Call{asked})
	})
	if at < 0 {
		return contract.Call{}, p.diverge(queue[0].turn, queue[0].String(), asked.String())
	}
	call := queue[at].Call
	p.queues[tool] = slices.Delete(queue, at, at+1)
	return call, nil
}

func (p *Player) serveResult(w http.ResponseWriter, tool string, arguments []byte) {
	call, err := p.Result(tool, arguments)
	if err != nil {
		wire.WriteError(w, http.StatusConflict, "diverged", err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(jsonv.From(call.Result).Dumps())
}
