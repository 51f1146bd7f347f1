package rewind

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// ErrInTheWay means that taking an edit back would lose a later one.
var ErrInTheWay = errors.New("a later edit is in the way")

func inTheWay(name string) error { return fmt.Errorf("%w, in %s", ErrInTheWay, name) }

// A planner works on a picture of the work tree.
type planner struct {
	*site
	Delta
	// now is what is on disk, and want what is to be.
	now, want map[string]Entry
}

// moving stands in the picture for an ignored file or folder.
func moving(identity string) Entry { return Entry{fs.ModeIrregular, identity} }

// Plan returns the edits that take back some deltas, the last one first, and keep what has been done since.
// It changes no file, and stores all that the edits would remove.
func Plan(ctx context.Context, workspace *evidence.Workspace, deltas ...Delta) (Delta, error) {
	s, err := openSite(workspace)
	if err != nil {
		return Delta{}, err
	}
	defer s.close()
	p := &planner{site: s}
	if err := p.survey(ctx, deltas); err != nil {
		return Delta{}, err
	}
	for _, delta := range slices.Backward(deltas) {
		p.Left = append(p.Left, delta.Left...)
		if err := p.takeBack(ctx, delta); err != nil {
			return Delta{}, err
		}
	}
	if err := p.settleFolders(); err != nil {
		return Delta{}, err
	}
	return p.edits(), nil
}

// survey reads each path that the deltas name, and its folders.
func (p *planner) survey(ctx context.Context, deltas []Delta) (err error) {
	paths, ignored := map[string]bool{}, map[string]Entry{}
	for _, delta := range deltas {
		for _, change := range delta.Changes {
			paths[string(change.Path)] = true
			if err := p.checkSubmodule(ctx, change, delta); err != nil {
				return err
			}
		}
		for _, repository := range delta.Repositories {
			for _, name := range p.within(path.Join(string(repository.Dir), ".git")) {
				paths[name] = true
			}
		}
	}
	// Whatever else is found where a move began or ended is not read, since it may be an ignored file.
	for _, delta := range deltas {
		for _, move := range delta.Moves {
			for _, name := range []string{string(move.From), string(move.To)} {
				if item, exists := p.look(name); exists && item.Identity() == move.Identity {
					ignored[name] = moving(move.Identity)
				} else if _, noted := ignored[name]; !noted && !paths[name] {
					ignored[name] = unread(item, exists)
				}
			}
		}
	}
	maps.DeleteFunc(paths, func(name string, _ bool) bool { return ignored[name] != nothing })
	if p.now, err = p.read(ctx, slices.Collect(maps.Keys(paths))); err != nil {
		return err
	}
	maps.Copy(p.now, ignored)
	for _, name := range slices.Collect(maps.Keys(p.now)) {
		for dir := range ancestors(name) {
			if _, known := p.now[dir]; !known {
				p.now[dir] = unread(p.look(dir))
			}
		}
	}
	p.want = maps.Clone(p.now)
	return nil
}

func unread(item inventory.Item, exists bool) Entry {
	if exists && !item.Mode.IsDir() {
		return Entry{Mode: fs.ModeIrregular}
	}
	return Entry{Mode: item.Mode}
}

// checkSubmodule refuses to break a submodule whose new place git has noted in a folder that undo does not write.
func (p *planner) checkSubmodule(ctx context.Context, made Change, delta Delta) error {
	dir := path.Dir(string(made.Path))
	if path.Base(string(made.Path)) != ".git" || made.From != nothing || !made.To.isFile() {
		return nil
	}
	gitDir, _ := git.Command{Dir: p.abs(dir)}.Output(ctx, "rev-parse", "--absolute-git-dir")
	for _, gone := range delta.Changes {
		if path.Base(string(gone.Path)) != ".git" || gone.To != nothing {
			continue
		} else if err := p.fetch(ctx, []string{gone.From.ID}); err != nil {
			return err
		}
		link, _ := os.ReadFile(p.copyOf(gone.From.ID))
		old, target := path.Dir(string(gone.Path)), strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
		if disk.SameFile(disk.Abs(p.abs(old), target), strings.TrimSpace(string(gitDir))) {
			return fmt.Errorf("a submodule was moved (run `git mv %s %s` first)", plain.Quote(dir), plain.Quote(old))
		}
	}
	return nil
}

// within lists a path, if it exists, and all below it.
func (p *planner) within(name string) (paths []string) {
	item, exists := p.look(name)
	if !exists {
		return nil
	} else if item.Mode.IsDir() {
		for _, inner := range p.namesIn(name) {
			paths = append(paths, p.within(path.Join(name, inner))...)
		}
	}
	return append(paths, name)
}

func (p *planner) takeBack(ctx context.Context, delta Delta) (err error) {
	var lifted []Move
	for _, move := range delta.Moves {
		if p.want[string(move.To)] == moving(move.Identity) {
			p.want[string(move.To)], lifted = nothing, append(lifted, move)
		} else if p.want[string(move.From)] != moving(move.Identity) {
			p.leave(IgnoredMoved, fmt.Sprintf("%s (was %s)", move.To, move.From))
		}
	}
	for _, repository := range delta.Repositories {
		gitDir := path.Join(string(repository.Dir), ".git")
		paths := p.within(gitDir)
		if p.want[gitDir] != nothing && p.refs(ctx, string(repository.Dir)) != repository.Refs {
			return inTheWay("the commits of " + string(repository.Dir))
		}
		for _, name := range paths {
			p.want[name] = nothing
		}
	}
	for _, change := range delta.Changes {
		if p.want[string(change.Path)], err = p.merge(ctx, p.want[string(change.Path)], change); err != nil {
			return err
		}
	}
	for _, move := range lifted {
		place := string(move.From)
		if !p.hasRoom(place) {
			place = string(move.To)
			p.leave(IgnoredMoved, fmt.Sprintf("%s (was %s)", move.To, move.From))
		}
		if p.want[place] != nothing {
			return inTheWay(string(move.From))
		}
		p.want[place] = moving(move.Identity)
	}
	return nil
}

