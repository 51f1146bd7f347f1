package conversation

import (
	"context"
	"slices"
	"sync"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// inventories are apart from the state, since a stop reads one only if files have changed.
const inventories = memo.Table[[]inventory.Item]("hook-conversation/ignored")

// mostIgnoredListed is small, since every prompt waits for the listing.
const mostIgnoredListed = 5000

// noteIgnored records what is ignored as a turn begins.
func (c *conversation) noteIgnored(ctx context.Context) error {
	items, err := plumbing.Of(c.workspace).Inventory(ctx, string(c.tree), mostIgnoredListed)
	if err != nil {
		return err
	} else if err := plumbing.Of(c.workspace).NoteIgnored(string(c.tree), items); err != nil {
		return err
	}
	return inventories.Put(ctx, c.workspace.Store, c.Owner, items)
}

// withholdIgnored keeps those files out of the turn's trees.
func (c *conversation) withholdIgnored(ctx context.Context) {
	if store := c.workspace.Store; c.HasBase() && !c.withholds {
		c.withholds = true
		c.workspace = plumbing.Of(c.workspace).SinceStart(c.Base, sync.OnceValues(func() ([]inventory.Item, error) {
			items, _, err := inventories.Get(context.WithoutCancel(ctx), store, c.Owner)
			return items, err
		}))
	}
}

// lookAsAgent is look for a tree that the agent may have changed.
func (c *conversation) lookAsAgent(ctx context.Context) error {
	c.withholdIgnored(ctx)
	return c.look(ctx)
}

// tellExposed tells the person, once, of the files that only flow still leaves out.
func (c *conversation) tellExposed(answer host.Answer, withheld []string) host.Answer {
	if answer.Block != "" {
		return answer
	}
	untold := lists.Filter(withheld, func(name string) bool {
		_, told := slices.BinarySearch(c.Exposed, name)
		return !told
	})
	if c.Exposed = withheld; len(untold) == 0 {
		return answer
	}
	text := "git no longer ignores " + plain.Line(plain.List(untold, 3), 150) + ": ignore that again, or `git add` it to have it checked"
	if answer.Notice == "" {
		return notice("%s", text)
	}
	answer.Notice += "; " + text
	return answer
}
