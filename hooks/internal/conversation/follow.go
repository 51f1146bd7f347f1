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
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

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
	home, err := p.enterFromHome(ctx)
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
	var passed []string
	for _, c := range worked {
		own, stopErr := c.stop(ctx, said, deadline)
		if err = errors.Join(err, stopErr); c != here || said.isShared {
			own = inWorkTree(own, c.workspace.Root)
		}
		if strings.HasPrefix(own.Notice, "flow: verified") {
			passed = append(passed, plain.Line(filepath.Base(c.workspace.Root), 60))
		}
		if answer = worse(answer, own); answer.Block != "" {
			break
		}
	}
	if strings.HasPrefix(answer.Notice, "flow: verified") {
		// The line is the first one's.
		passed = passed[1:]
	}
	if answer.Notice != "" && len(passed) > 0 {
		answer.Notice += "; the work in " + plain.List(passed, 3) + " passed"
	}
	for _, c := range p.all() {
		if answer.Block == "" && !slices.Contains(worked, c) {
			c.rest(ctx, said)
		}
	}
	if slices.ContainsFunc(p.all(), func(c *conversation) bool { return c.Waiting }) {
		// The agent may yet discard what a helper has done in a work tree of its own.
		here.Followed = home.Followed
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
