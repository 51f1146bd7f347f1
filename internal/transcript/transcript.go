// Package transcript reads the conversation files of coding-agent hosts as events.
//
// The formats are private and are read while the host writes them, so a row that is unknown,
// malformed or cut short is skipped.
package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/textfile"
)

const (
	// MaxSize is the limit for a file. A row may be of any length within it.
	MaxSize = 1 << 30
	// tailSize is how much LastMessage reads at first.
	tailSize = 256 << 10
)

// The roles of an EventTurn.
const (
	// RoleUser marks a person's prompt.
	RoleUser = "user"
	// RoleSystem marks a hook's feedback, where the host tells the two apart.
	RoleSystem = "system"
)

// ErrUnknownFormat means that no row was one of a known host.
var ErrUnknownFormat = errors.New("not a transcript of Claude Code, Codex, Gemini or Copilot")

// A Transcript is one conversation.
type Transcript struct {
	// Host is "claude", "codex", "gemini" or "copilot".
	Host string
	// Events holds an EventTurn for each prompt, an EventModelEnd for each reply with the calls that it
	// asks for, and an EventToolEnd for each call that was answered. Secrets are not masked.
	Events []evidence.Event
	// CostUSD is the host's own figure, if it gives one.
	CostUSD float64
	// Skipped counts the rows that are not JSON.
	Skipped int
}

// Read reads a whole file, and finds the host from its rows.
func Read(path string) (Transcript, error) { return readTail(path, MaxSize) }

// LastMessage returns the reply that ends the conversation, reading only the end of the file.
// It is "" if the file ends in a prompt or a tool call. A file that lags may end in an earlier turn's reply.
func LastMessage(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	for size := int64(tailSize); ; size *= 8 {
		read, err := readTail(path, size)
		// With one event only, the reply's first rows may lie before the tail.
		if size >= info.Size() || len(read.Events) > 1 || err != nil && !errors.Is(err, ErrUnknownFormat) {
			return read.LastMessage(), err
		}
	}
}

// LastMessage is the reply that ends the conversation, or "" if it ends in a prompt or a tool call.
func (t Transcript) LastMessage() string {
	if len(t.Events) == 0 {
		return ""
	}
	if last := t.Events[len(t.Events)-1]; last.Type == evidence.EventModelEnd && len(last.Model.Calls) == 0 {
		return last.Text
	}
	return ""
}

func readTail(path string, size int64) (Transcript, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Transcript{}, err
	case info.IsDir():
		return Transcript{}, fmt.Errorf("%s is a folder; name the transcript's .jsonl file", path)
	case min(size, info.Size()) >= MaxSize:
		return Transcript{}, textfile.TooLarge(path, MaxSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return Transcript{}, err
	}
	defer file.Close()
	if start := info.Size() - size; start > 0 {
		if _, err := file.Seek(start, io.SeekStart); err != nil {
			return Transcript{}, err
		}
	}
	read, err := parse(io.LimitReader(file, MaxSize))
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", path, err)
	}
	return read, nil
}

// A dialect turns one host's rows into calls of a builder.
type dialect func(b *builder, row []byte)

func parse(in io.Reader) (Transcript, error) {
	var (
		b    = builder{replies: map[string]int{}, calls: map[string]*call{}}
		read dialect
	)
	for rows := bufio.NewReaderSize(in, 64<<10); ; {
		row, err := rows.ReadBytes('\n')
		row = bytes.TrimSpace(bytes.TrimPrefix(row, []byte("\xef\xbb\xbf")))
		if read == nil {
			b.Host, read = recognize(row)
		}
		if len(row) > 0 && read != nil {
			read(&b, row)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return Transcript{}, err
		case read == nil:
			return Transcript{}, ErrUnknownFormat
		default:
			return b.Transcript, nil
		}
	}
}

