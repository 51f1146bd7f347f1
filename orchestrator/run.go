package orchestrator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator/internal/worktree"
	"github.com/flow/flow/roles"
)

// Run does a task until it has a verdict, or pauses for a person. After an error the outcome still
// has the run's ID if it had begun, and [Resume] can take it up.
func Run(ctx context.Context, workspace *evidence.Workspace, options Options) (Outcome, error) {
	if options.Base != "" && !options.Worktree {
		return Outcome{}, errors.New("a run in place starts from the work tree; set Worktree to start from another base")
	}
	id := plumbing.Of(workspace.Store).NewRunID()
	unlock, err := lock(workspace, id, options.Worktree)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	start, err := startEvent(ctx, workspace, options)
	if err != nil {
		return Outcome{}, err
	}
	d := &driver{journal: newJournal(workspace.Store, id, nil, options.Listener), workspace: workspace, task: options.Task}
	if err := d.track(ctx, start.Start.Base, options.Worktree); err != nil {
		return Outcome{}, err
	}
	// Faults of the set-up are found before there is a run to leave behind.
	d.team, err = roles.NewTeam(ctx, d.workspace, start.Start.Base, options.Team)
	if err != nil {
		return Outcome{}, err
	}
	defer d.team.Close()
	start.Start.Agent = d.team.Name()
	if !options.Worktree {
		if err := d.tracker.begin(ctx, 0, start.Tree); err != nil {
			return Outcome{}, err
		}
	}
	if err := noteTask(ctx, workspace.Store, id, options.Task); err != nil {
		return Outcome{}, err
	} else if err := d.log.Append(ctx, start); err != nil {
		return Outcome{}, err
	}
	return d.drive(ctx, options, "")
}

// Resume takes up a run that is paused, was interrupted or was killed, and redoes no finished step.
// The answer is for a paused run. If options.Team names nobody, the run goes on with those who began it.
func Resume(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID, answer string, options Options) (Outcome, error) {
	j, s, err := openJournal(ctx, workspace.Store, id, options.Listener)
	if err != nil {
		return Outcome{}, err
	} else if s.status == evidence.Finished {
		return Summarize(j.events())
	} else if !s.setup.Worktree && s.start.Dir != workspace.Root {
		return Outcome{}, fmt.Errorf("run %s works in %s; resume it there", s.id, s.start.Dir)
	}
	unlock, err := lock(workspace, s.id, s.setup.Worktree)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	// Another process may have added to the log before it let go.
	if j, s, err = openJournal(ctx, workspace.Store, s.id, options.Listener); err != nil {
		return Outcome{}, err
	} else if answer != "" && s.question == nil {
		return Outcome{}, fmt.Errorf("run %s has asked nothing; resume it without an answer", s.id)
	}
	if err := s.checkTeam(options.Team); err != nil {
		return Outcome{}, err
	}
	options.Team = s.setup.fill(options.Team)
	d := &driver{journal: j, workspace: workspace}
	if d.task, err = s.unmaskedTask(ctx, workspace.Store); err != nil {
		return Outcome{}, err
	} else if err := d.track(ctx, s.start.Base, s.setup.Worktree); err != nil {
		return Outcome{}, err
	} else if d.team, err = roles.NewTeam(ctx, d.workspace, s.start.Base, options.Team); err != nil {
		return Outcome{}, err
	}
	defer d.team.Close()
	if s.question == nil && s.status != evidence.Finished {
		if err := d.resume(ctx, s, ""); err != nil {
			return Outcome{}, err
		}
	}
	return d.drive(ctx, options, strings.TrimSpace(answer))
}

// track has a run in place work through a tracker.
func (d *driver) track(ctx context.Context, base evidence.TreeID, isolated bool) (err error) {
	if !isolated {
		d.tracker, err = openTracker(ctx, d.workspace, d.log.ID(), base)
		d.workspace = d.tracker.workspace
	}
	return err
}

