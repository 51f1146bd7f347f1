package host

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
	// maxTranscript is the limit for a file. A row may be of any length within it.
	maxTranscript = 1 << 30
	// tailSize is how much LastMessage reads at first.
	tailSize = 256 << 10
	// A file past probeSize must have a host's row of at most probeRow bytes within its first probeSize of such rows.
	probeSize, probeRow = 16 << 20, 2 << 20
)

// The roles of an EventTurn.
const (
	// RoleUser marks a person's prompt.
	RoleUser = "user"
	// RoleSystem marks a hook's feedback, where the host tells the two apart.
	RoleSystem = "system"
)

// errUnknownFormat means that no row was one of a known host.
var errUnknownFormat = errors.New("not a transcript")

// A Transcript is a host's file of one conversation. The formats are private and are read while the host writes them,
// so a row that is unknown, malformed or cut short is skipped.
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

// ReadTranscript reads a whole file, and finds the host from its rows.
func ReadTranscript(path string) (Transcript, error) { return readTail(path, maxTranscript) }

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
		if size >= info.Size() || len(read.Events) > 1 || err != nil && !errors.Is(err, errUnknownFormat) {
			return read.lastMessage(), err
		}
	}
}

func (t Transcript) lastMessage() string {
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
	case min(size, info.Size()) >= maxTranscript:
		return Transcript{}, textfile.TooLarge(path, maxTranscript)
	}
	file, err := os.Open(path)
	if err != nil {
		return Transcript{}, err
	}
	defer file.Close()
	rows := io.LimitReader(file, maxTranscript)
	if info.Mode().IsRegular() {
		start := max(0, info.Size()-size)
		rows = io.NewSectionReader(file, start, maxTranscript)
		if info.Size()-start > probeSize && !hasKnownRow(io.NewSectionReader(file, start, maxTranscript)) {
			return Transcript{}, fmt.Errorf("%s: %w", path, unknownFormat())
		}
	}
	read, err := parseRows(rows)
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", path, err)
	}
	return read, nil
}

// hasKnownRow looks at the first short rows, so that a large file which is no transcript is refused without being held.
func hasKnownRow(in io.Reader) bool {
	rows, hosts := bufio.NewReaderSize(in, probeRow), All()
	for seen := 0; seen < probeSize; {
		row, err := rows.ReadSlice('\n')
		for ; errors.Is(err, bufio.ErrBufferFull); row = nil {
			_, err = rows.ReadSlice('\n')
		}
		if seen += len(row); hostOfRow(hosts, trimRow(row)) >= 0 {
			return true
		} else if err != nil {
			break
		}
	}
	return false
}

func trimRow(row []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(row, []byte("\xef\xbb\xbf")))
}

func hostOfRow(hosts []*Host, row []byte) int {
	if !bytes.HasPrefix(row, []byte("{")) {
		return -1
	}
	keys := unmarshal[Object](row)
	return slices.IndexFunc(hosts, func(h *Host) bool { return h.isRow != nil && h.isRow(keys) })
}

func unknownFormat() error {
	known := namesOf(func(h *Host) bool { return h.isRow != nil })
	return fmt.Errorf("%w of any of these hosts: %s", errUnknownFormat, strings.Join(known, ", "))
}

func parseRows(in io.Reader) (Transcript, error) {
	b, hosts, found := builder{positions: map[string]int{}, calls: map[string]*toolCall{}}, All(), -1
	for rows := bufio.NewReaderSize(in, 64<<10); ; {
		row, err := rows.ReadBytes('\n')
		if row = trimRow(row); found < 0 {
			found = hostOfRow(hosts, row)
		}
		if len(row) > 0 && found >= 0 {
			b.Host = hosts[found].Name
			hosts[found].readRow(&b, row)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return Transcript{}, err
		case found < 0:
			return Transcript{}, unknownFormat()
		default:
			return b.Transcript, nil
		}
	}
}

// A builder gathers the events of a file.
type builder struct {
	Transcript
	now   time.Time
	model string
	// nextUsage waits for the reply that it belongs to.
	nextUsage *evidence.Usage
	// blockReason is what a hook last said, for a host that then writes it as a prompt.
	blockReason string
	// positions maps the host's message ids to positions in Events.
	positions map[string]int
	calls     map[string]*toolCall
}

type toolCall struct {
	evidence.ToolCall
	began time.Time
	// end is the result's event, once there is one.
	end *evidence.ToolCall
}

// decodeRow is unmarshal, and counts a row that is not JSON.
func decodeRow[Row any](b *builder, data []byte) (row Row) {
	if _, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &row)); malformed {
		b.Skipped++
	}
	return row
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
	at, known := b.positions[id]
	if !known || id == "" {
		at, b.positions[id] = len(b.Events), len(b.Events)
		b.add(evidence.Event{Type: evidence.EventModelEnd, Model: &evidence.ModelCall{Provider: b.Host, Name: b.model, Usage: b.nextUsage}})
		b.nextUsage = nil
	}
	return &b.Events[at]
}

func (b *builder) ask(reply *evidence.ModelCall, id, name string, arguments json.RawMessage) {
	if id != "" && slices.ContainsFunc(reply.Calls, func(c evidence.ToolCall) bool { return c.ID == id }) {
		return
	}
	asked := evidence.ToolCall{ID: id, Name: name, Arguments: arguments}
	reply.Calls = append(reply.Calls, asked)
	b.calls[id] = &toolCall{ToolCall: asked, began: b.now}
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
