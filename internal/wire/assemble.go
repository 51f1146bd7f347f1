package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

// A Reply is what a model answered.
type Reply struct {
	ID, Text, Thinking string
	Calls              []Call
	// Usage is nil if none was reported.
	Usage *evidence.Usage
	// Truncated has [WriteReply] end as a token limit does, and Cut as a lost connection does.
	Truncated, Cut bool
	// OmitEmpty has it write no message at all for a reply with no text and no call.
	OmitEmpty bool
}

// An Assembler puts a reply together from the documents of a response: its events, or the one of a server that does not stream.
type Assembler struct {
	API API
	// OnText and OnThinking, if set, get the pieces as they arrive.
	OnText, OnThinking func(piece string)

	// Stop is the service's word for how the reply ended.
	Stop string
	// Finished means that the model ended its answer, and Closed that the body has nothing more to say.
	Finished, Closed bool
	// Gapped means that a piece came for a block that had not begun.
	Gapped bool
	// Response is the last state of a reply of Responses.
	Response jsonv.Value

	text   []byte
	parts  []*part
	extras part
	counts map[string]int
	cost   *float64
}

// A part is a call of Chat, an item of Responses or a block of Messages, with what pieces have added to its fields.
type part struct {
	start  jsonv.Value
	index  jsonv.Value
	pieces []piece
}

type piece struct {
	field string
	text  []byte
}

func (p *part) extend(field, text string) {
	at := slices.IndexFunc(p.pieces, func(known piece) bool { return known.field == field })
	if at < 0 {
		at, p.pieces = len(p.pieces), append(p.pieces, piece{field, []byte(p.start.Get(field).Text)})
	}
	p.pieces[at].text = append(p.pieces[at].text, text...)
}

func (p *part) whole() jsonv.Value {
	whole := jsonv.Obj(slices.Clone(p.start.Items)...)
	for _, piece := range p.pieces {
		whole.Set(piece.field, jsonv.Str(string(piece.text)))
	}
	return whole
}

// Add takes the next document.
func (a *Assembler) Add(document jsonv.Value) {
	switch a.API {
	case Responses:
		a.addResponses(document)
	case Messages:
		a.addMessages(document)
	default:
		a.addChat(document)
	}
}

// Parts are the reply's calls, items or blocks, with every field that the service gave them.
func (a *Assembler) Parts() []jsonv.Value {
	if len(a.parts) == 0 {
		return a.Response.Get("output").Elements()
	}
	return lists.Map(a.parts, (*part).whole)
}

// Reply is what has arrived so far.
func (a *Assembler) Reply() Reply {
	reply := Reply{ID: a.Response.Get("id").Text, Text: string(a.text), Usage: a.usage()}
	for _, p := range a.Parts() {
		switch kind := p.Get("type").Text; {
		case a.API == Chat, kind == "tool_use":
			reply.Calls = append(reply.Calls, readCall(p.Get("id"), p))
		case isCall(p):
			reply.Calls = append(reply.Calls, readCall(p.Get("call_id"), p))
		case kind == "message", p.Get("role").Text == Assistant:
			reply.Text += readContent(p.Get("content"), "").Text
		}
	}
	return reply
}

// tell passes on pieces of the text and of the thinking.
func (a *Assembler) tell(text, thinking string) {
	if a.OnText != nil && text != "" {
		a.OnText(text)
	}
	if a.OnThinking != nil && thinking != "" {
		a.OnThinking(thinking)
	}
}

// count keeps the highest of each count, since services report running totals, and some of them in one event only.
func (a *Assembler) count(usage jsonv.Value) {
	for _, member := range usage.Items {
		if a.counts == nil {
			a.counts = map[string]int{}
		}
		a.counts[member.Key] = max(a.counts[member.Key], int(member.Num()))
		if strings.HasSuffix(member.Key, "_tokens_details") {
			a.count(member)
		} else if cost, given := member.Finite(); member.Key == "cost" && given && cost >= 0 {
			a.cost = &cost
		}
	}
}

