package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
)

// A journal is a run's log together with its stored events, kept in memory as they are appended.
type journal struct {
	log    *evidence.Log
	mu     sync.Mutex
	stored []evidence.Event
}

func newJournal(store *evidence.Store, id evidence.RunID, stored []evidence.Event, listener func(evidence.Event)) *journal {
	j := &journal{stored: stored}
	j.log = store.Continue(id, func(event evidence.Event) {
		if event.Seq > 0 {
			j.mu.Lock()
			j.stored = append(j.stored, event)
			j.mu.Unlock()
		}
		if listener != nil {
			listener(event)
		}
	})
	return j
}

func openJournal(ctx context.Context, store *evidence.Store, id evidence.RunID, listener func(evidence.Event)) (*journal, *state, error) {
	run, stored, err := plumbing.Of(store).Load(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	s, err := fold(stored)
	return newJournal(store, run.ID, stored, listener), s, err
}

func (j *journal) events() []evidence.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.stored)
}

// A driver does the steps that next decides on.
type driver struct {
	*journal
	workspace *evidence.Workspace
	team      *roles.Team
	// tracker is nil for Step, and in a work tree of the run's own.
	tracker *tracker
	// task, if set, is the task as it was written, which the log has masked.
	task string
	// beforeEnd, if set, runs when the verdict is known and before the run is closed.
	beforeEnd func(context.Context, *state, evidence.Result) error
}

// advance does one step, within what is left of the budget.
func (d *driver) advance(ctx context.Context, s *state) error {
	todo, limited := next(s), ctx
	if limit := s.setup.Budget.Time; limit > 0 && todo.action != finish && todo.action != lower {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, limit-s.spent, fmt.Errorf("%w: %s", roles.ErrBudget, plain.Duration(limit)))
		defer cancel()
	}
	err := context.Cause(limited)
	if err == nil {
		err = d.do(limited, s, todo)
	}
	if err != nil {
		err = cmp.Or(context.Cause(limited), err)
	}
	_, leftCassette := errors.AsType[*tape.Divergence](err)
	if !leftCassette && !errors.Is(err, roles.ErrBudget) {
		return err
	}
	cause := err
	if s, err = fold(d.events()); err != nil {
		return err
	} else if ended, err := d.endUnanswered(ctx, s); ended || err != nil {
		return err
	} else if leftCassette {
		return cause
	}
	return d.finish(ctx, s, step{stop: StopBudget, detail: cause.Error()})
}

func (d *driver) do(ctx context.Context, s *state, todo step) error {
	switch todo.action {
	case takeBaseline:
		return d.baseline(ctx, s)
	case takeTurns:
		return d.takeTurns(ctx, s, todo)
	case askApproval:
		plan := cmp.Or(s.prepared[config.RolePlanner].Summary, "There is no plan, for want of a model. The task is: "+s.task.Title)
		return d.log.Append(ctx, evidence.Event{Type: evidence.EventPause, Data: mark{Approval: true}.encode(),
			Text: plan + "\n\nGo ahead? Answer yes, no, or what to change."})
	case judge:
		return d.judge(ctx, s)
	case lower:
		return d.amend(ctx, todo.attempt, *s.current.result, s.assessed(), objections(s))
	case finish:
		return d.finish(ctx, s, todo)
	default:
		return nil
	}
}

func (d *driver) request(s *state) gates.Request {
	return gates.Request{Door: gates.DoorRun, Base: string(s.start.Base), Task: cmp.Or(d.task, s.start.Task), TaskName: s.setup.TaskName, Sandbox: d.team.Sandbox(), Log: d.log}
}

func (d *driver) baseline(ctx context.Context, s *state) error {
	if err := gates.Baseline(ctx, d.workspace, d.request(s)); err != nil {
		return err
	}
	for _, note := range slices.Concat(d.team.Notes(), s.setup.Notes) {
		if err := d.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: note}); err != nil {
			return err
		}
	}
	return d.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Data: mark{Baseline: true}.encode(), Tree: s.tree,
		Text: fmt.Sprintf("%s task, by %s, in at most %s", s.setup.Kind, d.team.Name(), plain.Count(s.setup.MaxIterations, "attempt"))})
}

