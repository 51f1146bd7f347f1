package wire

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/flow/flow/internal/jsonv"
)

// Extras holds those of reasoning_content, reasoning_details and extra_content that a reply of Chat had.
func (a *Assembler) Extras() jsonv.Value { return a.extras.whole() }

func (a *Assembler) addChat(chunk jsonv.Value) {
	a.count(chunk.Get("usage"))
	choice := chunk.At("/choices/0")
	delta, whole := choice.Get("delta"), choice.Get("message").Kind == jsonv.Object && len(a.text)+len(a.parts) == 0
	a.Stop = cmp.Or(choice.Get("finish_reason").Text, a.Stop)
	if a.Finished = a.Finished || a.Stop != "" || whole && delta.Absent(); whole {
		delta = choice.Get("message")
	}
	text, thinking := readContent(delta.Get("content"), "").Text+delta.Get("refusal").Text, delta.Get("reasoning_content")
	a.text = append(a.text, text...)
	a.tell(text, cmp.Or(thinking.Text, readContent(delta.Get("reasoning"), "").Text))
	if !thinking.Absent() {
		a.extras.extend("reasoning_content", thinking.Text)
	}
	for _, detail := range delta.Get("reasoning_details").Elements() {
		a.addDetail(detail)
	}
	a.extras.keepExtraContent(delta)
	for _, sent := range delta.Get("tool_calls").Elements() {
		call := a.continued(sent)
		if call == nil || whole {
			call = &part{start: jsonv.Obj(sent.Get("id").As("id")), index: sent.Get("index")}
			a.parts = append(a.parts, call)
		}
		call.start.Set("name", jsonv.Str(cmp.Or(call.start.Get("name").Text, sent.At("/function/name").Text)))
		call.extend("arguments", sent.At("/function/arguments").Written())
		call.keepExtraContent(sent)
	}
}

func (p *part) keepExtraContent(sent jsonv.Value) {
	if extra := sent.Get("extra_content"); len(extra.Items) > 0 || extra.Kind == jsonv.String && extra.Text != "" {
		p.start.Set("extra_content", extra)
	}
}

// addDetail keeps OpenRouter's reasoning in order. A signature covers a whole text, so the pieces of one are joined.
func (a *Assembler) addDetail(next jsonv.Value) {
	details := jsonv.Obj(a.extras.start.Items...).Get("reasoning_details").Items
	isText := func(detail jsonv.Value) bool { return detail.Get("type").Text == "reasoning.text" }
	if n := len(details) - 1; n >= 0 && isText(details[n]) && isText(next) {
		if last := &details[n]; last.Get("index").Num() == next.Get("index").Num() && last.Get("signature").Text == "" {
			text := last.Get("text").Text + next.Get("text").Text
			for _, member := range slices.DeleteFunc(next.Items, jsonv.Value.Absent) {
				last.Set(member.Key, member)
			}
			last.Set("text", jsonv.Str(text))
			return
		}
	}
	a.extras.start.Set("reasoning_details", jsonv.Arr(append(details, next)...))
}

// continued finds the call that a piece continues, or nil. Servers repeat and omit both IDs and indexes.
func (a *Assembler) continued(sent jsonv.Value) (found *part) {
	id, index, name := sent.Get("id").Text, sent.Get("index"), sent.At("/function/name").Text
	for _, call := range slices.Backward(a.parts) {
		sameIndex := index.Absent() || call.index.Text == index.Text
		if id == "" && sameIndex || id != "" && call.start.Get("id").Text == id && (sameIndex || found == nil) {
			if found = call; sameIndex {
				break
			}
		}
	}
	if found == nil || name == "" || found.start.Get("name").Text == "" {
		return found
	}
	// Some servers repeat the ID and name on every piece, even on an empty last one.
	moved := !index.Absent() && !found.index.Absent() && index.Text != found.index.Text
	repeat := id != "" && sent.At("/function/arguments").Written() == "" && !moved
	if name != found.start.Get("name").Text || !repeat && json.Valid([]byte(found.whole().Get("arguments").Text)) {
		return nil
	}
	return found
}
