package evidence

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/sqldb"
)

const selectRuns = "SELECT id, kind, title, agent, status, verdict, started, updated FROM runs "

func scanRun(rows *sql.Rows) (Run, error) {
	var run Run
	var started, updated int64
	err := rows.Scan(&run.ID, &run.Kind, &run.Title, &run.Agent, &run.Status, &run.Verdict, &started, &updated)
	run.Started, run.Updated = time.UnixMicro(started).UTC(), time.UnixMicro(updated).UTC()
	return run, err
}

// Runs returns up to limit runs, newest first.
func (s *Store) Runs(ctx context.Context, limit int) ([]Run, error) {
	return query(ctx, s, scanRun, selectRuns+"ORDER BY started DESC LIMIT $1", limit)
}

// Run returns the run with an ID, or with a start of it that is unique. An empty ID means the
// latest run that is more than one recorded command.
func (s *Store) Run(ctx context.Context, id RunID) (Run, error) {
	if id == "" {
		latest, err := query(ctx, s, scanRun, selectRuns+"WHERE kind <> 'exec' ORDER BY started DESC LIMIT 1")
		if err == nil && len(latest) == 0 {
			latest, err = s.Runs(ctx, 1)
		}
		if err != nil {
			return Run{}, err
		} else if len(latest) == 0 {
			return Run{}, fmt.Errorf("latest run: %w; start one with `flow verify` or `flow run`", ErrNotFound)
		}
		return latest[0], nil
	}
	matches, err := query(ctx, s, scanRun, selectRuns+"WHERE id >= $1 AND id < $2 LIMIT 2", id, id+afterAnyID)
	if err != nil {
		return Run{}, err
	}
	return only(matches, "run", string(id))
}

// Events returns a run's events that follow the sequence number after, in order.
func (s *Store) Events(ctx context.Context, run RunID, after int64) ([]Event, error) {
	events, err := query(ctx, s, scanJSON[Event], "SELECT data FROM events WHERE run = $1 AND seq > $2 ORDER BY seq", run, after)
	// Sequence numbers have no gaps, and are assigned after the event is encoded.
	for i := range events {
		events[i].Seq = max(after, 0) + int64(i) + 1
	}
	return events, err
}

// Load returns a run, named as for [Store.Run], with all its events.
func (p storePlumbing) Load(ctx context.Context, id RunID) (run Run, events []Event, err error) {
	if run, err = p.store.Run(ctx, id); err == nil {
		events, err = p.store.Events(ctx, run.ID, 0)
	}
	return run, events, err
}

// appendEvent stores an event and keeps the run's summary row in step with it.
func (s *Store) appendEvent(ctx context.Context, event Event, data []byte) (seq int64, err error) {
	now := event.Time.UnixMicro()
	var status RunStatus
	var verdict Verdict
	switch event.Type {
	case EventPause:
		status = Paused
	case EventResume:
		status = Running
	case EventEnd:
		status = event.Status
		if event.Result != nil {
			verdict = event.Result.Verdict
		}
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		if start := event.Start; start != nil {
			if _, err := tx.ExecContext(ctx, `INSERT INTO runs (id, kind, title, agent, status, verdict, started, updated, last_seq)
				VALUES ($1, $2, $3, $4, $5, '', $6, $6, 0) ON CONFLICT (id) DO NOTHING`,
				event.Run, start.Kind, start.Title, start.Agent, Running, now); err != nil {
				return err
			}
		}
		if err := tx.QueryRowContext(ctx, `UPDATE runs SET last_seq = last_seq + 1, updated = $2,
			status = COALESCE(NULLIF($3, ''), status), verdict = COALESCE(NULLIF($4, ''), verdict)
			WHERE id = $1 RETURNING last_seq`, event.Run, now, status, verdict).Scan(&seq); err != nil {
			return fmt.Errorf("run %s: %w", event.Run, err)
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO events (run, seq, type, data) VALUES ($1, $2, $3, $4)", event.Run, seq, event.Type, string(data))
		return err
	})
	return seq, err
}

// Lengths passes on the runs that began since a time, oldest first, each with the number of its events.
func (p storePlumbing) Lengths(ctx context.Context, since time.Time, visit func(id RunID, started time.Time, events int64)) error {
	return p.store.backend.Explain(sqldb.Each(ctx, p.store.backend.DB(), func(rows *sql.Rows) error {
		var id string
		var started, events int64
		err := rows.Scan(&id, &started, &events)
		if err == nil {
			visit(RunID(id), time.UnixMicro(started), events)
		}
		return err
	}, "SELECT id, started, last_seq FROM runs WHERE started >= $1 ORDER BY started, id", since.UnixMicro()))
}

// Scan passes on some runs' events of some types, as they are stored, in order within each run. The data is good only during the call.
func (p storePlumbing) Scan(ctx context.Context, runs []RunID, types []EventType, visit func(RunID, EventType, []byte) error) error {
	var args []any
	place := func(value string) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	ids := strings.Join(lists.Map(runs, func(id RunID) string { return place(string(id)) }), ", ")
	kinds := strings.Join(lists.Map(types, func(kind EventType) string { return place(string(kind)) }), ", ")
	return p.store.backend.Explain(sqldb.Each(ctx, p.store.backend.DB(), func(rows *sql.Rows) error {
		var run, kind string
		var data sql.RawBytes
		if err := rows.Scan(&run, &kind, &data); err != nil {
			return err
		}
		return visit(RunID(run), EventType(kind), data)
	}, "SELECT run, type, data FROM events WHERE run IN ("+ids+") AND type IN ("+kinds+") ORDER BY run, seq", args...))
}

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
