package orchestrator

import (
	"cmp"
	"context"
	"strings"

	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/roles"
)

func (d *driver) examining(ctx context.Context, s *state) context.Context {
	run := roles.Turn{Budget: s.setup.Budget, Events: d.events, Hidden: s.setup.Hidden, Update: strings.Join(s.exchanges, "\n\n")}
	return plumbing.Of(d.team)(ctx, run, s.setup.Examined)
}

// besideExaminer has the exam written during a turn, unless it is written already.
func (d *driver) besideExaminer(ctx context.Context, s *state, work func(context.Context) error) error {
	writing, stop := context.WithCancel(d.examining(ctx, s))
	defer stop()
	written := make(chan error, 1)
	go func() { written <- gates.WriteExam(writing, d.workspace, d.request(s)) }()
	err := work(ctx)
	if err != nil {
		stop()
	}
	return cmp.Or(err, <-written)
}
