package evidence

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/internal/sqldb"
)

// Scan passes on the events of some types from all runs that began since a time: run by run, oldest
// first, and in order within each. It holds one event in memory at a time. Seq is not set.
func (p storePlumbing) Scan(ctx context.Context, since time.Time, types []EventType, visit func(Event)) error {
	args, places := []any{since.UnixMicro()}, []string{"''"}
	for _, kind := range types {
		args = append(args, string(kind))
		places = append(places, fmt.Sprintf("$%d", len(args)))
	}
	return p.store.backend.Explain(sqldb.Each(ctx, p.store.backend.DB(), func(rows *sql.Rows) error {
		event, err := scanJSON[Event](rows)
		if err == nil {
			visit(event)
		}
		return err
	}, `SELECT events.data FROM runs JOIN events ON events.run = runs.id
		WHERE runs.started >= $1 AND events.type IN (`+strings.Join(places, ", ")+`) ORDER BY runs.started, runs.id, events.seq`, args...))
}
