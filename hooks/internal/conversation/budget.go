package conversation

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/host"
)

// overrun is how long flow has, once the budget is spent, to end the gates and to decide from what they gave.
const overrun = 3 * time.Second

// decideInTime is decide, given up with [context.DeadlineExceeded] if flow's own work outlasts the budget.
// Not all of that work can be interrupted, so it is done on a copy of the conversation and left behind.
func (s *stopReview) decideInTime(ctx context.Context, accepted []evidence.Finding) (evidence.Result, host.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(s.deadline), 0)+overrun)
	defer cancel()
	review, talk := *s, *s.Conversation
	review.Conversation, talk.Open, talk.Announced = &talk, slices.Clone(talk.Open), slices.Clone(talk.Announced)

	if talk.Late != nil {
		talk.Late = new(*talk.Late)
	}

	var result evidence.Result
	var answer host.Answer
	done := make(chan error, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- fmt.Errorf("internal error, please report it: %v %s", fault, debug.Stack())
			}
		}()
		var err error
		result, answer, err = review.decide(ctx, accepted)
		done <- err
	}()
	limit, _ := ctx.Deadline()
	select {
	case err := <-done:
		review.Conversation = s.Conversation
		*s, *review.Conversation = review, talk
		return result, answer, err
	case <-time.After(time.Until(limit)):
		return evidence.Result{}, host.Answer{}, context.DeadlineExceeded
	}
}
