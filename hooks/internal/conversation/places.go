package conversation

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
)

// Places is a conversation in all the work trees that an event is about.
type Places struct {
	call Call
	// named are the payload's own. others are those that the conversation leads to.
	named, others []*conversation
}

// Open locks and loads the conversation in each of the payload's work trees.
func Open(ctx context.Context, workspaces []*evidence.Workspace, call Call) (*Places, error) {
	p := &Places{call: call}
	for _, workspace := range workspaces {
		c, err := open(ctx, workspace, call)
		if err != nil {
			p.Close()
			return nil, err
		}
		p.named = append(p.named, c)
	}
	return p, nil
}

// Close releases the locks.
func (p *Places) Close() {
	for _, c := range p.all() {
		c.close()
	}
	for _, c := range p.others {
		_ = c.workspace.Close()
	}
}

func (p *Places) all() []*conversation { return slices.Concat(p.named, p.others) }

// Answer handles any event but one before a tool call. A stop's judgement must be over by the deadline.
func (p *Places) Answer(ctx context.Context, deadline time.Time) (answer host.Answer, err error) {
	switch here := p.named[0]; p.call.Event.Kind {
	case host.Stop:
		return p.stop(ctx, deadline)
	case host.Reply:
		return answer, here.reply(ctx)
	case host.Prompt:
		err = p.prompt(ctx)
	case host.PostTool:
		err = p.each(ctx, (*conversation).toolUsed)
	case host.Interrupt:
		return answer, p.each(ctx, (*conversation).interrupted)
	case host.SubtaskStart:
		return answer, p.each(ctx, (*conversation).helperStarted)
	case host.SubtaskStop:
		return p.helperEnded(ctx)
	}
	for _, c := range p.named {
		news, newsErr := c.news(ctx)
		answer.Notice, answer.Context = cmp.Or(answer.Notice, news.Notice), strings.TrimSpace(answer.Context+"\n\n"+news.Context)
		err = errors.Join(err, newsErr)
	}
	return answer, err
}

func (p *Places) each(ctx context.Context, do func(*conversation, context.Context) error) (err error) {
	for _, c := range p.named {
		err = errors.Join(err, do(c, ctx))
	}
	return err
}

// Protected maps each work tree to the globs of the files that the agent may not change there.
func (p *Places) Protected(ctx context.Context) map[string][]string {
	globs := map[string][]string{}
	for _, c := range p.named {
		policy, _ := c.policyNow(ctx)
		globs[c.workspace.Root] = policy.Protect
	}
	return globs
}

func (p *Places) prompt(ctx context.Context) error {
	here := p.named[0]
	home, err := p.home(ctx)
	if err != nil {
		return err
	}
	if home.root != "" && !home.IsOver() {
		// The turn goes on here, or was interrupted here.
		if err := here.enter(ctx, home.stored); err != nil {
			return err
		}
	}
	return errors.Join(p.each(ctx, func(c *conversation, ctx context.Context) error {
		holder, err := c.holder(ctx)
		if err != nil {
			return err
		} else if author := c.authorOf(holder); author != host.Person {
			return c.notified(ctx, author)
		}
		if c == here && home.root != "" {
			c.next(ctx, machine.Returned(home.Words))
			if left := p.add(ctx, home.root); left != nil {
				err = left.interrupted(ctx)
			}
		}
		return errors.Join(err, c.prompted(ctx, holder))
	}), takePause(ctx, p.named...))
}

// A home is the conversation in the work tree of its latest prompt, which may be gone by now.
type home struct {
	stored
	// root is empty if that is one of the payload's work trees.
	root string
}

func (p *Places) home(ctx context.Context) (h home, err error) {
	here := p.named[0]
	root, _, err := homes.Get(ctx, here.workspace.Store, keyOf("", p.call.Event))
	if err != nil || root == "" || p.find(root) != nil || p.call.Event.Nameless() {
		return home{stored: here.stored}, err
	}
	h.root = root
	h.stored, err = load(ctx, here.workspace.Store, keyOf(root, p.call.Event))
	return h, err
}

// enterFromHome brings the turn into the payload's first work tree, if its prompt came in another.
func (p *Places) enterFromHome(ctx context.Context) (home, error) {
	h, err := p.home(ctx)
	if err == nil && h.root != "" {
		err = p.named[0].enter(ctx, h.stored)
	}
	return h, err
}

func (p *Places) find(root string) *conversation {
	for _, c := range p.all() {
		if c.workspace.Root == root {
			return c
		}
	}
	return nil
}

// add opens the conversation in another work tree of the repository. It returns nil if that is no longer there.
func (p *Places) add(ctx context.Context, root string) *conversation {
	here := p.named[0].workspace
	workspace, err := evidence.OpenAt(ctx, root, filepath.Dir(here.Home))
	if err != nil {
		return nil
	}
	// A folder that is left of a work tree may lie inside another.
	if workspace.Root == root && workspace.Home == here.Home {
		if c, err := open(ctx, workspace, p.call); err == nil {
			p.others = append(p.others, c)
			return c
		}
	}
	_ = workspace.Close()
	return nil
}
