package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/textfile"
)

const maxCassetteSize = 256 << 20

// LoadCassette reads a cassette of up to 256 MB. What is absent or of the wrong type gets its default;
// only a file without turns, or a turn without a role, is an error.
func LoadCassette(path string) (*Cassette, error) {
	text, err := textfile.Read(path, maxCassetteSize)
	if err != nil {
		return nil, err
	}
	return parseCassette(path, text)
}

func parseCassette(name, text string) (*Cassette, error) {
	root, err := jsonv.ParsePython(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w; fix it or record it again", name, err)
	}
	turns := root.Get("turns")
	if turns.Kind != jsonv.Array {
		return nil, fmt.Errorf(`%s:1: not a cassette: expected an object with a "turns" list; `+"`flow contract import` converts a host's transcript", name)
	}
	c := readHeader(root)
	c.Turns = make([]Turn, 0, len(turns.Items))
	for _, entry := range turns.Items {
		if entry.Kind != jsonv.Object {
			continue
		}
		turn := readTurn(entry)
		if !slices.Contains([]Role{System, User, Assistant, Tool}, turn.Role) {
			return nil, fmt.Errorf("%s:%d: turn %d has the role %q; give it system, user, assistant or tool", name, entry.Line, len(c.Turns), turn.Role)
		}
		c.Turns = append(c.Turns, turn)
	}
	return c, nil
}

func readHeader(root jsonv.Value) *Cassette {
	source, model, metadata, summary := root.Get("source"), root.Get("model"), root.Get("metadata"), root.Get("summary")
	c := &Cassette{
		SchemaVersion: root.Get("schema_version").TextOr("1.0.0"),
		RunID:         root.Get("run_id").TextOr(""),
		Source: Source{
			RecordedAt: source.Get("recorded_at").TextOr(""), RecorderVersion: source.Get("recorder_version").TextOr(""),
			SDK: source.Get("sdk").TextOr("agentcontract-python"), Dir: source.Get("dir").Text, Rigorous: source.Get("rigorous").True(),
		},
		Model: Model{
			Provider: model.Get("provider").TextOr(""), Model: model.Get("model").TextOr(""),
			Temperature: numberOr(model.Get("temperature"), 0), TopP: numberOr(model.Get("top_p"), 1), MaxTokens: int(numberOr(model.Get("max_tokens"), 4096)),
		},
		Metadata: Metadata{Scenario: metadata.Get("scenario").TextOr(""), Tags: texts(metadata.Get("tags").Elements()), Description: metadata.Get("description").TextOr("")},
		Summary: Summary{
			Turns: count(summary.Get("total_turns")), DurationMS: numberOr(summary.Get("total_duration_ms"), 0), Tokens: readTokens(summary.Get("total_tokens")),
			ToolCalls: count(summary.Get("total_tool_calls")), CostUSD: numberOr(summary.Get("estimated_cost_usd"), 0),
		},
	}
	if seed, given := model.Get("seed").Whole(); given {
		c.Model.Seed = &seed
	}
	return c
}

func readTurn(entry jsonv.Value) Turn {
	turn := Turn{Index: count(entry.Get("index")), Role: Role(entry.Get("role").TextOr("")), Agent: entry.Get("agent").Text}
	if content := entry.Get("content"); !content.Absent() {
		turn.Content = new(content.Display())
	}
	if timing := entry.Get("timing"); timing.Kind == jsonv.Object {
		turn.Timing = &Timing{optionalNumber(timing.Get("latency_ms")), optionalNumber(timing.Get("time_to_first_token_ms"))}
	}
	if tokens := entry.Get("tokens"); tokens.Kind == jsonv.Object {
		turn.Tokens = new(readTokens(tokens))
	}
	for _, made := range entry.Get("tool_calls").Elements() {
		if made.Kind != jsonv.Object {
			continue
		}
		call := Call{
			ID: made.Get("id").TextOr(""), Function: made.Get("function").TextOr(""), Arguments: json.RawMessage("{}"),
			DurationMS: optionalNumber(made.Get("duration_ms")), Failed: made.Get("failed").True(), Denied: made.Get("denied").True(),
		}
		if arguments := made.Get("arguments"); arguments.Kind == jsonv.Object {
			call.Arguments = arguments.Dumps()
		}
		if result := made.Get("result"); !result.Absent() {
			call.Result = result.Dumps()
		}
		turn.Calls = append(turn.Calls, call)
	}
	return turn
}

func readTokens(tokens jsonv.Value) Tokens {
	return Tokens{count(tokens.Get("prompt")), count(tokens.Get("completion")), count(tokens.Get("total"))}
}

func count(v jsonv.Value) int { return int(numberOr(v, 0)) }

func numberOr(v jsonv.Value, fallback float64) float64 { return *cmp.Or(optionalNumber(v), &fallback) }

func optionalNumber(v jsonv.Value) *float64 {
	if n, ok := v.Finite(); ok {
		return &n
	}
	return nil
}

// texts gives the text form of all but the nulls.
func texts(items []jsonv.Value) []string {
	all := []string{}
	for _, item := range items {
		if !item.Absent() {
			all = append(all, item.Display())
		}
	}
	return all
}
