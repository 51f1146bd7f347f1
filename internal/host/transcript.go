package host

import (
	"encoding/json"

	"github.com/flow/flow/internal/transcript"
)

// ReadTranscript reads a whole conversation file, and finds the host from its rows.
func ReadTranscript(path string) (transcript.Transcript, error) {
	return transcript.Read(path, formats())
}

// LastMessage is [transcript.LastMessage] for the file of any host.
func LastMessage(path string) (string, error) { return transcript.LastMessage(path, formats()) }

func formats() (known []transcript.Format) {
	for _, h := range All() {
		if h.isRow != nil {
			isRow := func(row map[string]json.RawMessage) bool { return h.isRow(row) }
			known = append(known, transcript.Format{Host: h.Name, IsRow: isRow, Read: h.readRow})
		}
	}
	return known
}
