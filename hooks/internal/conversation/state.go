// Package conversation answers a host's events. It finds out what an event means from the files, git and the store, lets the
// [machine] decide, and carries out the step. One Conversation is one agent's, in one work tree.
package conversation

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/memo"
)

const (
	states = memo.Table[stored]("hook-conversation/1")
	// holders names the conversation that used a work tree last, and so has all that is open there.
	holders = memo.Table[string]("hook-conversation/holder")
	// homes names the work tree in which a conversation had its latest prompt. A repository's work trees share one store.
	homes = memo.Table[string]("hook-conversation/home")
)

// stored is all that is kept between two calls of the hook: the machine's state, and what it takes to read the next event.
type stored struct {
	machine.State
	// Position is where HEAD was when the base was last moved. Heads are the commits that the agent came to rest on.
	Position position `json:"position,omitzero"`
	Heads    []string `json:"heads,omitempty"`
	Outset   outset   `json:"outset,omitzero"`
	// Followed are the other work trees that the agent has worked in from here.
	Followed []string `json:"followed,omitempty"`
	// Active is when the agent was last heard of, and Transcript the file in which its host writes down all that it does.
	Active     time.Time `json:"active,omitzero"`
	Transcript string    `json:"transcript,omitempty"`

	// ToolCalls counts the calls that are kept for this turn, which came by ToolRoute.
	ToolCalls int    `json:"tool_calls,omitempty"`
	ToolRoute string `json:"tool_route,omitempty"`
	// Wrote says that one of them is a state registry's, and so may have changed a database.
	Wrote bool `json:"wrote,omitempty"`
	// Exposed are the withheld files that the person has been told of, sorted.
	Exposed []string `json:"exposed,omitempty"`

	Switches switches `json:"switches,omitzero"`

	// HoldsJob says that the work tree's job has been told of this turn.
	HoldsJob bool `json:"holds_job,omitempty"`
	// Briefing is for an agent that has inherited findings, and NotShown for one that claimed more than its stop could show.
	Briefing string `json:"briefing,omitempty"`
	NotShown string `json:"not_shown,omitempty"`
	Doubted  bool   `json:"doubted,omitempty"`

	Heard    heard    `json:"heard,omitzero"`
	Last     lastStop `json:"last,omitzero"`
	Reusable *reuse   `json:"reusable,omitempty"`
}

// A lastStop is the stop that was answered last.
type lastStop struct {
	Tree   evidence.TreeID `json:"tree"`
	Answer host.Answer     `json:"answer"`
	Ended  time.Time       `json:"ended"`
	// Routes are the hosts through whose settings this stop has come. A prompt empties it.
	Routes []string `json:"routes,omitempty"`
}

// A conversation handles one event in one work tree, whose lock it holds until it is closed.
type conversation struct {
	Call
	workspace *evidence.Workspace
	lock      *flock.Flock
	// tree is the work tree, base the turn's base and head the commit, each once it has been looked for.
	tree, base evidence.TreeID
	head       string
	// left says that the agent has gone to another work tree, and isHolder that this stop has inherited what is open here.
	left, isHolder bool
	withholds      bool
	stored
}

// A Call is one run of the hook.
type Call struct {
	Event host.Event
	// Arrived is when the event came, which is before any wait for a lock.
	Arrived time.Time
	// JobCommand starts a job. Without it, what a stop has no time for is left undone.
	JobCommand []string
}

// keyOf names a conversation in a work tree or, with no root, in any.
func keyOf(root string, event host.Event) string {
	identity := []string{root, event.Caller.Name, event.Session}
	if event.Nameless() {
		identity = append(identity, event.Transcript)
	}
	return machine.Digest(identity...)
}

func load(ctx context.Context, store *evidence.Store, key string) (stored, error) {
	kept, _, err := states.Get(ctx, store, key)
	// Earlier releases stored neither.
	kept.Owner, kept.Seen = key, cmp.Or(kept.Seen, kept.Last.Tree)
	return kept, err
}

// Begun reports whether the event's conversation has had a prompt in a work tree.
func Begun(ctx context.Context, workspace *evidence.Workspace, event host.Event) bool {
	kept, _ := load(ctx, workspace.Store, keyOf(workspace.Root, event))
	return kept.HasBase()
}

// open waits for any other hook of the same conversation, and loads its state.
func open(ctx context.Context, workspace *evidence.Workspace, call Call) (c *conversation, err error) {
	key, locks := keyOf(workspace.Root, call.Event), filepath.Join(workspace.Home, "conversations")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return nil, err
	}
	c = &conversation{Call: call, workspace: workspace, lock: flock.New(filepath.Join(locks, key+".lock"))}
	if _, err := c.lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another hook of this conversation: %w", err)
	}
	if c.stored, err = load(ctx, workspace.Store, key); err != nil {
		c.close()
		return nil, err
	}
	if call.Event.Nameless() {
		c.keepOnlyTheCount()
	}
	return c, nil
}

// namelessMemory is how long blocks are counted for a payload that names no conversation.
const namelessMemory = 30 * time.Minute

// keepOnlyTheCount adopts nothing from a conversation that may be somebody else's, but for the
// count of blocks, without which the agent could be trapped.
func (c *conversation) keepOnlyTheCount() {
	kept := stored{State: machine.State{Owner: c.Owner}}
	if c.Arrived.Sub(c.Active) <= namelessMemory {
		kept.Blocks, kept.Released, kept.SubtaskBlocks, kept.Working = c.Blocks, c.Released, c.SubtaskBlocks, c.Working
	}
	c.stored = kept
}

func (c *conversation) close() { _ = c.lock.Close() }

func (c *conversation) save(ctx context.Context) error {
	c.Active, c.Transcript = time.Now(), cmp.Or(c.Event.Transcript, c.Transcript)
	return states.Put(context.WithoutCancel(ctx), c.workspace.Store, c.Owner, c.stored)
}

// next is the only way in which the machine's state changes.
func (c *conversation) next(ctx context.Context, event machine.Event) (step machine.Step) {
	c.State, step = machine.Next(c.State, event, trees{ctx, c.workspace})
	return step
}

// look takes the work tree's snapshot, once.
func (c *conversation) look(ctx context.Context) (err error) {
	if c.tree == "" {
		c.tree, err = c.workspace.Snapshot(ctx)
	}
	return err
}

// holder returns the other conversation that used this work tree last, or nil.
func (c *conversation) holder(ctx context.Context) (*stored, error) {
	key, _, err := holders.Get(ctx, c.workspace.Store, c.workspace.Root)
	if err != nil || key == "" || key == c.Owner {
		return nil, err
	}
	other, err := load(ctx, c.workspace.Store, key)
	if err != nil || !other.HasBase() {
		return nil, err
	}
	return &other, nil
}

// saveAsHolder is for a conversation that has inherited all that is open in its work tree.
func (c *conversation) saveAsHolder(ctx context.Context) error {
	if err := c.save(ctx); err != nil {
		return err
	}
	return holders.Put(context.WithoutCancel(ctx), c.workspace.Store, c.workspace.Root, c.Owner)
}
