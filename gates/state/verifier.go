package state

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"github.com/flow/flow/gates/state/internal/events"
	"github.com/flow/flow/gates/state/internal/probe"
	"github.com/flow/flow/gates/state/internal/registry"
	"github.com/flow/flow/gates/state/internal/source"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

const (
	// batchSize is the number of steps that are resolved, read and judged together.
	batchSize       = 256
	witnessesAtOnce = 8
)

// A verifier checks the steps of one workflow. Steps are known by their place in calls and steps.
type verifier struct {
	db       source.DB
	registry *Registry
	options  Options
	calls    []events.Step
	steps    []Step

	overwrites probe.Overwrites
	// checkpoints holds each step's checkpoint key, in checkpoint mode.
	checkpoints []string
	// waiting are the steps to read again, and witnesses those that are not for the database.
	waiting   []waitingStep
	witnesses []int

	// One batch is with the database while the other is judged and filled again.
	batches [2]batch
	builder source.Builder
	scratch []byte
}

// A batch is steps that go to the database together. Its memory is reused.
type batch struct {
	places []int
	// ends says where each step's parts end.
	ends     []int
	parsers  []jsonv.Parser
	parts    []probe.Part
	outcomes []probe.Outcome
	queries  []source.Query
	answers  []source.Answer
}

type waitingStep struct {
	place   int
	overdue string
}

func newVerifier(db source.DB, registry *Registry, calls []events.Step, options Options) *verifier {
	v := &verifier{db: db, registry: registry, options: options, calls: calls, steps: make([]Step, len(calls)),
		builder: source.Builder{Postgres: db.Postgres()}}
	if options.Checkpoints {
		v.checkpoints = make([]string, len(calls))
	}
	return v
}

func (v *verifier) run(ctx context.Context) error {
	places := make([]int, len(v.calls))
	for i := range places {
		places[i] = i
	}
	if v.options.Overwrites {
		v.noteOverwrites()
	}
	for deadline := time.Now().Add(v.options.Window); ; {
		// Only a pass that starts after the deadline shows that the window went by.
		last := !time.Now().Before(deadline)
		v.waiting = v.waiting[:0]
		v.pass(ctx, places)
		if last || len(v.waiting) == 0 || ctx.Err() != nil {
			break
		}
		places = lists.Map(v.waiting, func(step waitingStep) int { return step.place })
		select {
		case <-ctx.Done():
		case <-time.After(min(v.options.Poll, time.Until(deadline))):
		}
	}
	for _, late := range v.waiting {
		step := &v.steps[late.place]
		step.Status, step.Reasons[0].Code = Uncertain, late.overdue
		step.Reasons[0].Message += fmt.Sprintf(", even after %s", v.options.Window)
	}
	v.askWitnesses(ctx)
	return context.Cause(ctx)
}

func (v *verifier) noteOverwrites() {
	v.overwrites = probe.Overwrites{}
	var parser jsonv.Parser
	for place, call := range v.calls {
		if request, problem := v.resolve(place, &parser); problem == nil {
			for _, part := range probe.AppendParts(nil, request) {
				v.overwrites.Note(call.Seq, part)
			}
		}
	}
}

// resolve fills in what a step declares, and gives what to check. The request lasts until the parser is used again.
func (v *verifier) resolve(place int, parser *jsonv.Parser) (jsonv.Value, *registry.Problem) {
	call, step := v.calls[place], &v.steps[place]
	line, _ := parser.Parse(call.Line)
	params := line.Get("params")
	// A copy of the name lets the line be freed.
	*step = Step{Seq: call.Seq, ToolID: unique.Make(line.Get("toolId").Text).Value(), Repeats: int(call.Repeats)}
	if v.checkpoints != nil {
		at := line.Get("langgraphCheckpoint")
		v.checkpoints[place] = strings.Join([]string{at.Get("threadId").Text, at.Get("checkpointNs").Text, at.Get("checkpointId").Text}, "\x1f")
	}
	entry := plumbing.Of(v.registry)[step.ToolID]
	if entry != nil {
		step.ReleaseCritical, step.IntendedEffect.Narrative = entry.ReleaseCritical, entry.Describe(params)
	}
	if call.Diverged {
		return jsonv.Value{}, &registry.Problem{Code: "RETRY_OBSERVATIONS_DIVERGE", Message: fmt.Sprintf("%d calls share this seq and differ", call.Repeats)}
	} else if entry == nil {
		return jsonv.Value{}, &registry.Problem{Code: "UNKNOWN_TOOL", Message: v.registry.unlisted(step.ToolID)}
	}
	request, problem := entry.Resolve(params, registry.Extensions{QualifiedTables: v.options.QualifiedTables, JSONColumns: v.options.JSONColumns})
	if problem == nil {
		v.scratch = request.Append(v.scratch[:0])
		step.Request = slices.Clone(v.scratch)
	}
	return request, problem
}

