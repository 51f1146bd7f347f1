// Package conversation follows one agent's conversation in one work tree: it takes the base when a
// prompt arrives, has each stop judged, and keeps what is still open from turn to turn.
package conversation

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
)

const states = memo.Table[state]("hook-conversation/1")

// state is all that is kept between two calls of the hook.
type state struct {
	// Prompts are the person's, oldest first. There are none where the prompt event is not hooked.
	Prompts []string `json:"prompts,omitempty"`
	// OpenPrompts is how many of the latest prompts have not been dealt with.
	OpenPrompts int `json:"open_prompts,omitempty"`
	// Base is the tree at the latest prompt. Origin is the one at the first, plus the person's edits since.
	Base   evidence.TreeID `json:"base,omitempty"`
	Origin evidence.TreeID `json:"origin,omitempty"`
	// Position is where HEAD was when Base was taken.
	Position position `json:"position,omitzero"`
	// Working says that the turn has had its prompt and has not been allowed to stop.
	Working bool `json:"working,omitempty"`

	Blocks   int  `json:"blocks,omitempty"`
	Released bool `json:"released,omitempty"`
	// Asked says that this turn has been sent back for what its tests did not show.
	Asked bool `json:"asked,omitempty"`
	// SubtaskBlocks counts by sub-agent.
	SubtaskBlocks map[string]int `json:"subtask_blocks,omitempty"`
	// ToolCalls counts the calls that are kept for this turn, which came by ToolRoute.
	ToolCalls int    `json:"tool_calls,omitempty"`
	ToolRoute string `json:"tool_route,omitempty"`
	// Wrote says that one of them is a state registry's, and so may have changed a database.
	Wrote bool `json:"wrote,omitempty"`

	// Open is what earlier turns left. Latest is what the latest judgement of this one found.
	Open   []openTurn `json:"open,omitempty"`
	Latest *openTurn  `json:"left,omitempty"`
	// Announced are the keys of the old failures that the person has been told of.
	Announced []string `json:"announced,omitempty"`
	// Exposed are the withheld files that they have been told of, sorted.
	Exposed []string `json:"exposed,omitempty"`

	// Job is the stop that is being judged in the background, and Late what came of the last one.
	Job  *handover   `json:"job,omitempty"`
	Late *lateResult `json:"late,omitempty"`
	// HoldsJob says that the work tree's job has been told of this turn.
	HoldsJob bool `json:"holds_job,omitempty"`
	// NotShown is for an agent that claimed more than its stop could show. Doubted says that this turn has had one.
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

// A Conversation handles one event. It holds the conversation's lock until it is closed.
type Conversation struct {
	// JobCommand starts a job. Without it, what a stop has no time for is left undone.
	JobCommand []string

	workspace *evidence.Workspace
	event     host.Event
	// arrived is when the event came, which is before any wait for the lock.
	arrived time.Time
	key     string
	lock    *flock.Flock
	// head is the commit that is checked out, once git has been asked.
	head string
	// judgedFrom is the base of this stop's judgement, once there is one.
	judgedFrom evidence.TreeID
	state
}

func keyOf(workspace *evidence.Workspace, event host.Event) string {
	identity := []string{workspace.Root, event.Caller.Name, event.Session}
	if event.Nameless() {
		identity = append(identity, event.Transcript)
	}
	return digest(identity...)
}

// Begun reports whether the event's conversation has had a prompt in a work tree.
func Begun(ctx context.Context, workspace *evidence.Workspace, event host.Event) bool {
	kept, _, _ := states.Get(ctx, workspace.Store, keyOf(workspace, event))
	return kept.Base != ""
}

// Open waits for any other hook of the same conversation, and loads its state.
func Open(ctx context.Context, workspace *evidence.Workspace, event host.Event, arrived time.Time) (*Conversation, error) {
	c := &Conversation{workspace: workspace, event: event, arrived: arrived, key: keyOf(workspace, event)}
	locks := filepath.Join(workspace.Home, "conversations")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return nil, err
	}
	c.lock = flock.New(filepath.Join(locks, c.key+".lock"))
	if _, err := c.lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another hook of this conversation: %w", err)
	}
	var err error
	if c.state, _, err = states.Get(ctx, workspace.Store, c.key); err != nil {
		c.Close()
		return nil, err
	}
	if event.Nameless() {
		c.keepOnlyTheCount()
	}
	return c, nil
}

// namelessMemory is how long blocks are counted for a payload that names no conversation.
const namelessMemory = 30 * time.Minute

// keepOnlyTheCount adopts nothing from a conversation that may be somebody else's, but for the
// count of blocks, without which the agent could be trapped.
func (c *Conversation) keepOnlyTheCount() {
	if c.arrived.Sub(c.Last.Ended) > namelessMemory {
		c.state = state{}
	}
	c.state = state{Blocks: c.Blocks, Released: c.Released, SubtaskBlocks: c.SubtaskBlocks, Last: lastStop{Ended: c.Last.Ended}}
}

// Close releases the lock.
func (c *Conversation) Close() { _ = c.lock.Close() }

func (c *Conversation) save(ctx context.Context) error {
	return states.Put(context.WithoutCancel(ctx), c.workspace.Store, c.key, c.state)
}

func (c *Conversation) prompted() bool { return c.Base != "" }

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// noticeLimit keeps a notice to what a host shows as one line.
const noticeLimit = 400

func notice(format string, args ...any) host.Answer {
	return host.Answer{Notice: plain.Line("flow: "+fmt.Sprintf(format, args...), noticeLimit)}
}
