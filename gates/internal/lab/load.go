package lab

import (
	"context"
	"errors"
	"math"
	"os"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
)

// A load says what a copy is to hold.
type load struct {
	tree *snapshot.Tree
	// ignored are the work tree's ignored paths, of which the omitted stay out.
	ignored, omitted []string
	// outside are the paths beyond the work tree that the project depends on.
	outside []string
	// env is the commands' environment, and commands their text with the scripts that they call.
	env      []string
	commands string
}

// loaded is a copy that is ready for commands.
type loaded struct {
	*scratchCopy
	load
	moves moves
	// shared are the ignored paths that the copy does not have its own of. cloned are the folders that it has.
	shared []string
	cloned []clone
	// added are the variables to set. Their PYTHONPATH goes before the commands'.
	added []string

	plain, dependencies allowance
}

// fill loads the copy. Call clear afterwards, also after an error.
func (c *scratchCopy) fill(ctx context.Context, wanted load) (*loaded, error) {
	root := c.workspace.Root
	l := &loaded{scratchCopy: c, load: wanted,
		moves: moves{root: c.Dir, c.workspace.Home: c.workspace.Home, c.slot: c.slot},
		plain: allowance{bytes: 256 << 20, files: 20_000}, dependencies: allowance{bytes: 4 << 30, files: 300_000}}
	if disk.ClonesShareBlocks {
		l.dependencies.bytes = math.MaxInt64
	}
	if c.means == unconfined && l.moves.text(l.commands) != l.commands {
		return nil, errors.New("its command names the work tree by its full path, and this system cannot keep it out; use a relative path")
	}
	if err := c.checkout(ctx, l.tree.ID); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{l.bringOutside, l.bringIgnored, l.repoint, l.addVariables} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	c.shelf.note(l.cloned)
	return l, nil
}

func (l *loaded) addVariables(context.Context) (err error) {
	if l.means != overlay {
		if l.temp, err = os.MkdirTemp("", "flow-"); err != nil {
			return err
		}
	}
	copied := eco.Copy{Root: l.workspace.Root, Dir: l.Dir, Paths: l.tree.Paths(), Temp: l.temp,
		Unconfined: l.means == unconfined, Cloned: lists.Map(l.cloned, func(c clone) string { return c.to }), Commands: l.commands}
	for _, e := range all.Ecosystems() {
		if e.Footprint.CopyEnv != nil {
			env, err := e.Footprint.CopyEnv(copied)
			if err != nil {
				return err
			}
			l.added = append(l.added, env...)
		}
	}
	return nil
}