func (p *planner) hasRoom(name string) bool {
	for dir := range ancestors(name) {
		if p.want[dir] != nothing && !p.want[dir].isDir() {
			return false
		}
	}
	return p.want[name] == nothing && p.emptied(name)
}

// emptied reports whether nothing stays of what is now below a path.
func (p *planner) emptied(name string) bool {
	return !p.now[name].isDir() || lists.All(p.namesIn(name), func(inner string) bool {
		want, known := p.want[path.Join(name, inner)]
		return known && want == nothing && p.emptied(path.Join(name, inner))
	})
}

// merge returns what a path is to have once a change is taken back.
func (p *planner) merge(ctx context.Context, now Entry, change Change) (Entry, error) {
	from, to := change.From, change.To
	if now.Mode.Type() == from.Mode.Type() && now.Mode.Type() == to.Mode.Type() && now != nothing && from != nothing && to != nothing {
		// Of the mode, the bits go back that have not been changed since.
		merged := Entry{now.Mode ^ (from.Mode^to.Mode)&^(to.Mode^now.Mode), now.ID}
		switch {
		case now.ID == to.ID:
			merged.ID = from.ID
		case now.ID == from.ID, from.ID == to.ID:
		case now.isFile():
			var err error
			merged.ID, err = p.mergeLines(ctx, now.ID, change)
			return merged, err
		default:
			return now, inTheWay(string(change.Path))
		}
		return merged, nil
	}
	switch onlyFolders := from.ID == "" && to.ID == ""; {
	case now.sameContent(to):
		return from, nil
	case now.sameContent(from), from.sameContent(to), onlyFolders:
		return now, nil
	}
	return now, inTheWay(string(change.Path))
}

func (p *planner) mergeLines(ctx context.Context, id string, change Change) (string, error) {
	ids := []string{id, change.To.ID, change.From.ID}
	if err := p.fetch(ctx, ids); err != nil {
		return "", err
	}
	texts, files := make([][]byte, len(ids)), make([]string, len(ids))
	for i, id := range ids {
		var err error
		if texts[i], err = os.ReadFile(p.copyOf(id)); err != nil {
			return "", err
		}
	}
	// An editor or a checkout may have changed the end of every line since.
	toCRLF, toLF := allCRLF(texts[0]) && !bytes.Contains(texts[1], crlf), allCRLF(texts[1]) && !bytes.Contains(texts[0], crlf)
	for i, text := range texts {
		if toLF || toCRLF {
			text = bytes.ReplaceAll(text, crlf, lf)
		}
		if toCRLF {
			text = bytes.ReplaceAll(text, lf, crlf)
		}
		var err error
		if files[i], err = p.draft(text); err != nil {
			return "", err
		}
	}
	merged, err := git.Command{Dir: p.temp}.Output(ctx, append([]string{"merge-file", "--stdout", "--quiet"}, files...)...)
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), inTheWay(string(change.Path)))
	}
	return p.keepBytes(ctx, merged)
}

// settleFolders gives each path its folders, and keeps a folder that would not be empty.
func (p *planner) settleFolders() error {
	paths := slices.Sorted(maps.Keys(p.want))
	for _, name := range paths {
		if p.want[name] == nothing {
			continue
		}
		for dir := range ancestors(name) {
			if p.want[dir] == nothing && p.now[dir].isDir() {
				p.want[dir] = p.now[dir]
			} else if p.want[dir] == nothing {
				p.want[dir] = plainFolder
			} else if !p.want[dir].isDir() {
				return inTheWay(name)
			}
		}
	}
	for _, name := range slices.Backward(paths) {
		if p.want[name].isDir() || p.emptied(name) {
			continue
		} else if p.want[name] != nothing {
			return inTheWay(name + "/")
		}
		p.want[name] = p.now[name]
	}
	return nil
}

// edits lead from now to want.
func (p *planner) edits() Delta {
	places := map[Entry]string{}
	for name, entry := range p.now {
		if entry.Mode == fs.ModeIrregular && entry.ID != "" && p.want[name] != entry {
			places[entry] = name
		}
	}
	needed := map[string]bool{}
	for _, change := range differences(p.now, p.want) {
		if change.To.Mode == fs.ModeIrregular {
			p.Moves = append(p.Moves, Move{inventory.Path(places[change.To]), change.Path, change.To.ID})
			change.To = nothing
		}
		if change.From.Mode == fs.ModeIrregular {
			change.From = nothing
		}
		if change.From != change.To {
			p.Changes = append(p.Changes, change)
		}
		needed[path.Dir(string(change.Path))] = true
	}
	// A read-only folder is opened while its files are written, and must be on record to be closed after a kill.
	for name := range needed {
		if folder := p.now[name]; folder.isDir() && folder == p.want[name] && folder.Mode&0o700 != 0o700 {
			p.Changes = append(p.Changes, Change{inventory.Path(name), folder, folder})
		}
	}
	slices.SortFunc(p.Changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return p.Delta
}