// pass checks steps on one snapshot.
func (v *verifier) pass(ctx context.Context, places []int) {
	defer v.db.Release()
	var reading sync.WaitGroup
	previous, next := &v.batches[0], &v.batches[1]
	previous.reset(nil)
	for chunk := range slices.Chunk(places, batchSize) {
		if ctx.Err() != nil {
			break
		}
		b := next
		b.reset(chunk)
		for i, place := range chunk {
			v.plan(b, place, &b.parsers[i])
			b.ends = append(b.ends, len(b.parts))
		}
		reading.Wait()
		reading.Go(func() { b.answers = v.db.Read(ctx, b.queries) })
		v.judge(previous)
		previous, next = b, previous
	}
	reading.Wait()
	v.judge(previous)
}

func (b *batch) reset(places []int) {
	b.places, b.ends, b.parts, b.outcomes, b.queries = places, b.ends[:0], b.parts[:0], b.outcomes[:0], b.queries[:0]
	if len(b.parsers) < len(places) {
		b.parsers = make([]jsonv.Parser, len(places))
	}
}

// plan adds a step's parts and queries to the batch, or deals with a step that has none.
func (v *verifier) plan(b *batch, place int, parser *jsonv.Parser) {
	request, problem := v.resolve(place, parser)
	if problem != nil {
		v.steps[place].settle(probe.Unchecked(problem.Code, problem.Message))
		return
	}
	first := len(b.parts)
	if b.parts = probe.AppendParts(b.parts, request); len(b.parts) == first {
		v.witnesses = append(v.witnesses, place)
	}
	for i := first; i < len(b.parts); i++ {
		var superseded *probe.Outcome
		if b.parts[i], superseded = v.overwrites.Remainder(v.calls[place].Seq, b.parts[i]); superseded != nil {
			b.outcomes = append(b.outcomes, *superseded)
		} else {
			b.outcomes, b.queries = append(b.outcomes, probe.Outcome{}), append(b.queries, b.parts[i].Query(&v.builder))
		}
	}
}

func (v *verifier) judge(b *batch) {
	for i, part := range b.parts {
		if b.outcomes[i].Status == "" {
			b.outcomes[i], b.answers = part.Judge(&b.answers[0], v.options.JSONColumns), b.answers[1:]
		}
	}
	start := 0
	for i, place := range b.places {
		if b.ends[i] == start {
			continue
		}
		outcome := probe.RollUp(b.parts[start:b.ends[i]], b.outcomes[start:b.ends[i]])
		if v.steps[place].settle(outcome); v.options.Window > 0 && outcome.Overdue != "" {
			v.waiting = append(v.waiting, waitingStep{place, outcome.Overdue})
		} else {
			v.calls[place].Line = ""
		}
		start = b.ends[i]
	}
}

// askWitnesses runs once the snapshot is released, so that a slow service holds no lock.
func (v *verifier) askWitnesses(ctx context.Context) {
	var asking sync.WaitGroup
	turns := make(chan struct{}, witnessesAtOnce)
	for _, place := range v.witnesses {
		step := &v.steps[place]
		if !v.db.Postgres() && !v.options.Witnesses {
			step.settle(probe.Unchecked("STATE_WITNESS_UNAVAILABLE_IN_SQLITE_FILE_MODE", "with a SQLite database, witnesses are not contacted"))
			continue
		}
		turns <- struct{}{}
		asking.Go(func() {
			request, _ := jsonv.Parse(string(step.Request))
			step.settle(probe.Witness(ctx, request))
			<-turns
		})
	}
	asking.Wait()
}

func (s *Step) settle(o probe.Outcome) {
	s.Status, s.Reasons, s.Evidence = Status(o.Status), []Reason{}, jsonv.Obj(o.Evidence.Items...).Append(make([]byte, 0, 16))
	if s.Status != Verified {
		s.Reasons = []Reason{{Code: o.Code, Message: o.Message, Field: o.Field, Expected: o.Expected, Observed: o.Observed}}
	}
}

func (v *verifier) checkpointVerdicts() []Checkpoint {
	var groups []Checkpoint
	var tallies []tally
	known := map[string]int{}
	for place, key := range v.checkpoints {
		i, seen := known[key]
		if !seen {
			i, known[key] = len(groups), len(groups)
			groups, tallies = append(groups, Checkpoint{Key: key}), append(tallies, tally{})
		}
		tallies[i].add(v.steps[place].Status)
		groups[i].Seqs, groups[i].Verdict = append(groups[i].Seqs, v.steps[place].Seq), tallies[i].status(Verified)
	}
	return groups
}
