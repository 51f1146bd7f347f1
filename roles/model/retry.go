package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/flow/flow/internal/plain"
)

const (
	firstBackoff = 500 * time.Millisecond
	// longestWait is the most that a Retry-After is waited for. Past it, the call fails and a fallback takes over.
	longestWait = 2 * time.Minute
	// cooldown is how long a service is left alone after a call has used up its retries.
	cooldown = time.Minute
)

// A breaker keeps calls away from a service that has just failed. Once the time is up, calls try it again.
type breaker struct {
	mu    sync.Mutex
	until time.Time
	cause error
}

func (b *breaker) open(cause error, wait time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cause, b.until = cause, time.Now().Add(wait)
}

func (b *breaker) refusal() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if left := time.Until(b.until); left > 0 {
		return fmt.Errorf("%w (left alone for another %s)", b.cause, plain.Duration(left))
	}
	return nil
}

// callWithRetry repeats a call for as long as that may help.
func (s *service) callWithRetry(ctx context.Context, request Request) (Reply, error) {
	if err := s.breaker.refusal(); err != nil {
		return Reply{}, err
	}
	if tokens := request.leastTokens(); s.ContextWindow() > 0 && tokens > s.ContextWindow() {
		return Reply{}, fmt.Errorf("%w: about %d tokens of %d; if the window is larger, set context_window", ErrContextOverflow, tokens, s.ContextWindow())
	}
	for attempt := 0; ; attempt++ {
		reply, err := s.call(ctx, request)
		if errors.Is(err, ErrQuota) {
			s.breaker.open(err, cooldown)
		}
		cause, _ := errors.AsType[*serviceError](err)
		if !errors.Is(err, ErrUnavailable) || ctx.Err() != nil {
			return reply, err
		}
		if cause.wait > longestWait {
			err = fmt.Errorf("%w; it asks to wait %s", err, plain.Duration(cause.wait))
		}
		if attempt >= *cmp.Or(s.Retries, new(3)) || cause.wait > longestWait {
			s.breaker.open(err, max(cooldown, cause.wait))
			return reply, err
		}
		backoff := firstBackoff << min(attempt, 6)
		wait := cmp.Or(cause.wait, backoff-rand.N(backoff/4))
		emit(request.OnRetry, fmt.Sprintf("%v; trying again in %s", s.explain(err), plain.Duration(wait)))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, context.Cause(ctx)
		}
	}
}

// leastTokens estimates a request's size. Code has fewer than four bytes to a token, so this errs low.
func (r Request) leastTokens() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, message := range r.Messages {
		size += len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return size / 4
}

// Fallback returns a model that asks each of these in turn until one answers. A conversation
// that is too long, or a reply that is, goes back to the caller, who can fix it.
func Fallback(first Model, others ...Model) Model {
	if len(others) == 0 {
		return first
	}
	return chain(append([]Model{first}, others...))
}

type chain []Model

func (c chain) Name() string { return c[0].Name() }

// ContextWindow is that of the first model. A fallback with a smaller one reports its own overflow.
func (c chain) ContextWindow() int {
	if sized, ok := c[0].(interface{ ContextWindow() int }); ok {
		return sized.ContextWindow()
	}
	return 0
}

func (c chain) Complete(ctx context.Context, request Request) (Reply, error) {
	var failures []error
	for i, candidate := range c {
		reply, err := candidate.Complete(ctx, request)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrContextOverflow) || errors.Is(err, ErrTruncated) {
			return reply, err
		}
		if failures = append(failures, err); i+1 < len(c) {
			emit(request.OnRetry, fmt.Sprintf("%v; asking %s", err, c[i+1].Name()))
		}
	}
	return Reply{}, errors.Join(failures...)
}
