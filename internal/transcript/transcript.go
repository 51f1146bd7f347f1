// Package transcript turns a host's conversation file, or the output of its CLI, into events. Package host has the formats.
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
var ErrUnknownFormat = errors.New("not a transcript")

// A Format is that of one host's files. IsRow knows some of its rows; Read gets that row and all after it.
type Format struct {
	Host  string
	IsRow func(row map[string]json.RawMessage) bool
	Read  func(b *Builder, row []byte)
}

// A Transcript is one conversation.
type Transcript struct {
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
func Read(path string, formats []Format) (Transcript, error) { return readTail(path, MaxSize, formats) }

// LastMessage returns the reply that ends the conversation, reading only the end of the file.
// It is "" if the file ends in a prompt or a tool call. A file that lags may end in an earlier turn's reply.
func LastMessage(path string, formats []Format) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	for size := int64(tailSize); ; size *= 8 {
		read, err := readTail(path, size, formats)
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

func readTail(path string, size int64, formats []Format) (Transcript, error) {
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
	read, err := Parse(io.LimitReader(file, MaxSize), formats)
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", path, err)
	}
	return read, nil
}

// Parse reads the rows of a conversation in any of the formats.
func Parse(in io.Reader, formats []Format) (Transcript, error) {
	b, found := Builder{Positions: map[string]int{}, Calls: map[string]*Call{}}, -1
	for rows := bufio.NewReaderSize(in, 64<<10); ; {
		row, err := rows.ReadBytes('\n')
		row = bytes.TrimSpace(bytes.TrimPrefix(row, []byte("\xef\xbb\xbf")))
		if keys := map[string]json.RawMessage{}; found < 0 && json.Unmarshal(row, &keys) == nil {
			found = slices.IndexFunc(formats, func(format Format) bool { return format.IsRow(keys) })
		}
		if len(row) > 0 && found >= 0 {
			b.Host = formats[found].Host
			formats[found].Read(&b, row)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return Transcript{}, err
		case found < 0:
			var hosts []string
			for _, format := range formats {
				hosts = append(hosts, format.Host)
			}
			return Transcript{}, fmt.Errorf("%w of any of these hosts: %s", ErrUnknownFormat, strings.Join(hosts, ", "))
		default:
			return b.Transcript, nil
		}
	}
}

// A Builder gathers the events of a file.
type Builder struct {
	Transcript
	// Model is the one that gives the next reply. NextUsage waits for that reply too.
	Model     string
	NextUsage *evidence.Usage
	// BlockReason is what a hook last said, for a host that then writes it as a prompt.
	BlockReason string
	// Positions maps the host's message ids to positions in Events.
	Positions map[string]int
	Calls     map[string]*Call
	now       time.Time
}

// A Call is a use of a tool that a reply has asked for.
type Call struct {
	evidence.ToolCall
	began time.Time
	// end is the result's event, once there is one.
	end *evidence.ToolCall
}

// Decode reads a row. A field of an unexpected type stays empty, and the rest is kept.
func (b *Builder) Decode(row []byte, target any) bool {
	if _, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(row, target)); malformed {
		b.Skipped++
		return false
	}
	return true
}

// At sets the time of the next events.
func (b *Builder) At(timestamp string) {
	if now, err := time.Parse(time.RFC3339Nano, timestamp); err == nil {
		b.now = now
	}
}

func (b *Builder) add(event evidence.Event) {
	event.Seq, event.Time = int64(len(b.Events)+1), b.now
	b.Events = append(b.Events, event)
}

// Prompt adds a prompt, unless it is blank.
func (b *Builder) Prompt(role, words string) {
	if strings.TrimSpace(words) != "" {
		b.add(evidence.Event{Type: evidence.EventTurn, Role: role, Text: words})
	}
}

// Reply finds or starts the reply with an id. The pointer is good until the next event is added.
func (b *Builder) Reply(id string) *evidence.Event {
	at, known := b.Positions[id]
	if !known || id == "" {
		at, b.Positions[id] = len(b.Events), len(b.Events)
		b.add(evidence.Event{Type: evidence.EventModelEnd, Model: &evidence.ModelCall{Provider: b.Host, Name: b.Model, Usage: b.NextUsage}})
		b.NextUsage = nil
	}
	return &b.Events[at]
}

// Ask adds a call to a reply, once.
func (b *Builder) Ask(reply *evidence.ModelCall, id, name string, arguments json.RawMessage) {
	if id != "" && slices.ContainsFunc(reply.Calls, func(c evidence.ToolCall) bool { return c.ID == id }) {
		return
	}
	asked := evidence.ToolCall{ID: id, Name: name, Arguments: arguments}
	reply.Calls = append(reply.Calls, asked)
	b.Calls[id] = &Call{ToolCall: asked, began: b.now}
}

// Answer gives a call its result. It returns nil for a call that was never asked for.
func (b *Builder) Answer(id, result string, failed bool) *evidence.ToolCall {
	asked := b.Calls[id]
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
