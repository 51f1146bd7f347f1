package evidence

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/flow/flow/internal/plumbing"
)

// A Log appends to one run. It is safe for concurrent use.
type Log struct {
	store    *Store
	run      RunID
	listener func(Event)
	mu       sync.Mutex
}

// Begin starts a run. The listener, which may be nil, gets each event in order and must not append.
func (s *Store) Begin(ctx context.Context, start Start, listener func(Event)) (*Log, error) {
	log := s.Continue(RunID(newID("")), listener)
	return log, log.Append(ctx, Event{Type: EventStart, Start: &start})
}

// NewRunID is for a log whose first event has Data, which [Store.Begin] cannot give it.
func (storePlumbing) NewRunID() RunID { return RunID(newID("")) }

// Continue returns the log of a run that has begun.
func (s *Store) Continue(run RunID, listener func(Event)) *Log {
	return &Log{store: s, run: run, listener: listener}
}

// ID names the run.
func (l *Log) ID() RunID { return l.run }

// Append masks an event's secrets, stores it and passes it to the listener.
// It completes even if ctx is cancelled, so that an interrupted run loses nothing.
func (l *Log) Append(ctx context.Context, event Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	event.Run, event.Time = l.run, time.Now().UTC()
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	if masked := plumbing.Of(l.store).Masker().Events(data); !bytes.Equal(masked, data) {
		data, event = masked, Event{}
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
	}
	if event.Type != EventToken && event.Type != EventThinking {
		if event.Seq, err = l.store.appendEvent(context.WithoutCancel(ctx), event, data); err != nil {
			return err
		}
	}
	if l.listener != nil {
		l.listener(event)
	}
	return nil
}

// End closes the run. With a nil err it has finished with the result; otherwise it was interrupted or failed.
func (l *Log) End(ctx context.Context, result *Result, err error) error {
	end := Event{Type: EventEnd, Status: Finished, Result: result}
	if err != nil {
		end.Status, end.Text = Errored, err.Error()
		if ctx.Err() != nil {
			end.Status = Interrupted
		}
	}
	return l.Append(ctx, end)
}
