package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Patched returns the tree that a patch makes of base, and keeps it as a snapshot. The work tree is left alone.
func (w *Workspace) Patched(ctx context.Context, base TreeID, patch []byte) (TreeID, error) {
	tree, err := w.repo.Patched(ctx, string(base), patch)
	return TreeID(tree), err
}

// Restore copies one run's log and its records in from another store, with their own times. The
// content that they name must have been [Store.Put]. If a start of the log is here already, the rest is added.
func (s *Store) Restore(ctx context.Context, events []Event, records []Record) error {
	if len(events) == 0 || events[0].Start == nil {
		return errors.New("the run's log has no start")
	}
	known, err := s.Events(ctx, events[0].Run, 0)
	if err != nil {
		return err
	}
	for i, event := range known {
		if i >= len(events) || event.Type != events[i].Type || !event.Time.Equal(events[i].Time) {
			return fmt.Errorf("run %s is here already, and has gone its own way from event %d; resume it as it is, or use another clone", event.Run, i+1)
		}
	}
	for _, record := range records {
		if _, err = s.Record(ctx, record.ID); errors.Is(err, ErrNotFound) {
			err = s.putRecord(ctx, record)
		}
		if err != nil {
			return err
		}
	}
	for _, event := range events[len(known):] {
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		if _, err := s.appendEvent(ctx, event, data); err != nil {
			return err
		}
	}
	return nil
}
