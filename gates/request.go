// Package gates is the judge. [Judge] runs a repository's gates on its work tree, compares the
// results with the base's, checks the agent's claims and gives a verdict. It needs no model.
package gates

import (
	"cmp"
	"context"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/judge"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/turns"
)

// A Door is the way by which the judge was called. A gate's `when:` lists doors.
type Door string

// The doors.
const (
	DoorVerify Door = "verify"
	DoorRun    Door = "run"
	DoorHook   Door = "hook"
)

// A Request says what to judge. The zero value is a plain `flow verify`.
type Request struct {
	// Base is the revision or snapshot from before the work, whose flow.yml judges it.
	// If empty, the base is HEAD and the working flow.yml judges.
	Base string
	// Tree is the revision or snapshot to judge, in place of the work tree.
	// If it is not what is on disk, the gates run in a scratch copy.
	Tree string
	// Snapshot, if set, is the work tree as the caller has just seen it, which saves looking again.
	Snapshot evidence.TreeID
	// Task is the text of a task file, front matter included. TaskName is its name in messages.
	Task, TaskName string
	// Message is the agent's final message, whose claims are checked.
	Message string
	// ConfigFile judges in place of flow.yml.
	ConfigFile string
	// Fresh reuses no earlier result.
	Fresh bool
	// Related gives the quick answer: it runs the tests that the change can affect, and defers the gates that are slow.
	Related bool

	// Door is DoorVerify if empty. At DoorHook quick gates and related tests run first, and a new failure stops the rest.
	Door Door
	// Budget limits the whole judgement. A gate known to take longer than what is left is deferred.
	Budget time.Duration
	// UnknownAuthor says that the change may be a person's, so that a weakened check does not reject.
	UnknownAuthor bool
	// MustChange rejects work that changed neither the tree nor any result.
	MustChange bool
	// Sandbox confines the gates.
	Sandbox evidence.Sandbox

	// Trajectory holds what the agent did, as model and tool events, for contracts and state registries.
	Trajectory []evidence.Event
	// Claims and Findings are the caller's own. They count toward the verdict.
	Claims   []evidence.Claim
	Findings []evidence.Finding

	// Log is the run to append to. If nil, the judgement is a run of its own, by Agent, and Listener gets its events.
	Log      *evidence.Log
	Agent    string
	Listener func(evidence.Event)
	// Attempt is put on the events.
	Attempt int

	earlierTurns //nolint:unused // It is read and filled through plumbing.Of.
}

type earlierTurns = plumbing.Slot[turns.Earlier] //nolint:unused // As its field is.

func (r Request) internal() judge.Request {
	options := lab.Options{Sandbox: r.Sandbox, Fresh: r.Fresh, OnlyRelated: r.Related}
	if r.Budget > 0 {
		options.Deadline = time.Now().Add(r.Budget)
	}
	return judge.Request{
		Input: work.Input{Base: r.Base, Tree: r.Tree, Snapshot: r.Snapshot, Task: r.Task, TaskName: r.TaskName,
			ConfigFile: r.ConfigFile, Door: string(cmp.Or(r.Door, DoorVerify)), UnknownAuthor: r.UnknownAuthor, InCopy: plumbing.Of(&r).InCopy},
		Options: options, Message: r.Message, Agent: r.Agent, MustChange: r.MustChange, Trajectory: r.Trajectory, Claims: r.Claims,
		Findings: r.Findings, Earlier: *plumbing.Of(&r), Log: r.Log, Listener: r.Listener, Attempt: r.Attempt,
	}
}

func (r Request) open(ctx context.Context, workspace *evidence.Workspace) (*work.Work, error) {
	return work.Open(ctx, workspace, r.internal().Input)
}