func recognize(row []byte) (host string, _ dialect) {
	var keys map[string]json.RawMessage
	if json.Unmarshal(row, &keys) != nil {
		return "", nil
	}
	kind := text(keys["type"])
	switch {
	case keys["payload"] != nil && kind != "":
		return "codex", readCodex
	case keys["data"] != nil && strings.Contains(kind, "."):
		return "copilot", readCopilot
	case keys["message"] != nil && (kind == "user" || kind == "assistant"):
		return "claude", readClaude
	case keys["projectHash"] != nil, keys["$set"] != nil, keys["id"] != nil && keys["content"] != nil && (kind == "user" || kind == "gemini"):
		return "gemini", readGemini
	}
	return "", nil
}

// A builder gathers events.
type builder struct {
	Transcript
	now   time.Time
	model string
	// usage waits for the reply that it belongs to.
	usage *evidence.Usage
	// blockReason is what a hook last said, which Copilot then writes as a prompt.
	blockReason string
	// replies maps the host's message ids to positions in Events.
	replies map[string]int
	calls   map[string]*call
}

type call struct {
	evidence.ToolCall
	began time.Time
	// end is the result's event, once there is one.
	end *evidence.ToolCall
}

// decode reads a row. A field of an unexpected type stays empty, and the rest is kept.
func (b *builder) decode(row []byte, target any) bool {
	if _, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(row, target)); malformed {
		b.Skipped++
		return false
	}
	return true
}

func (b *builder) at(timestamp string) {
	if now, err := time.Parse(time.RFC3339Nano, timestamp); err == nil {
		b.now = now
	}
}

func (b *builder) add(event evidence.Event) {
	event.Seq, event.Time = int64(len(b.Events)+1), b.now
	b.Events = append(b.Events, event)
}

func (b *builder) prompt(role, words string) {
	if strings.TrimSpace(words) != "" {
		b.add(evidence.Event{Type: evidence.EventTurn, Role: role, Text: words})
	}
}

// reply finds or starts the reply with an id. The pointer is good until the next event is added.
func (b *builder) reply(id string) *evidence.Event {
	at, known := b.replies[id]
	if !known || id == "" {
		at, b.replies[id] = len(b.Events), len(b.Events)
		b.add(evidence.Event{Type: evidence.EventModelEnd, Model: &evidence.ModelCall{Provider: b.Host, Name: b.model, Usage: b.usage}})
		b.usage = nil
	}
	return &b.Events[at]
}

func (b *builder) ask(reply *evidence.ModelCall, id, name string, arguments json.RawMessage) {
	if id != "" && slices.ContainsFunc(reply.Calls, func(c evidence.ToolCall) bool { return c.ID == id }) {
		return
	}
	asked := evidence.ToolCall{ID: id, Name: name, Arguments: arguments}
	reply.Calls = append(reply.Calls, asked)
	b.calls[id] = &call{ToolCall: asked, began: b.now}
}

// answer gives a call its result. It returns nil for a call that was never asked for.
func (b *builder) answer(id, result string, failed bool) *evidence.ToolCall {
	asked := b.calls[id]
	if asked == nil {
		return nil
	}
	if asked.end == nil {
		end := asked.ToolCall
		end.DurationMS = max(0, b.now.Sub(asked.began).Milliseconds())
		asked.end = &end
		b.add(evidence.Event{Type: evidence.EventToolEnd, Tool: &end})
	}
	asked.end.Result, asked.end.Failed = result, failed || asked.Failed
	return asked.end
}

// text reads a string, or joins the `text` of a list of parts.
func text(content json.RawMessage) string {
	var whole string
	if json.Unmarshal(content, &whole) == nil {
		return whole
	}
	var parts []struct {
		Text    string
		Thought bool
	}
	_ = json.Unmarshal(content, &parts)
	var texts []string
	for _, part := range parts {
		if part.Text != "" && !part.Thought {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func join(before, after string) string {
	if before == "" || after == "" {
		return before + after
	}
	return before + "\n" + after
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
