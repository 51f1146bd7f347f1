// Package exam is what passes between the judge, which holds an exam, and the examiner, which writes it.
// The judge knows no model, so whoever calls it puts a [Source] in the context.
package exam

import (
	"context"
	"errors"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/reading"
)

// An Examiner adds test files to a copy of the base.
type Examiner struct {
	// Name is for people. ID changes with all that could change the exam, beside the task and the base.
	Name, ID string
	// Command is set for a program that knows nothing of flow, whose tests need not say what they are about.
	Command string
	// Answers are what the person has said since the task, which may change it.
	Answers string
	// IsAsked means that the person asked for this very exam, whatever the task.
	IsAsked bool
	// IsConfined means that its commands cannot write to the user's files.
	IsConfined bool
	// Oracle means that it also takes the second sitting.
	Oracle bool
	// Time limits a sitting.
	Time time.Duration
	// Sit returns when the files are written. After an error they count for nothing.
	Sit func(context.Context, Sitting) (evidence.ExamUsage, error)
	// Reader is nil unless the examiner is a model.
	Reader func(log *evidence.Log, attempt int) *reading.Reader
}

// Duty is that of the turns in a run's log which serve the judge.
const Duty = "examine"

// A Sitting is one piece of the examiner's work.
type Sitting struct {
	Task string
	// Runners says how the project's tests are run.
	Runners string
	// Diff and Unrun are empty in the first sitting, which is blind.
	Diff, Unrun string
	Room        Room
	// Review runs the room's tests on the base, and says which would be dropped and why, or "".
	Review  func(context.Context) (string, error)
	Log     *evidence.Log
	Attempt int
}

// A Room is a copy of the base that holds nothing of the change.
type Room interface {
	Dir() string
	// Exec runs a command there, within the command's own sandbox.
	Exec(context.Context, evidence.Command) (evidence.Record, error)
	// Git reads the files there, with no setting that the examiner could have written.
	Git(ctx context.Context, args ...string) ([]byte, error)
}

// A Source gives the examiner for a door under a flow.yml, or nil if there is to be no exam.
type Source func(ctx context.Context, workspace *evidence.Workspace, policy config.Config, door string) (*Examiner, error)

// ErrAskedInVain marks a source's error if the person asked for this very exam. Any other is only a note in the verdict.
var ErrAskedInVain = errors.New("no exam can be held")

type sourceKey struct{}

// With returns a context in which judgements get their examiner from a source, or from nowhere if it is nil.
func With(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// In returns the source of a context, or nil.
func In(ctx context.Context) Source {
	source, _ := ctx.Value(sourceKey{}).(Source)
	return source
}
