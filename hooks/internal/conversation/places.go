package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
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

// follow adds the other work trees that the turn's work may be in.
func (p *Places) follow(ctx context.Context, home home, message string, claimsWork bool) error {
	here := p.named[0]
	if home.root != "" {
		if left := p.add(ctx, home.root); left != nil {
			left.left = true
		}
	}
	roots := slices.Clone(home.Followed)
	if home.HasBase() && !home.Outset.At.IsZero() && (claimsWork || countLinked(here.workspace)+1 > max(1, len(home.Outset.Heads))) {
		if all := listWorkTrees(ctx, here.workspace); len(all) > 0 {
			nested := lists.Map(all, func(tree workTree) string { return tree.root })
			changedHere := slices.ContainsFunc(p.named, func(c *conversation) bool { return c.differs(ctx, c.Base, nested) })
			roots = append(roots, home.Outset.workedIn(all, message+"\n"+home.OpenTask(), changedHere)...)
		}
	}
	here.Followed = nil
	for _, root := range roots {
		if p.find(root) != nil || p.isAnothers(ctx, root, home.Outset.At) {
			continue
		} else if c := p.add(ctx, root); c != nil {
			here.Followed = append(here.Followed, root)
			if err := c.enter(ctx, home.stored); err != nil {
				return err
			}
		}
	}
	return nil
}

// isAnothers reports whether another conversation has been at work in a work tree since some time.
func (p *Places) isAnothers(ctx context.Context, root string, since time.Time) bool {
	store := p.named[0].workspace.Store
	key, _, _ := holders.Get(ctx, store, root)
	if key == "" || key == keyOf(root, p.call.Event) {
		return false
	}
	other, _ := load(ctx, store, key)
	return other.Active.After(since) || other.Working && other.quietSince().After(since)
}

// stop has the work judged wherever it is. The first block ends the stop.
func (p *Places) stop(ctx context.Context, deadline time.Time) (answer host.Answer, err error) {
	here := p.named[0]
	home, err := p.home(ctx)
	if err == nil && home.root != "" {
		err = here.enter(ctx, home.stored)
	}
	if err = cmp.Or(err, p.each(ctx, (*conversation).lookAsAgent)); err != nil {
		return answer, err
	}
	if here.isSameStop() {
		here.Last.Routes = append(here.Last.Routes, here.Event.Route.Name)
		return host.Answer{Block: here.Last.Answer.Block}, here.save(ctx)
	}
	said := here.takeMessage(ctx)
	if err := p.follow(ctx, home, said.text, said.claimsWork()); err != nil {
		return answer, err
	}
	worked, err := p.worked(ctx)
	if err != nil {
		return answer, err
	}
	if said.isShared = len(worked) > 1; said.isShared {
		said.falseEverywhere = falseInAll(ctx, worked, said.text)
	}
	for _, c := range worked {
		own, stopErr := c.stop(ctx, said, deadline)
		if err = errors.Join(err, stopErr); c != here || said.isShared {
			own = inWorkTree(own, c.workspace.Root)
		}
		if answer = worse(answer, own); answer.Block != "" {
			break
		}
	}
	for _, c := range p.all() {
		if answer.Block == "" && !slices.Contains(worked, c) {
			c.rest(ctx, said)
		}
	}
	here.Last.Tree, here.Last.Answer, here.Last.Ended, here.Last.Routes = here.tree, answer, time.Now(), []string{here.Event.Route.Name}
	// A block that cannot be counted could be repeated for ever, so an error here lets the agent go.
	for _, c := range p.all() {
		if c.isHolder {
			err = errors.Join(err, c.saveAsHolder(ctx))
		} else {
			err = errors.Join(err, c.save(ctx))
		}
	}
	return answer, err
}

// worked lists the places that have changed or, if none has, the payload's first.
func (p *Places) worked(ctx context.Context) ([]*conversation, error) {
	if len(p.all()) == 1 {
		return p.named, nil
	}
	for _, c := range p.all() {
		if err := cmp.Or(c.lookAsAgent(ctx), c.findBase(ctx)); err != nil {
			return nil, err
		}
	}
	roots := lists.Map(p.all(), func(c *conversation) string { return c.workspace.Root })
	changed := lists.Filter(p.all(), func(c *conversation) bool { return c.differs(ctx, c.base, roots) })
	if len(changed) == 0 {
		changed = p.named[:1]
	} else if len(changed) == 1 {
		// The agent has done nothing where it went, so this is its work.
		changed[0].left = false
	}
	return changed, takePause(ctx, p.all()...)
}

// falseInAll lists the claims about files that hold in none of some work trees.
func falseInAll(ctx context.Context, places []*conversation, text string) []evidence.Finding {
	claimOf := func(found evidence.Finding) string {
		claim, _, _ := strings.Cut(found.Message, `", but `)
		return claim
	}
	common := places[0].falseClaims(ctx, text)
	for _, c := range places[1:] {
		own := lists.Map(c.falseClaims(ctx, text), claimOf)
		common = lists.Filter(common, func(found evidence.Finding) bool { return slices.Contains(own, claimOf(found)) })
	}
	return common
}

// inWorkTree says where an answer is about.
func inWorkTree(answer host.Answer, root string) host.Answer {
	if verdict, rest, ok := strings.Cut(answer.Block, "\n"); ok {
		answer.Block = fmt.Sprintf("%s This is about the work in %s.\n%s", verdict, plain.Line(root, 300), rest)
	}
	if answer.Notice != "" {
		answer.Notice += " (in " + plain.Line(filepath.Base(root), 60) + ")"
	}
	return answer
}

// worse picks the answer that speaks for two work trees.
func worse(a, b host.Answer) host.Answer {
	rank := func(answer host.Answer) int {
		if answer.Block != "" {
			return 3
		}
		return slices.IndexFunc([]string{"flow: verified", "flow: unverified", "flow: not verified"}, func(start string) bool { return strings.HasPrefix(answer.Notice, start) })
	}
	if rank(b) > rank(a) || a == (host.Answer{}) {
		return b
	}
	return a
}
