package related

import (
	"container/heap"
	"context"
	"math"
	"path"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// A node is a unit in the graph of names.
type node struct {
	unit
	file *file
	// heat is the strength of its best path to the change, from 1 for what changed. That path has some steps, the last from via.
	heat  float64
	steps int
	via   *node
	// vague means that a step of the path is no more than being in the same file or class.
	vague  bool
	edited bool
	done   bool
}

// A graph leads from a definition to those that use its name.
type graph struct {
	users   map[word][]*node
	definer map[word][]*node
	// importers are the files that import one directly.
	importers func(*file) map[*file]bool
	followed  map[word]int
	queue     queue
}

const (
	// mostOutlined bounds the files in the graph. Those further from the change are ordered by their imports alone.
	mostOutlined = 1000
	coldest      = 0.001
)

// spread gives the units of the reached files their heat.
func (x *index) spread(ctx context.Context, reached, changed []*file, edits []edit) error {
	g := &graph{users: map[word][]*node{}, definer: map[word][]*node{}, followed: map[word]int{}, importers: lazy.ByKey(x.importersOf)}
	for _, e := range edits {
		e.setUnits(e.now)
	}
	files := lists.Filter(reached, func(f *file) bool { return f.id != "" && f.units == nil })
	files = files[:min(len(files), mostOutlined)]
	found, err := outlines.of(ctx, x, files)
	if err != nil {
		return err
	}
	for i, f := range files {
		f.setUnits(found[i])
	}
	seeds := g.seed(changed, edits)
	for _, f := range reached {
		for _, n := range f.units {
			if !n.is(isTest) {
				g.definer[n.Name] = append(g.definer[n.Name], n)
			}
			if n.is(isDefault) {
				seeds = append(seeds, wordOf(path.Base(moduleOf(f.path))))
			}
			seeds = append(seeds, n.Name, n.Owner)
		}
	}
	for _, name := range seeds {
		g.users[name] = nil
	}
	for _, f := range reached {
		for _, n := range f.units {
			for _, name := range n.Uses {
				if users, wanted := g.users[name]; wanted && name != n.Name {
					g.users[name] = append(users, n)
				} else if wanted && n.Owner != 0 {
					g.users[name] = append(users, n) // it may call its namesake in another type
				}
			}
		}
	}
	for g.queue.Len() > 0 {
		if n := heap.Pop(&g.queue).(queued).node; !n.done {
			n.done = true
			g.leave(n)
		}
	}
	return nil
}

func (f *file) setUnits(units []unit) {
	nodes := make([]node, len(units))
	f.units = make([]*node, len(units))
	for i, u := range units {
		nodes[i] = node{unit: u, file: f}
		f.units[i] = &nodes[i]
	}
}

func (x *index) importersOf(f *file) map[*file]bool {
	found := map[*file]bool{}
	if f.family != nil {
		for _, key := range f.family.provides(x, f) {
			for _, user := range x.users[key] {
				found[user.file] = found[user.file] || !user.guessed
			}
		}
	}
	return found
}

// seed warms what changed, and lists the names that have no unit in the tree.
func (g *graph) seed(changed []*file, edits []edit) (names []word) {
	start := func(n *node, heat float64) {
		n.heat, names = heat, append(names, n.Name, n.Owner)
		heap.Push(&g.queue, queued{n, heat})
	}
	for _, e := range edits {
		for i, n := range e.units {
			if n.edited = e.changed[i]; n.edited {
				start(n, 1)
			}
		}
		for _, u := range e.gone {
			u.Within = 0
			start(&node{unit: u, file: e.file}, 1)
		}
		for _, name := range set(e.assigned) {
			start(&node{unit: unit{Name: name}, file: e.file}, 0.8)
		}
	}
	for _, f := range changed {
		if f.family == nil || f.Role == change.Fixture {
			for i, name := range namesOfData(f) {
				start(&node{unit: unit{Name: name}, file: &file{path: f.path}, vague: i > 0}, 1/float64(1+2*i))
			}
		}
	}
	return names
}

// leave passes a node's heat on.
func (g *graph) leave(n *node) {
	if n.is(isTest) {
		return
	}
	g.follow(n, n.Name, 1, false)
	if n.is(isDefault) {
		g.follow(n, wordOf(path.Base(moduleOf(n.file.path))), 0.8, false)
	}
	if n.is(isImplicit) {
		g.follow(n, n.Owner, 0.7, false)
	} else {
		// A method may be called through an interface, by code that is not here.
		g.follow(n, n.Owner, 0.1, true)
	}
	if n.Within > 0 && n.file.units[n.Within-1].is(isFunction) {
		g.warm(n.file.units[n.Within-1], n, 0.9, false)
	}
	isLoose := n.steps == 0 && (n.Name == 0 || len(g.users[n.Name]) == 0)
	if !isLoose && len(n.file.Tests) == 0 {
		return
	}
	for _, neighbour := range n.file.units {
		// What stands beside tests in their class or group sets them up.
		setsUp := neighbour.Within > 0 && (neighbour.Within == n.Within && len(g.users[n.Name]) <= 1 || n.file.units[neighbour.Within-1] == n)
		if setsUp && neighbour.is(isTest) {
			g.warm(neighbour, n, 0.4, n.steps > 0)
		} else if isLoose {
			g.warm(neighbour, n, 0.1, true)
		}
	}
}

// follow warms the users of a name, by how likely each is to mean this definition of it.
func (g *graph) follow(from *node, name word, weight float64, vague bool) {
	const decay, mostFollowed = 0.75, 12
	if g.followed[name]++; name == 0 || g.followed[name] > mostFollowed {
		return
	}
	users, definers := g.users[name], g.definer[name]
	weight *= decay / math.Sqrt(1+float64(len(users))/40)
	doubt := 1 / math.Sqrt(float64(max(len(definers), 1)))
	defines := map[*file]bool{}
	for _, n := range definers {
		defines[n.file] = true
	}
	for _, user := range users {
		here, there := from.file, user.file
		switch namesOwner := from.Owner != 0 && (user.Owner == from.Owner || has(user.Uses, from.Owner)); {
		case here.family == nil:
			g.warm(user, from, weight, vague)
		case here.family != there.family, from.is(isPrivate) && name == from.Name && here.folder() != there.folder():
		case here.Role == change.Test && there.Role != change.Test:
		case namesOwner, here == there && from.Owner == 0:
			g.warm(user, from, weight, vague)
		case here != there && defines[there]:
			g.warm(user, from, weight*doubt*0.3, true)
		case here == there, g.importers(here)[there]:
			g.warm(user, from, weight*doubt*0.9, vague)
		default:
			// Go has no way to a function but by importing its package.
			g.warm(user, from, weight*doubt*0.6, vague || here.family == golang && from.Owner == 0)
		}
	}
}

func (g *graph) warm(n, from *node, weight float64, vague bool) {
	if heat := from.heat * weight; heat > n.heat && heat > coldest && !n.done {
		n.heat, n.steps, n.via, n.vague = heat, from.steps+1, from, from.vague || vague
		heap.Push(&g.queue, queued{n, heat})
	}
}

type queued struct {
	node *node
	heat float64
}

// A queue gives the hottest first.
type queue []queued

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].heat > q[j].heat }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(item any)     { *q = append(*q, item.(queued)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
