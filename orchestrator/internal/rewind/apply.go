package rewind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
)

// These names are fixed, so that the next try finds what a killed one left.
const (
	// transit holds ignored files between their two places, either of which may have to be made or removed meanwhile.
	transit   = ".flow-undo"
	draftName = ".flow-undo-draft"
)

// ErrHalfDone means that a plan failed and so did the way back. [Apply] can be tried again.
var ErrHalfDone = errors.New("the files could not be put back either")

// Apply makes a plan's edits: all of them, or none. It also finishes a plan that was cut off.
func Apply(ctx context.Context, workspace *evidence.Workspace, plan Delta) error {
	s, err := openSite(workspace)
	if err != nil {
		return err
	}
	defer s.close()
	var ids []string
	for _, change := range plan.Changes {
		ids = append(ids, change.From.ID, change.To.ID)
	}
	if err := s.fetch(ctx, ids); err != nil {
		return err
	}
	for _, change := range plan.Changes {
		if change.To.ID != "" && !s.has(change.To.ID) {
			return fmt.Errorf("the store no longer has the content of %s", change.Path)
		}
	}
	if err = s.apply(plan); err != nil {
		if backErr := s.apply(plan.Reversed()); backErr != nil {
			return fmt.Errorf("%w, and %w: %w", err, ErrHalfDone, backErr)
		}
	}
	return err
}

// CheckUnfinished makes sure that nobody has edited the paths of a plan since it was cut off.
func CheckUnfinished(ctx context.Context, workspace *evidence.Workspace, plan Delta) error {
	s, err := openSite(workspace)
	if err != nil {
		return err
	}
	defer s.close()
	moved := map[string]bool{}
	for _, move := range plan.Moves {
		moved[move.Identity] = true
	}
	changes := lists.Filter(plan.Changes, func(change Change) bool {
		item, _ := s.look(string(change.Path))
		return !moved[item.Identity()]
	})
	now, err := s.read(ctx, lists.Map(changes, func(change Change) string { return string(change.Path) }))
	if err != nil {
		return err
	}
	for _, change := range changes {
		if entry := now[string(change.Path)]; entry != nothing && !entry.sameContent(change.From) && !entry.sameContent(change.To) {
			return inTheWay(string(change.Path))
		}
	}
	return nil
}

func (s *site) apply(plan Delta) error {
	if err := run(s.steps(plan)); err != nil || len(plan.Moves) == 0 {
		return err
	}
	_ = os.Remove(s.abs(transit))
	return nil
}

// steps may start from any point on the way to or from the plan's end.
func (s *site) steps(plan Delta) []func() error {
	deepestFirst := slices.Clone(plan.Changes)
	slices.Reverse(deepestFirst)
	return slices.Concat(stepsOf(plan.Changes, s.unlock), stepsOf(plan.Moves, s.lift), stepsOf(deepestFirst, s.remove),
		stepsOf(plan.Changes, s.write), stepsOf(plan.Moves, s.land), stepsOf(deepestFirst, s.setMode))
}

func stepsOf[T any](items []T, do func(T) error) []func() error {
	return lists.Map(items, func(item T) func() error { return func() error { return do(item) } })
}

func run(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) unlock(change Change) error {
	if item, _ := s.look(string(change.Path)); item.Mode.IsDir() && item.Mode&0o700 != 0o700 {
		// If this is refused, so is any write that needed it.
		_ = os.Chmod(s.abs(string(change.Path)), item.Mode|0o700)
	}
	return nil
}

func (s *site) lift(move Move) error {
	for _, name := range []string{string(move.From), string(move.To)} {
		if item, _ := s.look(name); item.Identity() == move.Identity {
			return cmp.Or(os.MkdirAll(s.abs(transit), 0o700), os.Rename(s.abs(name), s.abs(path.Join(transit, move.Identity))))
		}
	}
	return nil
}

func (s *site) land(move Move) error {
	if _, lifted := s.look(path.Join(transit, move.Identity)); !lifted {
		return nil
	} else if _, taken := s.look(string(move.To)); taken {
		return inTheWay(string(move.To))
	}
	return os.Rename(s.abs(path.Join(transit, move.Identity)), s.abs(string(move.To)))
}

// remove takes away what write cannot replace.
func (s *site) remove(change Change) error {
	if draft, exists := s.look(path.Join(path.Dir(string(change.Path)), draftName)); exists {
		_ = os.Remove(s.abs(string(draft.Path)))
	}
	if item, exists := s.look(string(change.Path)); exists && (change.To == nothing || item.Mode.IsDir() != change.To.isDir()) {
		return os.Remove(s.abs(string(change.Path)))
	}
	return nil
}

func (s *site) write(change Change) error {
	name, to := string(change.Path), change.To
	if _, exists := s.look(name); to.isDir() && !exists {
		return os.Mkdir(s.abs(name), 0o700)
	} else if to.ID == "" || s.holds(name, to) {
		return nil
	}
	draft := s.abs(path.Join(path.Dir(name), draftName))
	defer os.Remove(draft)
	if err := s.writeDraft(draft, to); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	return os.Rename(draft, s.abs(name))
}

// holds reports whether a path has an entry already, so that the way back needs no write where the way there had none.
func (s *site) holds(name string, entry Entry) bool {
	item, exists := s.look(name)
	if !exists || item.Mode != entry.Mode {
		return false
	} else if !entry.isFile() {
		target, _ := os.Readlink(s.abs(name))
		return isBlob(strings.NewReader(target), int64(len(target)), entry.ID)
	}
	file, err := os.Open(s.abs(name))
	if err != nil {
		return false
	}
	defer file.Close()
	return isBlob(file, item.Size, entry.ID)
}

func (s *site) writeDraft(draft string, entry Entry) error {
	if entry.Mode.Type() == fs.ModeSymlink {
		target, err := os.ReadFile(s.copyOf(entry.ID))
		if err != nil {
			return err
		}
		return os.Symlink(string(target), draft)
	}
	source, err := os.Open(s.copyOf(entry.ID))
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return cmp.Or(err, file.Chmod(entry.Mode), file.Close())
}

func (s *site) setMode(change Change) error {
	if item, _ := s.look(string(change.Path)); change.To.isDir() && item.Mode != change.To.Mode {
		return os.Chmod(s.abs(string(change.Path)), change.To.Mode)
	}
	return nil
}
