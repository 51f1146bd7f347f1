package host

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A file in testdata/sequences is one conversation with a real host. A row is what a person typed, or an event with its payload.
func TestCapturedConversationsAreRead(t *testing.T) {
	files, _ := filepath.Glob("testdata/sequences/*/*.jsonl")
	if len(files) == 0 {
		t.Fatal("found no conversations")
	}
	for _, file := range files {
		caller, _ := Named(filepath.Base(filepath.Dir(file)))
		data, _ := os.ReadFile(file)
		typed, heard := map[string]bool{}, map[string]bool{}
		for line := range bytes.Lines(data) {
			row := unmarshal[struct {
				Person, Event string
				Payload       json.RawMessage
			}](line)
			if row.Payload == nil {
				// Commands and keys are no prompts.
				typed[row.Person] = !hasAnyPrefix(row.Person, "/", "<")
				continue
			}
			event, err := Parse(caller, row.Event, row.Payload)
			if err != nil || event.Caller != caller || event.Nameless() || !strings.HasPrefix(event.Dirs[0], "/home/dev/") {
				t.Errorf("%s: %s is read as %+v, %v", file, row.Event, event, err)
			}
			heard[event.Prompt] = heard[event.Prompt] || event.Kind == Prompt
		}
		for words, isPrompt := range typed {
			if isPrompt && !heard[words] {
				t.Errorf("%s: %q was not read as a prompt", file, words)
			}
		}
	}
}
