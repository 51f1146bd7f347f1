package statework

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/mask"
)

// ProjectFiles gives the places of a project's registry and events.
func ProjectFiles(project string) (registry, events string) {
	return filepath.Join(project, "agentskeptic", "tools.json"), filepath.Join(project, "agentskeptic", eventsFile)
}

// Init writes a project's registry and events, and says how many calls the sample gave. It replaces nothing.
func Init(ctx context.Context, db *state.DB, project, sample, workflow string) (calls int, err error) {
	registryPath, eventsPath := ProjectFiles(project)
	if err := mustNotExist(registryPath, eventsPath); err != nil {
		return 0, err
	}
	registry, events, err := db.Scaffold(ctx, sample, workflow)
	if err != nil {
		return 0, failure("INIT_NOTHING_TO_DESCRIBE", "%v", err)
	}
	return bytes.Count(events, []byte("\n")), writeAll(map[string][]byte{registryPath: registry, eventsPath: events})
}

func mustNotExist(paths ...string) error {
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return Usage("%s is already there; move it away, or choose another folder", path)
		}
	}
	return nil
}

func writeAll(files map[string][]byte) error {
	for path, content := range files {
		if err := disk.Write(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

var workflowID = lazy.Regexp(`^[\w-]{1,128}$`)

// readCompletion gives the workflow and the tool calls of a saved chat completion.
func readCompletion(path string) (workflow, sample string, err error) {
	const code = "BOOTSTRAP_INPUT_INVALID"
	var input struct {
		SchemaVersion int    `json:"schemaVersion"`
		WorkflowID    string `json:"workflowId"`
		Completion    struct {
			Choices []struct {
				Message struct {
					Calls []toolCall `json:"tool_calls"`
				} `json:"message"`
			} `json:"choices"`
		} `json:"openaiChatCompletion"`
	}
	if err := readJSON(path, MaxSample, false, &input); err != nil {
		return "", "", failure(code, "%v", err)
	} else if input.SchemaVersion != 1 || !workflowID().MatchString(input.WorkflowID) {
		return "", "", failure(code, `%s needs "schemaVersion": 1, and a workflowId of 1 to 128 letters, digits, _ and -`, path)
	} else if len(input.Completion.Choices) == 0 || len(input.Completion.Choices[0].Message.Calls) == 0 {
		return "", "", failure(code, "%s has nothing at openaiChatCompletion.choices[0].message.tool_calls; save a completion that calls tools", path)
	}
	calls := input.Completion.Choices[0].Message.Calls
	for i, call := range calls {
		arguments := strings.TrimSpace(call.Function.Arguments)
		isObject := strings.HasPrefix(arguments, "{") && json.Valid([]byte(arguments))
		if call.ID == "" || call.Type != "function" || call.Function.Name == "" || !isObject {
			return "", "", failure(code, `%s: tool call %d needs an id, "type": "function", a name, and arguments that hold a JSON object`, path, i+1)
		}
	}
	encoded, err := json.Marshal(calls)
	return input.WorkflowID, string(encoded), err
}

const packReadme = `# State checks for %[1]s

These checks were inferred from one sample, so they are provisional: read tools.json before you rely on it.
Its keys are constants; replace them with pointers into your tools' parameters to check other calls.

    flow state verify --workflow-id %[1]s --registry tools.json --events events.ndjson --db DATABASE
`

// Activate infers checks from a chat completion and, if they pass, writes them to a new folder and
// verifies that. Otherwise it writes nothing and has no result.
func Activate(ctx context.Context, db *state.DB, input, out string, proof bool) (*state.Inference, *state.Result, error) {
	workflow, sample, err := readCompletion(input)
	if err != nil {
		return nil, nil, err
	} else if err := mustNotExist(out); err != nil {
		return nil, nil, err
	}
	options := state.Options{WorkflowID: workflow}
	inference, err := db.Infer(ctx, sample, options)
	if err != nil || inference.Verdict != "pass" {
		return inference, nil, err
	}
	registry, err := state.ParseRegistry("tools.json", inference.Registry)
	if err != nil {
		return nil, nil, err
	}
	result, err := db.Verify(ctx, registry, bytes.NewReader(inference.Events), options)
	if err != nil {
		return nil, nil, err
	}
	in := func(name string) string { return filepath.Join(out, name) }
	files := map[string][]byte{in("tools.json"): inference.Registry, in(eventsFile): inference.Events,
		in("quick-report.json"): encode(inference), in("README.md"): fmt.Appendf(nil, packReadme, workflow)}
	if proof {
		for name, content := range proofOf(result, inference.Events) {
			files[in("proof/"+name)] = content
		}
	}
	return inference, result, writeAll(files)
}

func proofOf(result *state.Result, events []byte) map[string][]byte {
	files := map[string][]byte{eventsFile: mask.Default().Bytes(events), resultFile: encode(result), "outcome-certificate.json": encode(map[string]string{
		"workflowId": result.WorkflowID, "stateRelation": result.StateRelation,
		"highStakesReliance": result.HighStakesReliance, "releaseCriticalVerdict": result.ReleaseCriticalVerdict})}
	hashes := map[string]string{}
	for name, content := range files {
		hashes[name] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	files["manifest.json"] = encode(struct {
		Schema int               `json:"schema"`
		SHA256 map[string]string `json:"sha256"`
	}{1, hashes})
	return files
}

// Distinct refuses paths of which two are one file, so that no output replaces an input.
func Distinct(paths ...string) error {
	for i, path := range paths {
		for _, other := range paths[:i] {
			if disk.SameFile(path, other) {
				return Usage("%s is named twice; give each output a file of its own", path)
			}
		}
	}
	return nil
}

// Export writes an inference's registry and events to those of the paths that are not empty.
func Export(inference *state.Inference, registry, events string, log io.Writer) error {
	if inference.Registry == nil && registry+events != "" {
		fmt.Fprintln(log, "nothing was exported, as no check could be inferred with confidence")
		return nil
	}
	files := map[string][]byte{registry: inference.Registry, events: inference.Events}
	delete(files, "")
	return writeAll(files)
}
