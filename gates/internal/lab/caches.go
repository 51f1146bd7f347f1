package lab

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/statedir"
)

// tidying keeps one gate from emptying a stale cache that another has just emptied and begun to fill.
var tidying sync.Mutex

// useCaches adds the variables for a place's caches to an invocation. Until release is called, `flow gc` leaves them alone.
func (l *Lab) useCaches(ctx context.Context, at place, inv *results.Invocation) (release func(), err error) {
	caches, tree := statedir.CachesOf(l.workspace.Home), l.c.Tree
	if at.Tree != tree.ID {
		tree = snapshot.Open(ctx, l.workspace, at.Tree)
	}
	files, err := tree.Files()
	if err != nil {
		return nil, err
	}
	p := &eco.Place{
		Invocation: inv, Root: cmp.Or(at.Scratch, l.workspace.Root), WorkTree: l.workspace.Root, Paths: tree.Paths(),
		WorkTreeCaches: caches.For(l.workspace.Root, l.Sandbox != nil),
	}
	p.Caches = cmp.Or(at.Caches, p.WorkTreeCaches)
	for _, file := range files {
		if file.Mode == "160000" {
			p.Submodules = append(p.Submodules, file.Path)
		}
	}
	lock := flock.New(caches.Lock)
	if _, err := lock.TryRLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	release = func() {
		for _, tidy := range p.Afterwards {
			tidy()
		}
		_ = lock.Close()
	}
	tidying.Lock()
	defer tidying.Unlock()
	for _, e := range all.Ecosystems() {
		if e.Footprint.CacheEnv == nil {
			continue
		}
		env, err := e.Footprint.CacheEnv(p)
		if err != nil {
			release()
			return nil, err
		}
		inv.Env = append(inv.Env, env...)
	}
	return release, nil
}
