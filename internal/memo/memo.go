// Package memo keeps working state in a store, such as results to reuse. Evidence goes in records and events.
package memo

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
)

// A Table holds values of one type by key. Its owner declares it once, under a name that is stored data:
//
//	const durations = memo.Table[int64]("gate-duration")
type Table[T any] string

// Put replaces the value under a key.
func (t Table[T]) Put(ctx context.Context, store *evidence.Store, key string, value T) error {
	return plumbing.Of(store).Remember(ctx, string(t), key, value)
}

// Get returns the value under a key, or the zero value if there is none.
func (t Table[T]) Get(ctx context.Context, store *evidence.Store, key string) (value T, found bool, err error) {
	found, err = plumbing.Of(store).Recall(ctx, string(t), key, &value)
	return value, found, err
}

// Keys lists the keys that have a value.
func (t Table[T]) Keys(ctx context.Context, store *evidence.Store) ([]string, error) {
	return plumbing.Of(store).Keys(ctx, string(t))
}
