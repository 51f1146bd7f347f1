package host

import "github.com/flow/flow/internal/transcript"

// ReadTranscript reads a whole conversation file, and finds the host from its rows.
func ReadTranscript(path string) (transcript.Transcript, error) { return transcript.Read(path) }

// LastMessage returns the reply that ends a conversation file, or "" if it ends in a prompt or a tool call.
func LastMessage(path string) (string, error) { return transcript.LastMessage(path) }