func (a *Assembler) usage() *evidence.Usage {
	n := a.counts
	// Unlike OpenAI's, Anthropic's count of input leaves out the cached tokens.
	read, written := n["cache_read_input_tokens"], n["cache_creation_input_tokens"]
	used := &evidence.Usage{
		InputTokens: max(n["prompt_tokens"], n["input_tokens"]+read+written), OutputTokens: max(n["completion_tokens"], n["output_tokens"]),
		CacheReadTokens: max(read, n["cached_tokens"]), CacheWriteTokens: max(written, n["cache_write_tokens"]),
		ReasoningTokens: n["reasoning_tokens"], CostUSD: a.cost,
	}
	if used.InputTokens+used.OutputTokens == 0 {
		return nil
	}
	return used
}

func (a *Assembler) addResponses(event jsonv.Value) {
	switch kind := event.Get("type").Text; kind {
	case "response.output_text.delta", "response.refusal.delta":
		a.tell(event.Get("delta").Text, "")
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		a.tell("", event.Get("delta").Text)
	case "response.output_item.done":
		a.parts = append(a.parts, &part{start: event.Get("item")})
	case "response.completed", "response.incomplete", "response.failed":
		a.Response = event.Get("response")
		if a.Stop = a.Response.Get("status").Text; a.Stop != "incomplete" {
			a.Stop = strings.TrimPrefix(kind, "response.")
		}
	case "":
		a.Response, a.Stop = event, event.Get("status").Text
	}
	a.count(a.Response.Get("usage"))
	a.Finished = a.Stop == "completed" || a.Stop == "incomplete" || a.Stop == "" && a.Response.Get("output").Kind == jsonv.Array
	a.Closed = a.Closed || a.Finished
}

func (a *Assembler) addMessages(event jsonv.Value) {
	delta := event.Get("delta")
	begin := func(block jsonv.Value) {
		a.parts, a.text = append(a.parts, &part{start: block, index: event.Get("index")}), append(a.text, block.Get("text").Text...)
		a.Gapped = a.Gapped || block.Kind != jsonv.Object
	}
	a.count(firstGiven(event.Get("usage"), event.At("/message/usage")))
	a.Stop = cmp.Or(delta.Get("stop_reason").Text, event.Get("stop_reason").Text, a.Stop)
	switch kind := event.Get("type").Text; {
	case event.Get("role").Text == Assistant:
		for _, block := range event.Get("content").Elements() {
			begin(block)
		}
		a.text, a.Finished = append(a.text, event.Get("content").Text...), true
	case kind == "message_stop":
		a.Finished, a.Closed = true, true
	case kind == "content_block_start":
		begin(event.Get("content_block"))
	case kind == "content_block_delta":
		a.text = append(a.text, delta.Get("text").Text...)
		a.tell(delta.Get("text").Text, delta.Get("thinking").Text)
		at := slices.IndexFunc(a.parts, func(p *part) bool { return p.index.Num() == event.Get("index").Num() })
		a.Gapped = a.Gapped || at < 0
		for from, field := range map[string]string{"text": "text", "thinking": "thinking", "signature": "signature", "partial_json": "input"} {
			if text := delta.Get(from).Text; text != "" && at >= 0 {
				a.parts[at].extend(field, text)
			}
		}
	}
}

// ParseReply reads a response's body, streamed or not, as far as it has arrived. One that holds an error is not finished.
func ParseReply(api API, body []byte) *Assembler {
	a, failed := &Assembler{API: api}, false
	add := func(text string) bool {
		document, err := jsonv.ParsePython(text)
		failed = failed || !document.Get("error").Absent() || document.Get("type").Text == "error"
		// Of several replies to one request, the first counts.
		if err == nil && document.At("/choices/0/index").Num() == 0 {
			a.Add(document)
		}
		return err == nil
	}
	if add(string(body)) {
		a.Closed, body = true, nil
	}
	data := ""
	for line := range strings.Lines(string(body)) {
		piece, isData := strings.CutPrefix(line, "data:")
		if data += piece; isData && strings.TrimSpace(data) == "[DONE]" {
			a.Closed = true
		} else if !isData || add(data) {
			data = ""
		}
	}
	a.Finished = a.Finished && !failed
	return a
}
