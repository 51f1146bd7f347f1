package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/roles/internal/confine"
	"github.com/flow/flow/roles/internal/examiner"
	"github.com/flow/flow/roles/internal/roster"
	"github.com/flow/flow/roles/model"
)

// An Examiner writes tests from a task alone, for the judge to hold the work to. The zero value is the one
// under `examine:` in flow.yml, at the doors that are listed there.
type Examiner struct {
	// Always holds an exam whatever flow.yml says. With no examiner there, it takes whoever `flow run` would.
	Always bool
	// Command or Model takes the place of flow.yml's examiner.
	Command string
	Model   model.Model

	reader model.Model
	// run is set in a run.
	run Turn
}

// In returns a context in which gates.Judge calls on the examiner.
func (e Examiner) In(ctx context.Context) context.Context {
	return exam.With(ctx, func(ctx context.Context, workspace *evidence.Workspace, policy config.Config, door string) (*exam.Examiner, error) {
		if !e.Always && !policy.Examine.RunsAt(door) {
			return nil, nil
		}
		return e.appoint(ctx, workspace, policy)
	})
}

// examining is [Examiner.In] for a run. The turn gives the run's budget, events and hidden path, and as Update the person's answers.
// Unless flow.yml or the settings name an examiner, there is one only if byDefault is set and a model does the work.
func (t *Team) examining(ctx context.Context, run Turn, byDefault bool) context.Context {
	return exam.With(ctx, func(ctx context.Context, workspace *evidence.Workspace, policy config.Config, door string) (*exam.Examiner, error) {
		e := Examiner{Command: t.settings.ExaminerCommand, Always: t.settings.ExaminerCommand != "", reader: t.givenModel(config.RoleReader), run: run}
		// A flow.yml may have roles of its own by these names.
		_, hasExaminer := policy.Team.Roles[config.RoleExaminer]
		_, hasReader := policy.Team.Roles[config.RoleReader]
		byDefault := byDefault && policy.Examine == nil && !t.hasProgram() && !hasExaminer && !hasReader
		if !e.Always && !byDefault && !policy.Examine.RunsAt(door) || t.settings.StubTool != nil {
			return nil, nil
		}
		named := cmp.Or(policy.Examine, &config.Examine{})
		if e.Model = t.givenModel(config.RoleExaminer); named.Agent.Name+named.Command != "" {
			e.Model = nil
		} else if e.Model == nil && len(named.Model) == 0 {
			e.Model = t.modelFor(config.RoleExaminer)
			policy.Models.Agent = t.roster.Agent
		}
		return e.appoint(ctx, workspace, policy)
	})
}

// share keeps a sitting to a third of a run's limit, so that the work is still done and judged.
func share[N int | float64 | time.Duration](own, run N) N {
	if third := run / 3; run > 0 && (own == 0 || third < own) {
		return cmp.Or(third, run)
	}
	return own
}

func (e Examiner) appoint(ctx context.Context, workspace *evidence.Workspace, policy config.Config) (*exam.Examiner, error) {
	if os.Getenv(examiner.StepVariable) != "" {
		// An examiner that calls flow must not start another.
		return nil, nil
	}
	named := *cmp.Or(policy.Examine, &config.Examine{})
	limits := named.Allowed()
	limits.Steps, limits.Time = share(limits.Steps, e.run.Budget.Steps), share(limits.Time, e.run.Budget.Time)
	own := Budget{Tokens: share(limits.Tokens, e.run.Budget.Tokens), CostUSD: share(limits.CostUSD, e.run.Budget.CostUSD), Steps: limits.Steps + 1}
	seat := examiner.Seat{Workspace: workspace, Sandbox: confine.New(workspace, confineOptions(policy.Models)),
		Hidden: e.run.Hidden, MaxSteps: limits.Steps, Usage: examUsage,
		Allow: func(sitting []evidence.Event, inputTokens int) (int, error) {
			if e.run.Events != nil {
				if most, err := e.run.Budget.allow(e.run.Events(), inputTokens); err != nil || most > 0 {
					return most, err
				}
			}
			return own.allow(sitting, inputTokens)
		}}
	var appointed *exam.Examiner
	switch {
	case e.Command != "":
		appointed = seat.Command(e.Command, true)
	case e.Model != nil:
		appointed = seat.Model(e.Model)
		appointed.Reader = seat.Reader(cmp.Or(e.reader, e.Model))
	case named.Command != "":
		appointed = seat.Command(named.Command, false)
	default:
		chosen, err := chooseExaminer(ctx, policy, named)
		if err != nil && e.Always {
			return nil, fmt.Errorf("%w: %w", exam.ErrAskedInVain, err)
		} else if err != nil {
			return nil, err
		} else if appointed = seat.Agent(chosen.Agent); chosen.For("") != nil {
			appointed = seat.Model(chosen.For(""))
		}
	}
	appointed.IsAsked, appointed.IsConfined, appointed.Time = e.Always, seat.Sandbox.Active(), limits.Time
	appointed.Answers, appointed.Oracle = e.run.Update, *cmp.Or(named.Oracle, new(appointed.Command == ""))
	return appointed, nil
}

// chooseExaminer gives a roster with a model, or else with an agent CLI.
func chooseExaminer(ctx context.Context, policy config.Config, named config.Examine) (*roster.Roster, error) {
	options := roster.Options{Config: policy, Model: strings.Join(named.Model, ","), Getenv: os.Getenv, LookPath: exec.LookPath}
	options.Config.Team.Roles = nil
	if options.HasModels = named.Agent.Name != ""; options.HasModels {
		options.Config.Models.Agent = named.Agent
	}
	chosen, err := roster.Choose(ctx, options)
	if err == nil && chosen.For("") == nil && chosen.Agent.Name == "" {
		return nil, errors.New("there is no examiner; name an agent, a model or a command under `examine:` in flow.yml, or give --examiner-command")
	}
	return chosen, err
}

func examUsage(sitting []evidence.Event) (used evidence.ExamUsage) {
	if all := Account(sitting); len(all) > 0 {
		used = evidence.ExamUsage{Steps: all[0].Steps, InputTokens: all[0].InputTokens, OutputTokens: all[0].OutputTokens, CostUSD: all[0].CostUSD}
	}
	return used
}
