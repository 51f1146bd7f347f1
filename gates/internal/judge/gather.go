package judge

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/prove"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/task"
)

// gather collects all that can be known before the first run: the diff, the prose, the claims and the passes on record.
func gather(ctx context.Context, c *work.Case, l *lab.Lab, request Request) (*loop, error) {
	f := c.Facts(ctx)
	f.Rules, f.Run, f.Today = rules.Names(), request.Run, time.Now().Format(time.DateOnly)
	f.Message, f.Prompts, f.MustChange, f.Checked = request.Message, request.Earlier.Prompts, request.MustChange, request.Claims
	f.Findings = slices.Concat(request.Findings, f.Findings)
	f.RelatedFirst = isAwaited(c, l)
	if err := addReading(ctx, c.Workspace.Store, request, &f); err != nil {
		return nil, err
	}
	reading := read(&f)
	asked := changeAsked(c.Work, reading.Prose)
	f.SeemsChange, f.MaybeChange = asked == intent.Yes, asked == intent.Maybe

	passes, err := l.Passes(ctx)
	if err != nil {
		return nil, err
	}
	for _, pass := range passes {
		f.Add(pass.Trial, *pass.Run)
	}
	f.Ignored, err = c.IgnoredNeeds(ctx, l.Setup(), len(passes) == len(f.Gates), func() time.Time {
		begun, _ := recallStart(ctx, c.Work, request)
		return begun.At
	})
	if err == nil && !request.Earlier.SkipClaims {
		err = addClaims(ctx, c.Work, request.Earlier.Origin, &f)
	}
	addCriteria(ctx, c.Work, request.Earlier, &f)
	made := &loop{facts: f, read: reading, lab: l, accepted: &acceptances{workspace: c.Workspace}}
	made.prove = func(ctx context.Context, mayRun bool) (*facts.Proof, error) {
		return prove.Gather(ctx, prove.Request{Case: c, Lab: l, Known: &made.facts, MayRun: mayRun && !l.OnlyRelated, IsNamed: reading.Prose.Task.Mentions})
	}
	return made, err
}

// changeAsked needs a base that is known to be from before the work: without one, the work may already be committed.
func changeAsked(w *work.Work, reading intent.Reading) intent.Certainty {
	switch {
	case w.Input.Door == config.DoorRun || w.Input.Base == "" || w.BaseMissing != "" || task.ReadOnly(w.Task.Kind):
		return intent.No
	case w.Task.Kind != "":
		return intent.Yes
	}
	asked := reading.Task.AsksForChange()
	if asked != intent.Yes && reading.Task.AnsweredByChange(reading.Message) {
		return intent.Yes
	}
	return asked
}
