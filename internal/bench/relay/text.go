package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/flow/flow/internal/wire"
)

func (e *exchange) continues(earlier *exchange) bool {
	n := len(earlier.Messages)
	return e.System == earlier.System && n < len(e.Messages) && reflect.DeepEqual(e.Messages[:n], earlier.Messages)
}

// text is the request for a player who has seen the earlier ones.
func (e *exchange) text(earlier []*exchange) string {
	var out strings.Builder
	section := func(title, text string) { fmt.Fprintf(&out, "\n=== %s\n%s\n", title, strings.TrimRight(text, "\n")) }
	var seen exchange
	for _, before := range earlier {
		if !before.abandoned && e.continues(before) && len(before.Messages) >= len(seen.Messages) {
			seen = *before
		}
	}
	fresh := e.Messages[len(seen.Messages):]
	if seen.number == 0 {
		out.WriteString("A NEW CONVERSATION\n")
		section("how to reply", replyForm)
		section("system", e.System)
	} else {
		fmt.Fprintf(&out, "It continues request %d.\n", seen.number)
		if fresh[0].Role == wire.Assistant {
			fresh = fresh[1:] // The player wrote it.
		}
	}
	if !reflect.DeepEqual(e.Tools, seen.Tools) {
		section("tools", fmt.Sprintf("There are now %d.", len(e.Tools)))
		for _, tool := range e.Tools {
			section("tool "+tool.Name, tool.Description+"\n"+string(tool.Schema))
		}
	}
	for _, message := range fresh {
		section(e.title(message), message.Text)
		for _, call := range message.Calls {
			section("call of "+call.Name, call.Arguments)
		}
	}
	return out.String()
}

func (e *exchange) title(message wire.Message) string {
	for _, m := range e.Messages {
		if at := slices.IndexFunc(m.Calls, func(call wire.Call) bool { return call.ID == message.CallID }); at >= 0 && message.Role == wire.ToolResult {
			return fmt.Sprintf("result of call %d, %s", at+1, m.Calls[at].Name)
		}
	}
	return message.Role
}
