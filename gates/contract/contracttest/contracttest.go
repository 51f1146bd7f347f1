// Package contracttest makes a Go test of an agent free and repeatable: it records once, and replays after that.
package contracttest

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"testing"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
)

// Client returns an HTTP client that answers from a cassette, and fails the test if the agent diverges
// from it. With FLOW_RECORD=1 the client reaches the real model, and a test that passes saves the cassette.
func Client(t testing.TB, cassette string) *http.Client {
	t.Helper()
	if os.Getenv("FLOW_RECORD") == "1" {
		recorder := new(tape.Recorder)
		t.Cleanup(func() { save(t, recorder.Cassette(), cassette) })
		return &http.Client{Transport: recorder}
	}
	recorded, err := contract.LoadCassette(cassette)
	if errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%s does not exist; record it with FLOW_RECORD=1", cassette)
	} else if err != nil {
		t.Fatalf("%v", err)
	}
	player := tape.NewPlayer(recorded)
	t.Cleanup(func() {
		if err := player.Finish(); err != nil {
			t.Errorf("%s: %v", cassette, err)
		}
	})
	return &http.Client{Transport: player}
}

func save(t testing.TB, recorded *contract.Cassette, path string) {
	if t.Failed() {
		return
	} else if len(recorded.Turns) == 0 {
		t.Errorf("no reply of a model passed through the client, so %s was not written", path)
	} else if err := recorded.Save(path); err != nil {
		t.Errorf("%v", err)
	}
}