// checkTeam refuses to go on with less than the run began with. A model that happens to be at hand
// must not be paid to finish a replay.
func (s *state) checkTeam(team roles.Settings) error {
	program, model := team.Agent+team.AgentCommand != "", team.Model != nil || team.ModelFor != nil || team.ModelName != ""
	switch stubbed := team.StubTool != nil; {
	case s.setup.SecretCommand && !program:
		return fmt.Errorf("the agent command of run %s held a secret, which flow does not keep; give --agent-command again", s.id)
	case s.setup.HadExaminer && team.ExaminerCommand == "":
		return fmt.Errorf("run %s began with an examiner command; give --examiner-command again", s.id)
	case s.setup.Stubbed && !stubbed:
		return fmt.Errorf("run %s plays its tools' results back; give --replay FILE --stub-tools again", s.id)
	case stubbed && !s.setup.Stubbed:
		return fmt.Errorf("run %s began with real tools; leave --stub-tools out", s.id)
	case s.setup.GivenModel && !program && !model:
		return fmt.Errorf("run %s was begun by %s, which flow cannot start from here; give --replay FILE or --model", s.id, s.start.Agent)
	}
	return nil
}

func (s setup) fill(team roles.Settings) roles.Settings {
	if team.Model == nil {
		team.ModelName = cmp.Or(team.ModelName, s.ModelName)
	}
	if team.Agent == "" && team.AgentCommand == "" {
		team.Agent, team.AgentCommand = s.Agent, s.AgentCommand
	}
	return team
}

// Step does the next step of a run, such as one role's turn or one judgement, in a workspace that
// the caller has brought to the tree that [Summarize] gives. Only options.Team and options.Listener
// are used. The caller must see to it that nobody else is moving the run on. After an error the
// run stays open, and the next Step goes on from the last event. A paused or finished run is left as it is.
func Step(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID, options Options) (Outcome, error) {
	j, s, err := openJournal(ctx, workspace.Store, id, options.Listener)
	if err != nil {
		return Outcome{}, err
	} else if next(s).action == wait {
		return Summarize(j.events())
	}
	team, err := roles.NewTeam(ctx, workspace, s.start.Base, options.Team)
	if err != nil {
		return Outcome{}, err
	}
	defer team.Close()
	d := &driver{journal: j, workspace: workspace, team: team}
	err = d.advance(ctx, s)
	outcome, summaryErr := Summarize(j.events())
	return outcome, cmp.Or(err, summaryErr)
}

// Answer gives a paused run its answer, and does none of the run: that is for [Step].
func Answer(ctx context.Context, store *evidence.Store, id evidence.RunID, answer string) error {
	j, s, err := openJournal(ctx, store, id, nil)
	if err != nil {
		return err
	} else if s.question == nil {
		return fmt.Errorf("run %s has asked nothing", s.id)
	} else if strings.TrimSpace(answer) == "" {
		return fmt.Errorf("run %s needs an answer to: %s", s.id, s.question.Text)
	}
	return j.log.Append(ctx, s.resumeEvent(answer))
}

func (s *state) resumeEvent(answer string) evidence.Event {
	event := evidence.Event{Type: evidence.EventResume, Text: answer}
	if s.question != nil {
		event.Role, event.Attempt = s.question.Role, s.question.Attempt
	}
	return event
}

// resume notes the tree too, so that Undo can tell the person's edits from the run's.
func (d *driver) resume(ctx context.Context, s *state, answer string) (err error) {
	event := s.resumeEvent(answer)
	if !s.setup.Worktree {
		events := d.events()
		if err := d.tracker.endKilled(ctx, events); err != nil {
			return err
		} else if event.Tree, err = d.workspace.Snapshot(ctx); err != nil {
			return err
		} else if endsStretch(events[len(events)-1]) || d.tracker.endedAt(len(events)) {
			if err := d.tracker.begin(ctx, len(events), event.Tree); err != nil {
				return err
			}
		}
		d.tracker.working = true
	}
	return d.log.Append(ctx, event)
}

