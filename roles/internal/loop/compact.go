package loop

import (
	"context"
	"slices"
	"strings"

	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/model"
)

const (
	// bytesPerToken errs toward more tokens, as code has shorter ones than prose.
	bytesPerToken = 3
	defaultWindow = 128_000
)

// room is the size in bytes that the messages may reach, with a quarter of the window left for the reply.
func (l *Loop) room() int {
	window := defaultWindow
	if sized, ok := l.Model.(interface{ ContextWindow() int }); ok && sized.ContextWindow() > 0 {
		window = sized.ContextWindow()
	}
	return max(window*bytesPerToken*3/4-l.fixedSize(), 2000)
}

func (l *Loop) fixedSize() int {
	size := len(l.System)
	for _, tool := range l.offered {
		size += len(tool.Description) + len(tool.Schema)
	}
	return size
}

func (h *History) size() (bytes int) {
	for _, message := range h.messages {
		bytes += len(message.Text)
		for _, call := range message.Calls {
			bytes += len(call.Arguments)
		}
	}
	return bytes
}

// compact starts a fresh conversation from a summary of about target bytes. Services bind a reply to
// all that came before it, so messages are never edited or dropped singly. It reports whether that saved room.
func (l *Loop) compact(ctx context.Context, target int) (bool, error) {
	summary := l.History.summary(target)
	if len(summary) > l.History.size()*9/10 {
		return false, nil
	}
	return true, l.note(ctx, "compacted the conversation", remark{Summary: summary})
}

// summary keeps the task and the latest input whole, and fills what is left with the newest steps.
func (h *History) summary(target int) string {
	text := h.task
	if h.input != h.task {
		text += "\n\n" + h.input
	}
	left := target - len(text)
	var results []string
	for _, message := range h.messages {
		if message.Role != model.User && message.Text != "" {
			results = append(results, plain.Ends(message.Text, max(left/3, 200)))
		}
	}
	text += "\n\nYour earlier messages were removed to save room. Your edits are still in place; read again what you need."
	if calls := newest(h.trail, left/3); calls != "" {
		text += "\n\nYour latest calls:\n" + calls
	}
	if latest := newest(results, left*2/3); latest != "" {
		text += "\n\nWhat you last said and saw:\n" + latest
	}
	return text
}

// newest joins as many of the last items as fit.
func newest(items []string, limit int) string {
	first := len(items)
	for i, item := range slices.Backward(items) {
		if limit -= len(item) + 1; limit < 0 {
			break
		}
		first = i
	}
	return strings.Join(items[first:], "\n")
}
