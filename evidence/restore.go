package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Restore copies one run's log and its records in from another store, with their own times. The
// content that they name must have been [Store.Put]. If a start of the log is here already, the rest is added.
func (p storePlumbing) Restore(ctx context.Context, events []Event, records []Record) error {
	if len(events) == 0 || events[0].Start == nil {
		return errors.New("the run's log has no start")
	}
	known, err := p.store.Events(ctx, events[0].Run, 0)
	if err != nil {
		return err
	}
	for i, event := range known {
		if i >= len(events) || event.Type != events[i].Type || !event.Time.Equal(events[i].Time) {
			return fmt.Errorf("run %s is here already, and has gone its own way from event %d; resume it as it is, or use another clone", event.Run, i+1)
		}
	}
	for _, record := range records {
		if _, err = p.store.Record(ctx, record.ID); errors.Is(err, ErrNotFound) {
			err = p.store.putRecord(ctx, record)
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
		if _, err := p.store.appendEvent(ctx, event, data); err != nil {
			return err
		}
	}
	return nil
}
