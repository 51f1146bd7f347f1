package tape

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/wire"
)

// recorded gives a reply as a cassette keeps it.
func recorded(text string, calls []wire.Call) *contract.Turn {
	turn := &contract.Turn{Role: contract.Assistant}
	if text != "" {
		turn.Content = &text
	}
	for _, call := range calls {
		turn.Calls = append(turn.Calls, contract.Call{ID: call.ID, Function: call.Name, Arguments: contract.Arguments(call.Arguments)})
	}
	return turn
}

// replayed gives a recorded turn as a protocol sends it.
func replayed(api wire.API, id string, turn contract.Turn) wire.Reply {
	reply := wire.Reply{ID: id, Text: turn.Text()}
	for _, call := range turn.Calls {
		arguments := call.WrittenArguments()
		if api == wire.Messages {
			// This protocol has no place for arguments that are not an object.
			arguments = string(contract.Arguments(string(call.Arguments)))
		}
		reply.Calls = append(reply.Calls, wire.Call{ID: call.ID, Name: call.Function, Arguments: arguments})
	}
	if used := turn.Tokens; used != nil {
		reply.Usage = &evidence.Usage{InputTokens: used.Prompt, OutputTokens: used.Completion}
	}
	return reply
}

func settings(request wire.Request) contract.Model {
	body := request.Body
	model := contract.Model{Provider: "openai", Model: request.Model, Temperature: body.Get("temperature").Num(), TopP: 1, MaxTokens: 4096}
	if request.API == wire.Messages {
		model.Provider = "anthropic"
	}
	if topP, given := body.Get("top_p").Finite(); given {
		model.TopP = topP
	}
	for _, key := range []string{"max_tokens", "max_completion_tokens", "max_output_tokens"} {
		if limit, given := body.Get(key).Whole(); given {
			model.MaxTokens = limit
		}
	}
	if seed, given := body.Get("seed").Whole(); given {
		model.Seed = &seed
	}
	return model
}
