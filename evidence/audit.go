package evidence

import (
	"context"
	"io"
)

// Records is where records and their output can be read: a [Store], or a bundle.
type Records interface {
	Record(ctx context.Context, id RecordID) (Record, error)
	Open(ctx context.Context, digest Digest) (io.ReadCloser, error)
}

// An Audit is a verdict decided again from its facts, with those facts held against the records.
type Audit struct {
	Result Result
	// Problems say where the facts and the records disagree.
	Problems []string
	// Notes say what the records cannot show.
	Notes []string
}
