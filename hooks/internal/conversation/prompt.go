package conversation

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// promptLimit is the length past which a prompt keeps only its start and end.
const promptLimit = 32 << 10

// authorOf also knows the prompts that a host does not mark: flow's own reason for a block, and that of a timer which a stop listed.
func (c *conversation) authorOf(holder *stored) host.Author {
	prompt := strings.TrimSpace(c.Event.Prompt)
	switch wakeup := wakeupKey(prompt); {
	case strings.HasSuffix(prompt, reasonEnding), c.Working && isReason(prompt):
		return host.Machine
	case slices.Contains(c.Wakeups, wakeup), holder != nil && slices.Contains(holder.Wakeups, wakeup):
		return host.Schedule
	}
	return c.Event.Author
}

func isReason(prompt string) bool { return strings.Contains(prompt, reasonEnding) }

// wakeupKey goes by a prompt's start, since a host lists only that of a long one.
func wakeupKey(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	return machine.Digest(prompt[:min(len(prompt), 500)])
}

// notified takes a prompt that is not a person's.
func (c *conversation) notified(ctx context.Context, author host.Author) error {
	if err := c.lookAsAgent(ctx); err != nil {
		return err
	}
	c.next(ctx, machine.Notified{Tree: c.tree, ByTimer: author == host.Schedule})
	return c.save(ctx)
}

// prompted takes a person's prompt.
func (c *conversation) prompted(ctx context.Context, holder *stored) error {
	if c.Event.Nameless() {
		c.stored = stored{State: machine.State{Owner: c.Owner}}
		return c.save(ctx)
	} else if err := c.look(ctx); err != nil {
		return err
	}
	before, last := c.State, c.stored
	if holder != nil {
		last = *holder
		c.next(ctx, machine.Inherited{From: holder.State, Tree: c.tree, AtPrompt: true})
	}
	abandoned := c.Arrived.Sub(c.Active) > longestSilence && !c.Active.IsZero()
	for _, moved := range c.movesSince(ctx, last) {
		c.next(ctx, moved)
	}
	step := c.next(ctx, machine.Prompted{Text: cleanPrompt(c.Event.Prompt), Offer: c.Heard.Offer, Tree: c.tree, At: c.Arrived, Abandoned: abandoned})
	if step == machine.Nothing {
		return nil
	} else if scope := pauseIn(c.Event.Prompt); scope != "" {
		c.next(ctx, machine.Paused{Scope: scope, By: "a prompt"})
	}
	c.brief(ctx, before.Open)
	c.noteSwitches(ctx, last)
	c.Position = positionOf(ctx, c.workspace)
	c.Position.Aside = c.setAside(ctx, last)
	if before.IsOver() || abandoned || c.Outset.At.IsZero() {
		c.Outset = outset{At: c.Arrived, Heads: headsOf(ctx, c.workspace), Position: c.Position}
	}
	c.Last, c.Heard = lastStop{}, heard{Transcript: stampOf(c.Event.Transcript, c.Heard.Transcript)}
	c.HoldsJob, c.Doubted = c.slot().BeginTurn(ctx), false
	if step == machine.Begin {
		c.ToolCalls, c.Wrote = 0, false
		if err := c.noteIgnored(ctx); err != nil {
			return err
		}
	}
	if err := c.saveAsHolder(ctx); err != nil {
		return err
	} else if err := homes.Put(ctx, c.workspace.Store, keyOf("", c.Event), c.workspace.Root); err != nil || step != machine.Begin {
		return err
	}
	return c.beginWork(ctx)
}

// beginWork is called once a person's prompt has fixed the base and the task, and before the agent acts on it.
func (c *conversation) beginWork(ctx context.Context) error {
	return gates.Baseline(ctx, c.workspace, gates.Request{Base: string(c.Base), Task: c.asTask(c.OpenTask()), TaskName: c.taskName(), Door: gates.DoorHook})
}

// longestSilence is how long after its last sign of life an agent is taken to be at work.
const longestSilence = 6 * time.Hour

// quietSince is when an agent that never stopped had surely done its last.
func (s stored) quietSince() time.Time {
	if info, err := os.Stat(s.Transcript); err == nil && info.ModTime().After(s.Active) {
		return info.ModTime().Add(10 * time.Minute)
	}
	return s.Active.Add(longestSilence)
}

// cleanPrompt masks so that the task can be restored: it may name a test that has a password's text in its name.
func cleanPrompt(prompt string) string {
	return strings.TrimSpace(plain.Ends(mask.Default().Tagged().String(plain.Text(strings.ReplaceAll(prompt, "\ufeff", ""))), promptLimit))
}

func (c *conversation) task() string { return c.asTask(c.Task()) }

// asTask restores prompts, and keeps them from being read as front matter, which could declare commands to run.
// Without a prompt event, a stop's payload may have the prompt.
func (c *conversation) asTask(prompts string) string {
	if !c.HasBase() {
		prompts = cleanPrompt(c.Event.Prompt)
	}
	if prompts = mask.Default().Restore(prompts); strings.HasPrefix(prompts, "---") {
		return `\` + prompts
	}
	return prompts
}

// taskName keeps this conversation's starting values for state checks apart from any other's.
func (c *conversation) taskName() string {
	if !c.HasBase() {
		return ""
	}
	return "conversation " + c.Owner
}
