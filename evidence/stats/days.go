package stats

import (
	"bytes"
	"context"
	"encoding/gob"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
)

// kept holds each day's tallies, in gob, so that a log is read again only if it has grown. A change to tally needs a new name.
const kept = memo.Table[[]byte]("stats/1")

// A day has the runs that began on it, in UTC, oldest first.
type day struct {
	name    string
	tallies []tally
}

const dayLength = 24 * time.Hour

// eachRun passes on the tally of each run that began since a time, oldest first.
func eachRun(ctx context.Context, store *evidence.Store, since time.Time, visit func(*tally)) error {
	var days []*day
	var next time.Time
	tooEarly := 0
	err := plumbing.Of(store).Lengths(ctx, since.Truncate(dayLength), func(id evidence.RunID, started time.Time, events int64) {
		if days == nil || !started.Before(next) {
			days, next = append(days, &day{name: started.UTC().Format(time.DateOnly)}), started.Truncate(dayLength).Add(dayLength)
		}
		if started.UnixMicro() < since.UnixMicro() {
			tooEarly++
		}
		today := days[len(days)-1]
		today.tallies = append(today.tallies, tally{Run: id, Events: events})
	})
	for i := 0; i < len(days) && err == nil; i++ {
		err = days[i].fill(ctx, store)
		for j := tooEarly; j < len(days[i].tallies); j++ {
			visit(&days[i].tallies[j])
		}
		days[i], tooEarly = nil, 0
	}
	return err
}

func (d *day) fill(ctx context.Context, store *evidence.Store) error {
	// What was kept only saves time, so it may be damaged, and the store may be read-only.
	var old []tally
	if encoded, _, _ := kept.Get(ctx, store, d.name); gob.NewDecoder(bytes.NewReader(encoded)).Decode(&old) != nil {
		old = nil
	}
	known := make(map[evidence.RunID]*tally, len(old))
	for i := range old {
		known[old[i].Run] = &old[i]
	}
	var missing []*tally
	for i, t := range d.tallies {
		if found := known[t.Run]; found != nil && found.Events == t.Events {
			d.tallies[i] = *found
		} else {
			missing = append(missing, &d.tallies[i])
		}
	}
	if err := readLogs(ctx, store, missing); err != nil || len(missing) == 0 && len(old) == len(d.tallies) {
		return err
	}
	var encoded bytes.Buffer
	if gob.NewEncoder(&encoded).Encode(d.tallies) == nil {
		_ = kept.Put(ctx, store, d.name, encoded.Bytes())
	}
	return nil
}

func readLogs(ctx context.Context, store *evidence.Store, tallies []*tally) error {
	const runsInQuery, mostQueries = 100, 4
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.NumCPU(), mostQueries))
	for some := range slices.Chunk(tallies, runsInQuery) {
		group.Go(func() error {
			var ids []evidence.RunID
			byID := map[evidence.RunID]*tally{}
			for _, t := range some {
				ids, byID[t.Run] = append(ids, t.Run), t
			}
			return plumbing.Of(store).Scan(ctx, ids, talliedTypes, func(run evidence.RunID, kind evidence.EventType, data []byte) error {
				return byID[run].read(kind, data)
			})
		})
	}
	return group.Wait()
}