func (d *driver) takeTurns(ctx context.Context, s *state, todo step) error {
	if written, err := task.Parse(s.setup.TaskName, d.task); err == nil && d.task != "" {
		s.task = written
	}
	ctx = plumbing.Of(d.workspace).AgentView(ctx, s.task.Body, s.tree, s.start.Base)
	turn, err := d.assignment(ctx, s, todo)
	if err != nil {
		return err
	}
	var turns []roles.Turn
	for _, role := range todo.roles {
		own := turn
		own.Role, own.Level = role, leastLevel(s.setup.Kind, role)
		if s.setup.Rigorous && role == config.RoleVerifier && todo.duty == roles.Inspect {
			if own, err = d.askForVerdict(ctx, s, own); err != nil {
				return err
			}
		}
		turns = append(turns, own)
	}
	if todo.duty == roles.Work {
		return d.besideExaminer(ctx, s, func(ctx context.Context) error { return sideBySide(ctx, d.team, turns, len(turns)) })
	}
	return sideBySide(ctx, d.team, turns, len(turns))
}

// leastLevel is the weakest evidence that a role may rest a finding on.
func leastLevel(kind, role string) evidence.Level {
	switch {
	case kind == task.Question:
		return evidence.LevelAssertion
	case role == config.RoleExplorer:
		return evidence.LevelPath
	case role == config.RoleVerifier:
		return evidence.LevelCommand
	}
	return evidence.LevelContent
}

// sideBySide plays up to limit turns at once. One that fails lets the others finish, so that their work is kept.
func sideBySide(ctx context.Context, team *roles.Team, turns []roles.Turn, limit int) error {
	if len(turns) == 1 {
		return team.Take(ctx, turns[0])
	}
	errs, slots := make([]error, len(turns)), make(chan struct{}, limit)
	var group sync.WaitGroup
	for i, turn := range turns {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			errs[i] = team.Take(ctx, turn)
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

func (d *driver) judge(ctx context.Context, s *state) error {
	report, request := s.current.report, d.request(s)
	request.Attempt, request.Message, request.Claims, request.Findings = s.current.number, report.Message, report.Claims, report.Findings
	if request.MustChange = !task.ReadOnly(s.setup.Kind); !request.MustChange {
		tree, err := d.workspace.Snapshot(ctx)
		if err != nil {
			return err
		} else if tree == s.start.Base && len(s.task.Gates)+len(s.task.State) == 0 {
			// Nothing changed and there are no checks, so only the answer's citations are at stake.
			answer := evidence.Result{ID: s.id, Base: tree, Tree: tree, Claims: report.Claims}
			return d.amend(ctx, s.current.number, answer, nil, report.Findings)
		}
	}
	bystanders := slices.Concat(s.setup.After, s.servants)
	for _, event := range d.events() {
		_, prepares := s.prepared[event.Role]
		isStep := event.Type == evidence.EventTurn || event.Model != nil || event.Tool != nil
		if isStep && !prepares && !slices.Contains(bystanders, event.Role) {
			request.Trajectory = append(request.Trajectory, event)
		}
	}
	_, err := gates.Judge(d.examining(ctx, s), d.workspace, request)
	return err
}

// amend logs the verdict that a result has once assessments and findings are added to it.
func (d *driver) amend(ctx context.Context, attempt int, result evidence.Result, assessed []evidence.Criterion, findings []evidence.Finding) error {
	result, err := gates.Assess(ctx, d.workspace.Store, result, assessed, findings...)
	if err != nil {
		return err
	}
	return d.log.Append(ctx, evidence.Event{Type: evidence.EventVerdict, Attempt: attempt, Tree: result.Tree, Result: &result})
}
