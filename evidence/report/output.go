package report

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"sync"

	"github.com/flow/flow/evidence"
)

// How many bytes of output a page holds: for a gate of the verdict, for any other command, and in all.
// Past the last, each command still gets the least.
const (
	gateOutputLimit  = 128 << 10
	otherOutputLimit = 24 << 10
	pageOutputLimit  = 2 << 20
	leastOutput      = 2 << 10
)

// An output is a record with what it printed.
type output struct {
	evidence.Record
	HTML template.HTML
	Cut  bool
	// Problem says why the output cannot be shown.
	Problem string
}

// Ending says how the command ended.
func (o *output) Ending() string {
	switch {
	case o.Output == "":
		return "missing"
	case o.TimedOut:
		return "timed out"
	case o.Interrupted:
		return "interrupted"
	case o.Incomplete:
		return "incomplete"
	}
	return fmt.Sprintf("exit %d", o.ExitCode)
}

// outputs loads records for one page.
type outputs struct {
	store *evidence.Store
	cache *excerpts
	left  int
}

func (o *outputs) load(ctx context.Context, id evidence.RecordID, limit int) (*output, error) {
	record, err := o.store.Record(ctx, id)
	if errors.Is(err, evidence.ErrNotFound) {
		return &output{Record: evidence.Record{ID: id}, Problem: "This record is not in the store."}, nil
	} else if err != nil {
		return nil, err
	}
	limit = max(min(limit, o.left), leastOutput)
	text, err := o.cache.get(ctx, o.store, record, limit)
	if errors.Is(err, evidence.ErrNotFound) {
		return &output{Record: record, Problem: "The output is not in the store."}, nil
	} else if err != nil {
		return &output{Record: record, Problem: "The output cannot be shown: " + err.Error()}, nil
	}
	o.left -= len(text)
	return &output{Record: record, HTML: coloured(text), Cut: record.OutputBytes > int64(limit)}, nil
}

// excerpts spares a live page from reading a huge output again at each event.
type excerpts struct {
	mu   sync.Mutex
	kept map[excerptKey]string
}

type excerptKey struct {
	id    evidence.RecordID
	limit int
}

func (e *excerpts) get(ctx context.Context, store *evidence.Store, record evidence.Record, limit int) (string, error) {
	const worthKeeping, maxKept = 1 << 20, 64
	if record.OutputBytes < worthKeeping {
		return store.Excerpt(ctx, record, limit)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	key := excerptKey{record.ID, limit}
	if text, ok := e.kept[key]; ok {
		return text, nil
	}
	text, err := store.Excerpt(ctx, record, limit)
	if err != nil {
		return "", err
	}
	if e.kept == nil || len(e.kept) == maxKept {
		e.kept = map[excerptKey]string{}
	}
	e.kept[key] = text
	return text, nil
}
