package state_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/flow/flow/gates/state"
)

type caseStep struct {
	Seq    int64
	ToolID string
	Status state.Status
	Codes  []string
}

type conformanceCase struct {
	WorkflowID string
	Status     state.Status
	Args       []string
	RunCodes   []string
	Error      string
	SQLiteOnly bool
	Steps      []caseStep
}

func read(t testing.TB, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func codes(reasons []state.Reason) []string {
	found := []string{}
	for _, reason := range reasons {
		found = append(found, reason.Code)
	}
	return found
}

func (e engine) conformance(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*/expected.json")
	if len(files) != 50 {
		t.Fatalf("found %d cases", len(files))
	}
	for _, file := range files {
		var want conformanceCase
		if err := json.Unmarshal(read(t, file), &want); err != nil {
			t.Fatal(err)
		}
		if dir := filepath.Dir(file); e.server == nil || !want.SQLiteOnly {
			t.Run(filepath.Base(dir), func(t *testing.T) { e.conform(t, dir, want) })
		}
	}
}

func (e engine) conform(t *testing.T, dir string, want conformanceCase) {
	options := state.Options{WorkflowID: want.WorkflowID, Checkpoints: slices.Contains(want.Args, "--langgraph-checkpoint-trust")}
	if slices.Contains(want.Args, "eventual") {
		options.Window, options.Poll = 40*time.Millisecond, 10*time.Millisecond
	}
	var result *state.Result
	registry, err := state.LoadRegistry(filepath.Join(dir, "tools.json"))
	if err == nil {
		db := open(t, e.seed(t, string(read(t, dir, "seed.sql"))))
		result, err = db.Verify(t.Context(), registry, bytes.NewReader(read(t, dir, "events.ndjson")), options)
	}
	if failure, ok := errors.AsType[*state.Error](err); ok && failure.Code == want.Error {
		return
	} else if err != nil || want.Error != "" {
		t.Fatalf("got the error %v, want %q", err, want.Error)
	}
	var printed bytes.Buffer
	var got state.Result
	if err := errors.Join(result.WriteJSON(&printed), json.Unmarshal(printed.Bytes(), &got)); err != nil {
		t.Fatal(err)
	}
	steps := []caseStep{}
	for _, step := range got.Steps {
		steps = append(steps, caseStep{step.Seq, step.ToolID, step.Status, codes(step.Reasons)})
	}
	if got.Status != want.Status || !slices.Equal(codes(got.RunLevelReasons), want.RunCodes) || !reflect.DeepEqual(steps, want.Steps) {
		t.Errorf("got  %s %v %v\nwant %s %v %v", got.Status, got.RunLevelReasons, steps, want.Status, want.RunCodes, want.Steps)
	}
}
