package orchestrator

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator/internal/rewind"
)

// pulse is how often a working run shows that it is alive.
const pulse = 100 * time.Millisecond

func (t *tracker) pulseFile() string { return filepath.Join(t.workspace.Home, "alive-"+string(t.id)) }

// showLife writes a file again and again, so that its time tells when the process was killed.
func (t *tracker) showLife() (stop func()) {
	ticker, done := time.NewTicker(pulse), make(chan struct{})
	go func() {
		for {
			// A sign that is missed only makes undo leave more.
			_ = os.WriteFile(t.pulseFile(), []byte{'\n'}, 0o600)
			select {
			case <-ticker.C:
			case <-done:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		done <- struct{}{}
		_ = os.Remove(t.pulseFile())
	}
}

// endKilled ends a stretch whose process was killed, as of its last sign of life. The caller holds the work tree's lock.
func (t *tracker) endKilled(ctx context.Context, events []evidence.Event) error {
	if len(t.Stretches) == 0 || endsStretch(events[len(events)-1]) {
		return nil
	}
	last := &t.Stretches[len(t.Stretches)-1]
	// Step may have moved the run on since a pause.
	resumed := func(event evidence.Event) bool { return event.Type == evidence.EventResume }
	if last.Before == nil || slices.ContainsFunc(events[min(last.First+1, len(events)):], resumed) {
		return nil
	}
	alive := events[len(events)-1].Time
	if info, err := os.Stat(t.pulseFile()); err == nil && info.ModTime().After(alive) {
		alive = info.ModTime()
	}
	died := alive.Add(3 * pulse).UnixNano()
	delta, hidden, err := rewind.Since(ctx, t.workspace, last.Before)
	if err != nil {
		return err
	}
	delta = delta.Until(t.workspace.Root, last.Before, died)
	last.Before, last.Delta, last.Length, last.Ended, t.Hidden = nil, &delta, len(events), died, hidden
	if err := t.save(ctx); err != nil {
		return err
	}
	_ = os.Remove(t.pulseFile())
	return nil
}
