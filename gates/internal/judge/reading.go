package judge

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/reading"
)

// readings holds each model's answers, by the masked task and message.
const readings = memo.Table[reading.Reading]("reading/1")

// longestReading is how long a model may take where nobody has set a deadline.
const longestReading = 2 * time.Minute

// addReading has a model read the task and the message, with their secrets masked. If it fails, the work is judged without it.
func addReading(ctx context.Context, store *evidence.Store, request Request, f *facts.Facts) error {
	reader := request.Reader
	if reader == nil || strings.TrimSpace(f.Task+f.Message) == "" {
		return nil
	}
	masker := plumbing.Of(store).Masker()
	task, message := masker.String(f.Task), masker.String(f.Message)
	key := facts.KeyOf(reader.Name, task, message)
	if request.Door == config.DoorRun {
		// A run's log must hold all of its model's replies, or it could not be replayed.
		key = facts.KeyOf(key, string(request.Run))
	}
	answer, known, err := readings.Get(ctx, store, key)
	if err != nil {
		return err
	}
	if !known {
		if answer, err = ask(ctx, request, task, message); err != nil {
			f.Notes = append(f.Notes, fmt.Sprintf("%s could not read the task and the message: %s", reader.Name, plain.Line(masker.String(err.Error()), 200)))
			return context.Cause(ctx)
		}
		if answer, err = mask.Value(answer, masker.JSON); err != nil {
			return err
		} else if err := readings.Put(ctx, store, key, answer); err != nil {
			return err
		}
	}
	kept := answer.BorneOut(task, message)
	if dropped := len(answer.Claims) + len(answer.Criteria) - len(kept.Claims) - len(kept.Criteria); dropped > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("left out of what %s read: %s that the task and the message do not bear out", reader.Name, plain.Count(dropped, "item")))
	}
	f.Reading = &kept
	return nil
}

// ask leaves the gates at least half of the time.
func ask(ctx context.Context, request Request, task, message string) (reading.Reading, error) {
	limit := longestReading
	if !request.Deadline.IsZero() {
		limit = min(limit, time.Until(request.Deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return request.Reader.Read(ctx, task, message)
}

// claimsRead gives a model's claims in the message's own words, as far as what was masked can be told from it.
func claimsRead(store *evidence.Store, f *facts.Facts) (read []reading.Claim) {
	if f.Reading == nil {
		return nil
	}
	masker := plumbing.Of(store).Masker()
	for _, claim := range f.Reading.Claims {
		for _, text := range []*string{&claim.Quote, &claim.Name, &claim.Path} {
			*text = masker.Guess(*text, func(word string) bool { return strings.Contains(f.Message, word) })
		}
		// With no task, nothing is known to have been asked for.
		if claim.Kind != reading.NotDone || f.Task != "" {
			read = append(read, claim)
		}
	}
	return read
}
