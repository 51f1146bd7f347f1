package change

import "github.com/flow/flow/gates/internal/source"

// Languages are all that the reader knows.
func (r *Reader) Languages() []*source.Language { return r.all.Languages }
