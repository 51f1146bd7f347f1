package setup

import (
	"context"
	"crypto/rand"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/sweep"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
)

const keptOutputs = memo.Table[outputs]("gate-outputs/1")

// outputs is what the gates of one work tree have written. While a file is as they left it, it stands for what it was before
// they ran, so that their own writes end no pass. Any later change gives it a value that no pass has seen.
type outputs struct {
	// Salt is in every fingerprint, so that none outlives this record.
	Salt string            `json:"salt"`
	Left map[string]output `json:"left,omitempty"`
	// During lists for each gate what changed while it last ran.
	During map[string][]string `json:"during,omitempty"`
	// Tree is the one on which they last wrote in the work tree, at the time At.
	Tree evidence.TreeID `json:"tree,omitempty"`
	At   time.Time       `json:"at,omitzero"`
}

type output struct {
	Digest    string `json:"digest,omitempty"`
	StandsFor string `json:"stands_for,omitempty"`
}

// mostGone bounds the outputs that are remembered and no longer exist. Past it, the record starts again.
const mostGone = 1000

func loadOutputs(ctx context.Context, workspace *evidence.Workspace) (outputs, error) {
	kept, found, err := keptOutputs.Get(ctx, workspace.Store, workspace.Root)
	if found || err != nil {
		return kept, err
	}
	kept.Salt = rand.Text()
	return kept, keptOutputs.Put(ctx, workspace.Store, workspace.Root, kept)
}

// valueOf is a source's hash in a fingerprint, or "" for one that is not there and never was.
func (o outputs) valueOf(name, digest string) string {
	switch left, written := o.Left[name]; {
	case !written:
		return digest
	case left.Digest == digest:
		return left.StandsFor
	default:
		return hash(left.Digest, left.StandsFor, digest)
	}
}

// WrittenSince reports whether gates have run on other files since a time, and left what they made of those.
func (s *Survey) WrittenSince(since time.Time) bool {
	return s.outputs.Tree != s.tree.ID && s.outputs.At.After(since)
}

// WrittenFor is the tree on which gates last wrote ignored files, or "" if they never have.
func (s *Survey) WrittenFor() evidence.TreeID { return s.outputs.Tree }

// Settle looks again after some gates have run in the work tree. Nothing shows who changed a file meanwhile. It is taken to
// be the gates if it is plainly output, or if it also changed when one of them last ran. Any other change ends every pass.
func (s *Survey) Settle(ctx context.Context, ran []config.Gate) error {
	changed, err := s.lookAgain(ctx)
	if err != nil {
		return err
	}
	next := outputs{Salt: s.outputs.Salt, Left: map[string]output{}, During: map[string][]string{}, Tree: s.outputs.Tree, At: s.outputs.At}
	maps.Copy(next.Left, s.outputs.Left)
	maps.Copy(next.During, s.outputs.During)
	expected, during := map[string]bool{}, map[string]bool{}
	for _, gate := range ran {
		for _, name := range s.outputs.During[gateKey(gate)] {
			expected[name] = true
		}
	}
	if len(changed)+len(expected) == 0 {
		return nil
	}
	for from, digest := range changed {
		name, before := s.nameOf(from), s.sums[from].Digest
		kind := name
		if before == "" {
			// A new file may have another name each time.
			kind = path.Join(path.Dir(name), "*"+path.Ext(name))
		}
		during[name], during[kind] = true, true
		left := output{digest, s.outputs.valueOf(name, before)}
		if !expected[name] && !expected[kind] && !s.isOutput(name, ran) {
			left.StandsFor = rand.Text()
		}
		if next.Left[name] = left; within(s.workspace.Root, from.path) {
			next.Tree, next.At = s.tree.ID, time.Now()
		}
	}
	for _, gate := range ran {
		next.During[gateKey(gate)] = slices.Sorted(maps.Keys(during))
	}
	if len(next.Left) > len(s.layout.Extra)+len(changed)+mostGone {
		next = outputs{Salt: rand.Text(), During: next.During}
	}
	return keptOutputs.Put(ctx, s.workspace.Store, s.workspace.Root, next)
}

// lookAgain gives the new digest of each source that has changed or appeared.
func (s *Survey) lookAgain(ctx context.Context) (map[source]string, error) {
	id, err := s.workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	tree := s.tree
	if id != tree.ID {
		tree = snapshot.Open(ctx, s.workspace, id)
	}
	now, err := layoutOf(ctx, s.workspace, tree)
	if err != nil {
		return nil, err
	}
	sources := slices.Collect(maps.Keys(s.sums))
	for _, name := range slices.Concat(now.Extra, slices.DeleteFunc(now.Caches, s.isUnmentioned)) {
		from := source{path: filepath.Join(s.workspace.Root, name)}
		if _, known := s.sums[from]; !known {
			sources = append(sources, from)
		}
	}
	changed := map[source]string{}
	sweeper := &sweep.Sweeper{Skips: s.skips, Notes: func(string, sweep.Entry) bool { return false }, Most: mostFiles}
	for _, from := range sources {
		if before := s.sums[from]; before.Doubt == "" {
			if after := sweeper.Sum(ctx, from.path, from.reach); after.Digest != before.Digest {
				changed[from] = after.Digest
			}
		}
	}
	return changed, context.Cause(ctx)
}

func (s *Survey) isUnmentioned(cache string) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(s.words)), func(w *words) bool { return w.mention(cache) })
}

// isOutput reports whether a path of the work tree is where builds, logs, caches or one of these gates' reports go.
func (s *Survey) isOutput(name string, ran []config.Gate) bool {
	if !filepath.IsLocal(name) {
		return false
	}
	return config.Match(all.Footprint().Outputs.List(), path.Base(name)) || work.IsLeftOut(s.workspace.Root, name+"/") ||
		slices.ContainsFunc(ran, func(gate config.Gate) bool {
			holdsReport := gate.Report != "" && strings.HasPrefix(path.Join(gate.Dir, gate.Report), name+"/")
			return holdsReport || work.IsGateOutput(gate, evidence.Change{Path: name, Added: true}) || s.words[gateKey(gate)].onlyWrite(name)
		})
}