// drive does steps until there is none, and records why if it cannot.
func (d *driver) drive(ctx context.Context, options Options, answer string) (Outcome, error) {
	s, err := fold(d.events())
	if err != nil {
		return Outcome{}, err
	}
	if s.setup.Worktree && s.status != evidence.Finished {
		err = d.inWorktree(ctx, s, options, answer)
	} else {
		if d.tracker != nil {
			defer d.tracker.showLife()()
		}
		err = d.loop(ctx, options, answer)
		d.tracker.end(ctx, d.events())
	}
	outcome, summaryErr := Summarize(d.events())
	return outcome, cmp.Or(err, summaryErr)
}

func (d *driver) loop(ctx context.Context, options Options, answer string) error {
	for {
		s, err := fold(d.events())
		switch {
		case err != nil:
		case s.status == evidence.Finished:
			return nil
		case s.question == nil && s.setup.Worktree && !s.placed:
			err = d.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: "working in " + d.workspace.Root, Data: mark{WorkTree: d.workspace.Root}.encode()})
		case s.question == nil:
			err = d.advance(ctx, s)
		default:
			d.tracker.end(ctx, d.events())
			if answer == "" && options.Ask != nil {
				answer, err = options.Ask(ctx, s.question.Text)
			}
			if answer = strings.TrimSpace(answer); err != nil || answer == "" {
				return err
			}
			err, answer = d.resume(ctx, s, answer), ""
		}
		if err != nil {
			return errors.Join(err, d.abandon(ctx, err))
		}
	}
}

// abandon ends the log for now, with the tree that the run leaves behind.
func (d *driver) abandon(ctx context.Context, cause error) error {
	end := evidence.Event{Type: evidence.EventEnd, Status: evidence.Errored, Text: cause.Error()}
	if ctx.Err() != nil {
		end.Status = evidence.Interrupted
	}
	// Without a tree, the last one that was recorded stands.
	end.Tree, _ = d.workspace.Snapshot(context.WithoutCancel(ctx))
	return d.log.Append(ctx, end)
}

func (d *driver) inWorktree(ctx context.Context, s *state, options Options, answer string) error {
	origin := d.workspace
	isolated, err := worktree.Open(ctx, origin, s.id, s.start.Commit, s.start.Base, s.tree)
	if err != nil {
		return errors.Join(err, d.log.End(ctx, nil, err))
	}
	defer isolated.Close()
	tracker, err := openTracker(ctx, isolated, s.id, s.start.Base)
	if err == nil {
		isolated, err = tracker.workspace, tracker.beginIsolated(ctx)
	}
	if err != nil {
		return errors.Join(err, d.log.End(ctx, nil, err))
	}
	team, err := roles.NewTeam(ctx, isolated, s.start.Base, options.Team)
	if err != nil {
		return errors.Join(err, d.log.End(ctx, nil, err))
	}
	defer team.Close()
	committed := false
	inside := &driver{journal: d.journal, workspace: isolated, team: team, task: d.task}
	inside.beforeEnd = func(ctx context.Context, s *state, result evidence.Result) error {
		message := fmt.Sprintf("%s\n\nflow run %s: %s. %s", cmp.Or(s.task.Title, "Task"), s.id, result.Verdict, result.Summary)
		err := worktree.Commit(ctx, isolated, s.id, mask.Default().String(message))
		committed = err == nil
		return err
	}
	if err := inside.loop(ctx, options, answer); err != nil || !committed {
		return err
	}
	return worktree.Remove(context.WithoutCancel(ctx), origin, s.id)
}

// lock keeps two runs out of one work tree. The system lets go of it when a process is killed.
func lock(workspace *evidence.Workspace, id evidence.RunID, isolated bool) (unlock func(), _ error) {
	dir, busy := workspace.Root, errors.New("another flow run is working in this work tree; wait for it, or start this one with --worktree")
	if isolated {
		dir, busy = worktree.Dir(workspace, id), fmt.Errorf("run %s is still going in another process", id)
	}
	sum := sha256.Sum256([]byte(dir))
	file := flock.New(filepath.Join(workspace.Home, fmt.Sprintf("run-%x.lock", sum[:6])))
	if locked, err := file.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, busy)
	}
	return func() { _ = file.Close() }, nil
}
