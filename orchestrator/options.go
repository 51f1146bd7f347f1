// Package orchestrator does a task until it is proved. [Run] is all that most programs need.
//
// A run's whole state is its event log: a pure function of the log says what happens next. So a
// run can be stopped anywhere and taken up by [Resume], or be made by [Create] and moved on one
// [Step] at a time, on any machine that has its store and its tree.
package orchestrator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
)

// DefaultMaxIterations is the number of attempts when nothing sets one.
const DefaultMaxIterations = 5

// Options describe a run. All but Team, Listener and Ask are kept in its log when it is created,
// and are ignored by [Resume] and [Step].
type Options struct {
	// Task is the text of a task file, front matter included.
	Task string
	// TaskName is the task's path, if it has one. Messages use it, and linked images are found from it.
	TaskName string
	// Base is the revision or snapshot to start from. It defaults to the work tree as it is.
	// [Run] takes another only with Worktree.
	Base string
	// MaxIterations overrides the task's and flow.yml's.
	MaxIterations int
	// Budget overrides flow.yml's, limit by limit.
	Budget roles.Budget
	// ApprovePlan pauses the run until a person has approved its plan.
	ApprovePlan bool
	// Worktree leaves the work tree alone, and puts the result on a branch.
	Worktree bool
	// Rigorous holds the work to what was asked: the verifier must give a verdict, on the whole and on each criterion.
	// `flow run` sets it. Without it, a model that is scripted for the plainer reports keeps working.
	Rigorous bool

	// Team says who does the work.
	Team roles.Settings
	// Listener gets each event as it happens.
	Listener func(evidence.Event)
	// Ask puts a question to a person. If it is nil, or answers "", the run pauses.
	Ask func(ctx context.Context, question string) (answer string, err error)
}

// setupVersion changes when an older flow could no longer continue a run.
const setupVersion = 1

