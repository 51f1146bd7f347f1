package conversation

import (
	"context"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// A longer prompt keeps its start and end. A longer task keeps its first prompt and its latest ones.
const (
	promptLimit = 32 << 10
	taskLimit   = 128 << 10
)

// Prompt begins a turn: all that is on disk now is the base, and the prompt extends the task.
func (c *Conversation) Prompt(ctx context.Context) error {
	if (c.Blocks > 0 || c.Doubted || c.Asked) && !c.Released && isReason(c.event.Prompt) {
		return nil
	}
	if c.event.Nameless() {
		c.state = state{}
		return c.save(ctx)
	}
	tree, err := c.workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	prompt := cleanPrompt(c.event.Prompt)
	// Two hook files may bring one prompt.
	if c.Working && c.Blocks == 0 && tree == c.Base && c.Prompts[len(c.Prompts)-1] == prompt {
		return nil
	}
	if err := c.noteIgnored(ctx, tree); err != nil {
		return err
	}
	c.HoldsJob, c.Doubted, c.Asked = c.slot().BeginTurn(ctx), false, false
	c.endTurn(ctx, tree)
	c.Base, c.Position, c.Working = tree, positionOf(ctx, c.workspace), true
	c.Blocks, c.Released, c.SubtaskBlocks, c.ToolCalls, c.Wrote = 0, false, nil, 0, false
	c.Last, c.Heard = lastStop{}, heard{Transcript: stampOf(c.event.Transcript, c.Heard.Transcript)}
	c.Prompts, c.OpenPrompts = append(c.Prompts, prompt), c.OpenPrompts+1
	for len(c.Prompts) > 2 && len(c.task()) > taskLimit {
		c.Prompts = slices.Delete(c.Prompts, 1, 2)
	}
	if err := c.save(ctx); err != nil {
		return err
	}
	return gates.Baseline(ctx, c.workspace, gates.Request{Base: string(tree), Task: c.task(), TaskName: c.taskName(), Door: gates.DoorHook})
}

// isReason spots a block's reason, which some hosts send back as if the person had typed it.
func isReason(prompt string) bool { return strings.Contains(prompt, reasonEnding) }

// endTurn settles the turn before the one that begins on tree.
func (c *Conversation) endTurn(ctx context.Context, tree evidence.TreeID) {
	if !c.prompted() {
		c.Origin = tree
		return
	}
	if c.Working {
		// The turn was interrupted, so no judgement saw its end, and who made each edit is unknown.
		c.followHead(ctx, tree)
		if c.Latest == nil && tree != c.Base {
			c.Latest = &openTurn{Base: c.Base}
		}
	}
	if c.Latest != nil {
		c.Open, c.Latest = append(c.Open, *c.Latest), nil
	}
	if !c.Working {
		c.eachBase(func(base evidence.TreeID) evidence.TreeID {
			return transplant(ctx, c.workspace, base, c.Last.Tree, tree, nil)
		})
	}
}

// eachBase replaces every tree that stands for "before the agent's work".
func (c *Conversation) eachBase(move func(evidence.TreeID) evidence.TreeID) {
	c.Origin = move(c.Origin)
	for i := range c.Open {
		c.Open[i].Base = move(c.Open[i].Base)
	}
}

// cleanPrompt masks so that the task can be restored: it may name a test that has a password's text in its name.
func cleanPrompt(prompt string) string {
	return strings.TrimSpace(plain.Ends(mask.Default().Tagged().String(plain.Text(strings.ReplaceAll(prompt, "\ufeff", ""))), promptLimit))
}

func (c *Conversation) task() string {
	if !c.prompted() {
		return asPlainText(cleanPrompt(c.event.Prompt))
	}
	return asPlainText(strings.TrimSpace(strings.Join(c.Prompts, "\n\n")))
}

// taskName keeps this conversation's starting values for state checks apart from any other's.
func (c *Conversation) taskName() string {
	if !c.prompted() {
		return ""
	}
	return "conversation " + c.key
}

// openTask is what is still being asked: the latest prompt, and those before it since work was last reported done.
// Without this, one "make the tests pass" would hold the agent to every failure for the rest of the conversation.
func (c *Conversation) openTask() string {
	if !c.prompted() {
		return c.task()
	}
	last := len(c.Prompts) - 1
	earlier := c.Prompts[max(0, min(last, len(c.Prompts)-c.OpenPrompts)):last]
	asked := append(slices.DeleteFunc(slices.Clone(earlier), isInquiry), c.Prompts[last])
	return asPlainText(strings.TrimSpace(strings.Join(asked, "\n\n")))
}

var inquiry = lazy.Regexp(`(?i)^(?:(?:why|what|where|which|who|when|how|is|are|does)\b(?:[^?.!\n]|[.!]\S)*\?|explain\b(?:[^?.!,\n]|[.!]\S)*\.?)$`)

// isInquiry reports whether a prompt is one sentence that asks to be told something.
func isInquiry(prompt string) bool {
	lower := strings.ToLower(prompt)
	suggests := slices.ContainsFunc([]string{"why not", "why don", "how about", "what about", "what if"}, func(start string) bool { return strings.HasPrefix(lower, start) })
	return !suggests && inquiry().MatchString(prompt)
}

// asPlainText restores a prompt, and keeps it from being read as front matter, which could declare commands to run.
func asPlainText(task string) string {
	task = mask.Default().Restore(task)
	if strings.HasPrefix(task, "---") {
		return `\` + task
	}
	return task
}
