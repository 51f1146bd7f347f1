package work

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// guessesStart reports whether nobody has noted which files were ignored when the work began, as a run and the hook do.
func (w *Work) guessesStart() bool {
	return w.Input.Snapshot == "" && w.Input.Door != config.DoorRun && w.Input.Door != config.DoorHook
}

// looksLikeWork tells, among files that only a changed .gitignore shows, new code and checks from the user's own files.
func (w *Work) looksLikeWork(ctx context.Context) func(file string) bool {
	began := sync.OnceValue(func() time.Time { return w.baseTime(ctx, time.Time{}) })
	return func(file string) bool {
		item, _ := inventory.Look(w.Workspace.Root, file)
		isOfProject := all.Changes().IsCode(file) || all.Changes().RoleOf(file) != change.Source
		// File times lag the clock by a tick.
		return isOfProject && item.Made() >= began().Add(-10*time.Millisecond).UnixNano()
	}
}

func (w *Work) withheldNotes() []string {
	withheld := plumbing.Of(w.Workspace).Withheld()
	if len(withheld) == 0 || !w.OnDisk {
		return nil
	}
	note := "ignored at the start and no longer, so left out of the change: %s"
	if w.guessesStart() {
		note = "ignored by the base and no longer, so left out of the change: %s; `git add` what belongs to it"
	}
	return []string{fmt.Sprintf(note, plain.List(withheld, 5))}
}