// A setup is the Data of a run's start event: its options, resolved.
type setup struct {
	Version       int          `json:"version"`
	TaskName      string       `json:"task_name,omitempty"`
	Kind          string       `json:"kind"`
	MaxIterations int          `json:"max_iterations"`
	Budget        roles.Budget `json:"budget"`
	// Before are the roles that run once, and After those that inspect each attempt.
	Before      []string `json:"before,omitempty"`
	After       []string `json:"after,omitempty"`
	MaxHops     int      `json:"max_hops,omitempty"`
	ApprovePlan bool     `json:"approve_plan,omitempty"`
	Worktree    bool     `json:"worktree,omitempty"`
	Rigorous    bool     `json:"rigorous,omitempty"`
	Stubbed     bool     `json:"stubbed,omitempty"`
	// Examined says that the run has an exam if a model does the work, though flow.yml asks for none.
	Examined bool `json:"examined,omitempty"`
	// Hidden is the task's path in the repository, if it has held-out checks.
	Hidden string   `json:"hidden,omitempty"`
	Images []image  `json:"images,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// These let Resume go on as the run began. Step never reads them.
	ModelName    string `json:"model,omitempty"`
	Agent        string `json:"agent,omitempty"`
	AgentCommand string `json:"agent_command,omitempty"`
	// HadExaminer says that an examiner command was given. It is not kept, so that a run from elsewhere cannot start one.
	HadExaminer bool `json:"had_examiner,omitempty"`
	// GivenModel says that the model was a Go value, which has no name to be opened by.
	GivenModel bool `json:"given_model,omitempty"`
	// TaskPath is where to find the secrets that the log masks in the task, and SecretCommand says that AgentCommand had some.
	TaskPath      string `json:"task_path,omitempty"`
	SecretCommand bool   `json:"secret_command,omitempty"`
}

type image struct {
	MediaType string          `json:"media_type"`
	Content   evidence.Digest `json:"content"`
}

// Create records a run and does none of it. It needs no model or agent.
func Create(ctx context.Context, workspace *evidence.Workspace, options Options) (evidence.RunID, error) {
	start, err := startEvent(ctx, workspace, options)
	if err != nil {
		return "", err
	}
	id := plumbing.Of(workspace.Store).NewRunID()
	return id, workspace.Store.Continue(id, options.Listener).Append(ctx, start)
}

func startEvent(ctx context.Context, workspace *evidence.Workspace, options Options) (evidence.Event, error) {
	name := cmp.Or(options.TaskName, "the task")
	parsed, err := task.Parse(name, options.Task)
	if err != nil {
		return evidence.Event{}, err
	} else if parsed.Shown() == "" {
		return evidence.Event{}, fmt.Errorf("%s is empty; write what is to be done in it", name)
	} else if b := options.Budget; options.MaxIterations < 0 || b.Tokens < 0 || b.Steps < 0 || b.Time < 0 || !(b.CostUSD >= 0) {
		return evidence.Event{}, errors.New("a limit cannot be negative")
	}
	start := evidence.Start{Kind: "run", Title: parsed.Title, Task: parsed.Text, Commit: plumbing.Of(workspace).Head(ctx), Dir: workspace.Root}
	if options.Base == "" {
		start.Base, err = workspace.Snapshot(ctx)
	} else {
		start.Base, err = workspace.Resolve(ctx, options.Base)
	}
	if err != nil {
		return evidence.Event{}, err
	} else if options.Worktree && start.Commit == "" {
		return evidence.Event{}, errors.New("--worktree needs a commit to branch from; make the first one, or leave the flag out")
	}
	policy, err := config.FromTree(ctx, workspace, start.Base)
	if err != nil {
		return evidence.Event{}, err
	}
	start.Policy = policy.Text
	resolved := newSetup(options, parsed, policy)
	if err := resolved.readTaskFolder(ctx, workspace, parsed); err != nil {
		return evidence.Event{}, err
	}
	data, err := json.Marshal(resolved)
	return evidence.Event{Type: evidence.EventStart, Start: &start, Tree: start.Base, Data: data}, err
}

func newSetup(options Options, parsed task.Task, policy config.Config) setup {
	given, configured := options.Budget, policy.Team.Budget
	s := setup{
		Version: setupVersion, TaskName: options.TaskName, Kind: parsed.Classify(),
		MaxIterations: cmp.Or(options.MaxIterations, *cmp.Or(parsed.MaxIterations, policy.MaxIterations, new(DefaultMaxIterations))),
		Budget: roles.Budget{Tokens: cmp.Or(given.Tokens, configured.Tokens), CostUSD: cmp.Or(given.CostUSD, configured.CostUSD),
			Time: cmp.Or(given.Time, configured.Time), Steps: cmp.Or(given.Steps, configured.Steps)},
		Worktree: options.Worktree, Rigorous: options.Rigorous, Stubbed: options.Team.StubTool != nil, GivenModel: options.Team.Model != nil,
		ModelName: options.Team.ModelName, Agent: options.Team.Agent, AgentCommand: options.Team.AgentCommand,
		HadExaminer:   options.Team.ExaminerCommand != "",
		SecretCommand: mask.Default().String(options.Team.AgentCommand) != options.Team.AgentCommand,
	}
	if task.ReadOnly(s.Kind) {
		return s
	}
	stages := policy.Team.Stages
	s.Examined = s.Rigorous && stages == nil && s.Kind != task.Trivial
	if stages == nil {
		stages = map[string][]string{
			task.Trivial:        {config.RoleExecutor},
			task.Implementation: {config.RoleExplorer, config.RoleExecutor, config.RoleVerifier},
			task.Complex:        {config.RoleExplorer, config.RolePlanner, config.RoleExecutor, config.RoleVerifier, config.RoleReviewer},
		}[s.Kind]
	}
	at := slices.Index(stages, config.RoleExecutor)
	s.Before, s.After, s.ApprovePlan = slices.Clone(stages[:at]), stages[at+1:], options.ApprovePlan
	if s.ApprovePlan && !slices.Contains(s.Before, config.RolePlanner) {
		s.Before = append(s.Before, config.RolePlanner)
	}
	if router := policy.Team.Router; router != nil {
		s.MaxHops = router.MaxHops
	}
	return s
}

// readTaskFolder settles what depends on where the task file lies.
func (s *setup) readTaskFolder(ctx context.Context, workspace *evidence.Workspace, parsed task.Task) error {
	dirs := []string{workspace.Root}
	if path, err := filepath.Abs(s.TaskName); err == nil && s.TaskName != "" {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			s.TaskPath = resolved
			path, dirs = resolved, []string{filepath.Dir(resolved), workspace.Root}
		}
		holdsOut := slices.ContainsFunc(parsed.Gates, func(g config.Gate) bool { return g.Holdout }) ||
			slices.ContainsFunc(parsed.State, func(c config.StateCheck) bool { return c.Holdout })
		if name, inside := disk.Inside(workspace.Root, path); holdsOut && inside {
			s.Hidden = filepath.ToSlash(name)
			s.Notes = append(s.Notes, s.Hidden+" has held-out checks and lies in the repository, where an agent's shell can read it; keep it outside")
		}
	}
	images, notes := readImages(parsed.ImageLinks(), dirs...)
	s.Notes = append(s.Notes, notes...)
	for _, picture := range images {
		digest, err := workspace.Store.Put(ctx, bytes.NewReader(picture.Data))
		if err != nil {
			return err
		}
		s.Images = append(s.Images, image{picture.MediaType, digest})
	}
	return nil
}
