package transcript

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
)

type geminiRow struct {
	ID, Type, Timestamp, Model string
	Content                    json.RawMessage
	Tokens                     *struct{ Input, Output, Cached, Thoughts int }
	ToolCalls                  []struct {
		ID, Name, Status, Timestamp string
		Args                        json.RawMessage
		Result                      []struct {
			FunctionResponse struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

var geminiFailure = lazy.Regexp(`(?m)^Exit Code: -?[1-9]`)

// readGemini reads a row. A message is written again under its id each time it changes.
func readGemini(b *builder, data []byte) {
	var row geminiRow
	if !b.decode(data, &row) {
		return
	}
	b.at(row.Timestamp)
	switch words := text(row.Content); {
	case row.Type == "gemini":
		geminiReply(b, row, words)
	case row.Type != "user" || words == "" || strings.HasPrefix(words, "<session_context>"):
	default:
		if at, known := b.replies["user "+row.ID]; known && row.ID != "" && at < len(b.Events) {
			b.Events[at].Text = words
			return
		}
		b.replies["user "+row.ID] = len(b.Events)
		b.prompt(RoleUser, words)
	}
}

func geminiReply(b *builder, row geminiRow, words string) {
	b.model = row.Model
	reply := b.reply("gemini " + cmp.Or(row.ID, row.Timestamp))
	reply.Text = words
	if used := row.Tokens; used != nil {
		reply.Model.Usage = &evidence.Usage{InputTokens: used.Input, OutputTokens: used.Output + used.Thoughts, CacheReadTokens: used.Cached, ReasoningTokens: used.Thoughts}
	}
	model := reply.Model
	for _, asked := range row.ToolCalls {
		b.ask(model, asked.ID, asked.Name, asked.Args)
		if asked.Status != "success" && asked.Status != "error" && asked.Status != "cancelled" {
			continue
		}
		result := ""
		for _, part := range asked.Result {
			result = join(result, cmp.Or(part.FunctionResponse.Response.Output, part.FunctionResponse.Response.Error))
		}
		b.at(asked.Timestamp)
		// A command that fails still has the status "success".
		failed := asked.Status != "success" || asked.Name == "run_shell_command" && geminiFailure().MatchString(result)
		b.answer(asked.ID, result, failed).Denied = asked.Status == "cancelled"
	}
}
