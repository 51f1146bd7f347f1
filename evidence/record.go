package evidence

import "time"

// A Record is Level-1 evidence: flow ran this command and kept its output.
type Record struct {
	ID      RecordID `json:"id"`
	Run     RunID    `json:"run,omitempty"`
	Command string   `json:"command"`
	// Dir is relative to the repository's root.
	Dir string `json:"dir"`
	// Scratch means that the command ran in a scratch copy of TreeBefore.
	Scratch bool `json:"scratch,omitempty"`
	// ExitCode is the exit status, or 128 plus the signal that ended the command.
	ExitCode    int  `json:"exit_code"`
	TimedOut    bool `json:"timed_out,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
	// Incomplete means that the end of the output may be missing.
	Incomplete bool      `json:"incomplete,omitempty"`
	Started    time.Time `json:"started"`
	Ended      time.Time `json:"ended"`
	TreeBefore TreeID    `json:"tree_before"`
	TreeAfter  TreeID    `json:"tree_after"`
	// Output names all that the command printed, with secrets masked.
	Output      Digest `json:"output"`
	OutputBytes int64  `json:"output_bytes"`
	// Terminal is "pty", or "pipe" on a system that has none.
	Terminal string `json:"terminal"`
	// Confinement names what limited the command, or is "none".
	Confinement string `json:"confinement"`
}

// Succeeded reports whether the command ran to its end and exited with 0.
func (r Record) Succeeded() bool {
	return r.ExitCode == 0 && !r.TimedOut && !r.Interrupted && !r.Incomplete
}

// A Level says how a claim is backed. Lower is stronger.
type Level int

// The levels of evidence.
const (
	// LevelCommand is the output of a command that flow ran.
	LevelCommand Level = 1 + iota
	// LevelContent is file content, checked against the tree.
	LevelContent
	// LevelPath is a path that exists.
	LevelPath
	// LevelAssertion is somebody's word.
	LevelAssertion
)
