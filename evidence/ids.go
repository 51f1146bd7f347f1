// Package evidence records what really happened: commands run through a terminal, the trees that
// they ran on, and the log of events of each run.
//
// Open a [Workspace] to snapshot a work tree and run commands in it. Its [Store] keeps the records
// outside the work tree.
package evidence

import (
	"crypto/rand"
	"encoding/hex"
)

// A TreeID names the content of all tracked and untracked, not ignored files. It is a git tree hash.
type TreeID string

// Short is the form for people.
func (id TreeID) Short() string { return string(id[:min(len(id), 10)]) }

// A Digest is the SHA-256 of stored content, in hexadecimal.
type Digest string

// A RecordID names the record of one command.
type RecordID string

// A RunID names one run, verification or hook decision.
type RunID string

func newID(prefix string) string {
	var random [6]byte
	_, _ = rand.Read(random[:])
	return prefix + hex.EncodeToString(random[:])
}
