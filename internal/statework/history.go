package statework

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/statedir"
)

const (
	resultFile = "workflow-result.json"
	eventsFile = "events.ndjson"
)

// A Comparison holds a run against the one before it.
type Comparison struct {
	// Class is no_anchor, improving, worsening, mixed or unchanged.
	Class      string `json:"classification"`
	Introduced int    `json:"introduced"`
	Resolved   int    `json:"resolved"`
	Recurring  int    `json:"recurring"`
}

// Save writes a result and its events into a folder, with their secrets masked.
func Save(dir string, result *state.Result, eventsPath string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	events, err := os.Open(eventsPath)
	if err != nil {
		return err
	}
	defer events.Close()
	if copyPath := filepath.Join(dir, eventsFile); !disk.SameFile(eventsPath, copyPath) {
		err = create(copyPath, func(out io.Writer) error {
			masked := mask.Default().Writer(out)
			_, err := io.Copy(masked, events)
			return errors.Join(err, masked.Close())
		})
	}
	return errors.Join(err, create(filepath.Join(dir, resultFile), result.WriteJSON))
}

func create(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

// Record adds a run to the history, keeps the newest runs, and compares with the workflow's run before.
func Record(result *state.Result, eventsPath string, keep int) (dir string, _ Comparison, err error) {
	home, err := statedir.Path()
	if err != nil {
		return "", Comparison{}, err
	}
	history, sum := filepath.Join(home, "state-history"), sha256.Sum256([]byte(result.WorkflowID))
	suffix := fmt.Sprintf("-%x", sum[:8])
	dir = filepath.Join(history, time.Now().UTC().Format("20060102T150405.000000000")+suffix)
	if err := Save(dir, result, eventsPath); err != nil {
		return "", Comparison{}, err
	}
	runs, err := os.ReadDir(history)
	if err != nil {
		return "", Comparison{}, err
	}
	comparison := Comparison{Class: "no_anchor"}
	for _, run := range slices.Backward(runs) {
		var before state.Result
		// A run that was cut short has no readable result, and the one before it serves.
		if path := filepath.Join(history, run.Name()); path != dir && strings.HasSuffix(path, suffix) &&
			readJSON(filepath.Join(path, resultFile), maxRecord, false, &before) == nil {
			comparison = compare(&before, result)
			break
		}
	}
	for _, old := range runs[:max(len(runs)-keep, 0)] {
		err = errors.Join(err, os.RemoveAll(filepath.Join(history, old.Name())))
	}
	return dir, comparison, err
}

func compare(before, now *state.Result) Comparison {
	var c Comparison
	earlier := map[string][]state.Step{}
	for _, step := range before.Steps {
		key := subject(step)
		earlier[key] = append(earlier[key], step)
	}
	for _, step := range now.Steps {
		key := subject(step)
		if len(earlier[key]) == 0 {
			continue
		}
		was := earlier[key][0]
		earlier[key] = earlier[key][1:]
		switch failed, fails := was.Status != state.Verified, step.Status != state.Verified; {
		case fails && !failed:
			c.Introduced++
		case failed && !fails:
			c.Resolved++
		case fails && was.Status == step.Status && slices.Equal(codes(was.Reasons), codes(step.Reasons)):
			c.Recurring++
		}
	}
	oldCodes, newCodes := allCodes(before), allCodes(now)
	oldCount, newCount := len(oldCodes), len(newCodes)
	switch sameKind := slices.Equal(slices.Compact(oldCodes), slices.Compact(newCodes)); {
	case newCount < oldCount && (newCount == 0 || sameKind && c.Introduced == 0):
		c.Class = "improving"
	case newCount > oldCount && (oldCount == 0 || sameKind && c.Resolved == 0):
		c.Class = "worsening"
	case !sameKind || c != Comparison{}:
		c.Class = "mixed"
	default:
		c.Class = "unchanged"
	}
	return c
}

func codes(reasons []state.Reason) (codes []string) {
	for _, reason := range reasons {
		codes = append(codes, reason.Code)
	}
	return codes
}

func allCodes(result *state.Result) []string {
	all := codes(result.RunLevelReasons)
	for _, step := range result.Steps {
		all = append(all, codes(step.Reasons)...)
	}
	slices.Sort(all)
	return all
}

// subject is what a step checks, apart from the values that it expects there.
func subject(step state.Step) string {
	decoder := json.NewDecoder(strings.NewReader(mask.Default().String(string(step.Request))))
	decoder.UseNumber()
	var request map[string]any
	if decoder.Decode(&request) != nil || request == nil {
		return step.ToolID
	}
	effects, _ := request["effects"].([]any)
	checks, _ := request["checks"].([]any)
	for _, part := range slices.Concat(effects, checks, []any{request}) {
		if keys, ok := part.(map[string]any); ok {
			for _, expectation := range []string{"requiredFields", "expect", "expectedStatus", "assertions"} {
				delete(keys, expectation)
			}
		}
	}
	return fmt.Sprint(request)
}
