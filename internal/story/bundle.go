package story

import (
	"bytes"
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/evidence/report"
)

// WriteBundle is bundle.Write with the reports for people.
func WriteBundle(ctx context.Context, path string, store *evidence.Store, id evidence.RunID, opts bundle.Options) (bundle.Manifest, error) {
	opts.Reports = func(events []evidence.Event, diff []byte) (map[string][]byte, error) {
		var page bytes.Buffer
		if err := report.Write(ctx, &page, store, events[0].Run, maskedDiff(diff)); err != nil {
			return nil, err
		}
		told, err := tell(ctx, store, events)
		if err != nil {
			return nil, err
		}
		text, err := told.Markdown(ctx, store)
		return map[string][]byte{"report.md": []byte(text), "report.html": page.Bytes()}, err
	}
	return bundle.Write(ctx, path, store, id, opts)
}

// maskedDiff shows a report the bundle's own diff.
type maskedDiff []byte

func (d maskedDiff) Patch(context.Context, evidence.TreeID, evidence.TreeID) ([]byte, error) {
	return d, nil
}
