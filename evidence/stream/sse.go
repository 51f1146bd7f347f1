// Package stream passes a run's events on: as server-sent events, or as OpenTelemetry spans.
package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flow/flow/evidence"
)

const (
	// The log is polled, because its writer may be another process or another machine.
	pollEvery      = 200 * time.Millisecond
	heartbeatEvery = 15 * time.Second
	runsWatched    = 100
)

// Handler serves a store as server-sent events. It checks no credentials: mount it behind your own.
//
// With ?run=ID, each message is an [evidence.Event] and its id is the sequence number. The stream
// starts after the Last-Event-ID header, or else after ?after=N, and ends with the run.
// Without a run, each message is an [evidence.Run]: the newest 100, and then each that changes.
func Handler(store *evidence.Store) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.Header().Set("Allow", http.MethodGet)
			http.Error(w, "use GET", http.StatusMethodNotAllowed)
		} else if id := r.URL.Query().Get("run"); id != "" {
			serveRun(w, r, store, evidence.RunID(id))
		} else {
			serveRuns(w, r, store)
		}
	})
}

func serveRun(w http.ResponseWriter, r *http.Request, store *evidence.Store, id evidence.RunID) {
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil || after < 0 {
		http.Error(w, "Last-Event-ID and after must be an event's sequence number", http.StatusBadRequest)
		return
	}
	var over bool
	read := func() ([]evidence.Event, error) {
		// The status is read first, so that no event of a run that is over can be missed.
		run, err := store.Run(r.Context(), id)
		if err != nil {
			return nil, err
		}
		id, over = run.ID, Over(run)
		return store.Events(r.Context(), id, after)
	}
	events, err := read()
	switch {
	case errors.Is(err, evidence.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	case over && len(events) == 0:
		// This is how a browser is told not to reconnect.
		w.WriteHeader(http.StatusNoContent)
		return
	}
	for out := open(w); err == nil; events, err = read() {
		for _, event := range events {
			after = event.Seq
			fmt.Fprintf(w, "id: %d\n", after)
			send(w, event)
		}
		if over || !out.wait(r.Context()) {
			return
		}
	}
}

// Over reports whether a run's log is complete. A task that was interrupted or paused may be resumed.
func Over(run evidence.Run) bool {
	return run.Status == evidence.Finished || run.Kind != "run" && run.Status != evidence.Running && run.Status != evidence.Paused
}

func serveRuns(w http.ResponseWriter, r *http.Request, store *evidence.Store) {
	runs, err := store.Runs(r.Context(), runsWatched)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	var sent []evidence.Run
	for out := open(w); err == nil; runs, err = store.Runs(r.Context(), runsWatched) {
		for _, run := range slices.Backward(runs) {
			if !slices.Contains(sent, run) {
				send(w, run)
			}
		}
		if sent = runs; !out.wait(r.Context()) {
			return
		}
	}
}

type connection struct {
	w         http.ResponseWriter
	heartbeat time.Time
}

func open(w http.ResponseWriter) *connection {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	fmt.Fprint(w, "retry: 1000\n\n")
	return &connection{w, time.Now()}
}

// send gives the message no name: a browser would take one named "error" for a lost connection.
func send[T evidence.Event | evidence.Run](w http.ResponseWriter, value T) {
	data, _ := json.Marshal(value)
	fmt.Fprintf(w, "data: %s\n\n", data)
}

// wait flushes, pauses, and reports whether the client is still there.
func (c *connection) wait(ctx context.Context) bool {
	if time.Since(c.heartbeat) > heartbeatEvery {
		c.heartbeat = time.Now()
		fmt.Fprint(c.w, ": still here\n\n")
	}
	if http.NewResponseController(c.w).Flush() != nil {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pollEvery):
		return true
	}
}
