// Package contract checks what an agent did against what it should do.
//
// A [Cassette] records one run, and a [Contract] says what must hold of it. Both are the file formats of
// pytest-agentcontract. Package tape records and replays cassettes over HTTP.
package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/version"
)

// Extension ends the name of a cassette's file.
const Extension = ".agentrun.json"

// A Cassette is the record of one run.
type Cassette struct {
	SchemaVersion string   `json:"schema_version"`
	RunID         string   `json:"run_id"`
	Source        Source   `json:"source"`
	Model         Model    `json:"model"`
	Metadata      Metadata `json:"metadata"`
	Summary       Summary  `json:"summary"`
	Turns         []Turn   `json:"turns"`
}

// A Source says what made a cassette.
type Source struct {
	RecordedAt      string `json:"recorded_at"`
	RecorderVersion string `json:"recorder_version"`
	SDK             string `json:"sdk"`
	// Dir is the work tree of a run of flow, whose paths a replay moves to its own. It is flow's addition to the format.
	Dir string `json:"dir,omitempty"`
	// Rigorous says that the run had orchestrator.Options.Rigorous, which a replay must have too. It is also flow's.
	Rigorous bool `json:"rigorous,omitempty"`
}

// A Model is the model that answered, with its settings.
type Model struct {
	Provider    string  `json:"provider"`
	Model       string  `json:"model"`
	Temperature float64 `json:"temperature"`
	TopP        float64 `json:"top_p"`
	MaxTokens   int     `json:"max_tokens"`
	Seed        *int    `json:"seed"`
}

// Metadata names a run. Scenario selects a contract's overrides.
type Metadata struct {
	Scenario    string   `json:"scenario"`
	Tags        []string `json:"tags"`
	Description string   `json:"description"`
}

// A Summary holds a run's totals. Only budgets read it.
type Summary struct {
	Turns      int     `json:"total_turns"`
	DurationMS float64 `json:"total_duration_ms"`
	Tokens     Tokens  `json:"total_tokens"`
	ToolCalls  int     `json:"total_tool_calls"`
	// CostUSD is 0 when the cost is unknown.
	CostUSD float64 `json:"estimated_cost_usd"`
}

// Tokens counts what a model read and wrote.
type Tokens struct {
	Prompt     int `json:"prompt"`
	Completion int `json:"completion"`
	Total      int `json:"total"`
}

// A Role says who wrote a turn.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Turn is one message.
type Turn struct {
	Index int  `json:"index"`
	Role  Role `json:"role"`
	// Content is nil for a turn with no text.
	Content *string `json:"content,omitempty"`
	Calls   []Call  `json:"tool_calls,omitempty"`
	Timing  *Timing `json:"timing,omitempty"`
	Tokens  *Tokens `json:"tokens,omitempty"`
	// Agent tells apart the conversations of a run that has several. It is flow's addition to the format.
	Agent string `json:"agent,omitempty"`
}

// Text is the turn's content, or "".
func (t Turn) Text() string {
	if t.Content == nil {
		return ""
	}
	return *t.Content
}

// String shows the turn's calls, or else the start of its text.
func (t Turn) String() string {
	if len(t.Calls) == 0 {
		return strconv.Quote(brief(t.Text()))
	}
	return strings.Join(lists.Map(t.Calls, Call.String), ", ")
}

// Timing says how long a reply took.
type Timing struct {
	LatencyMS    *float64 `json:"latency_ms"`
	FirstTokenMS *float64 `json:"time_to_first_token_ms"`
}

// A Call is one use of a tool, with its result.
type Call struct {
	ID       string `json:"id"`
	Function string `json:"function"`
	// Arguments is a JSON object; see [Arguments].
	Arguments json.RawMessage `json:"arguments"`
	// Result is any JSON, or nil if there was none.
	Result     json.RawMessage `json:"result"`
	DurationMS *float64        `json:"duration_ms"`
	// Failed marks an error, and Denied a call that was not allowed to run. They are flow's additions to the format.
	Failed bool `json:"failed,omitempty"`
	Denied bool `json:"denied,omitempty"`
}

// Arguments makes an object of the arguments that a model wrote: {"_raw": text} if they are not JSON,
// and {"_value": value} if they are JSON of another kind.
func Arguments(written string) json.RawMessage {
	if strings.TrimSpace(written) == "" {
		return json.RawMessage("{}")
	}
	parsed, err := jsonv.ParsePython(written)
	if err != nil {
		parsed = jsonv.Obj(jsonv.Str(written).As("_raw"))
	} else if parsed.Kind != jsonv.Object {
		parsed = jsonv.Obj(parsed.As("_value"))
	}
	return parsed.Dumps()
}

// WrittenArguments undoes [Arguments].
func (c Call) WrittenArguments() string {
	switch arguments := jsonv.From(c.Arguments); {
	case arguments.Kind != jsonv.Object:
		return "{}"
	case len(arguments.Items) == 1 && arguments.Items[0].Key == "_raw":
		return arguments.Items[0].Display()
	case len(arguments.Items) == 1 && arguments.Items[0].Key == "_value":
		return string(arguments.Items[0].Dumps())
	default:
		return string(arguments.Dumps())
	}
}

// SetResult records a tool's output: as data if it is a JSON object or list, and otherwise as a string.
func (c *Call) SetResult(output string) {
	parsed := jsonv.From(json.RawMessage(output))
	if !parsed.Structured() {
		parsed = jsonv.Str(output)
	}
	c.Result = parsed.Dumps()
}

// Output is the result as a tool would give it to a model.
func (c Call) Output() string { return jsonv.From(c.Result).Written() }

// NewCassette makes a cassette of turns. It numbers them and counts the totals, but for duration and cost.
func NewCassette(turns []Turn) *Cassette {
	c := &Cassette{
		SchemaVersion: "1.0.0", RunID: uuid.NewString(), Turns: append([]Turn{}, turns...),
		Source:   Source{RecordedAt: timestamp(time.Now()), RecorderVersion: version.String(), SDK: "flow"},
		Model:    Model{TopP: 1, MaxTokens: 4096},
		Metadata: Metadata{Tags: []string{}},
		Summary:  Summary{Turns: len(turns)},
	}
	for i, turn := range turns {
		c.Turns[i].Index = i
		c.Summary.ToolCalls += len(turn.Calls)
		if total, used := &c.Summary.Tokens, turn.Tokens; used != nil {
			total.Prompt, total.Completion, total.Total = total.Prompt+used.Prompt, total.Completion+used.Completion, total.Total+used.Total
		}
	}
	return c
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

// Encode gives the file's content, with secrets masked.
func (c *Cassette) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(c); err != nil {
		return nil, err
	}
	return mask.Default().JSON(out.Bytes()), nil
}

// Save writes the cassette, whole or not at all, and makes its folder. A scenario with no name gets the file's.
func (c *Cassette) Save(path string) error {
	if c.Metadata.Scenario == "" {
		c.Metadata.Scenario = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), Extension), ".json")
	}
	content, err := c.Encode()
	if err != nil {
		return err
	}
	return disk.Write(path, content, 0o666)
}

// CanSave tries whether a cassette could be written at a path, so that a run is not paid for and then lost.
func CanSave(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file in it, such as run%s", path, Extension)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil
	}
	dir := filepath.Dir(path)
	for _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) && filepath.Dir(dir) != dir; _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	trial, err := os.CreateTemp(dir, ".cassette-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}
