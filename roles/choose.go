package roles

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/internal/roster"
	"github.com/flow/flow/roles/model"
)

// ChooseModel returns the model that a run would give to a role with none of its own: by the name,
// else by HEAD's flow.yml, else by the environment. The workspace may be nil. The notes say what was chosen unasked.
func ChooseModel(ctx context.Context, workspace *evidence.Workspace, name string) (_ model.Model, notes []string, _ error) {
	var file config.Config
	if workspace != nil {
		head, err := workspace.Resolve(ctx, "HEAD")
		if err == nil {
			file, err = config.FromTree(ctx, workspace, head)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	file.Models.Agent, file.Team.Roles = config.Agent{}, nil
	noAgents := func(string) (string, error) { return "", exec.ErrNotFound }
	chosen, err := roster.Choose(ctx, roster.Options{Config: file, Model: name, Getenv: os.Getenv, LookPath: noAgents})
	if err != nil {
		return nil, nil, err
	} else if chosen.For("") == nil {
		return nil, nil, errors.New("no model is configured; give --model, as in --model gpt-5 with OPENAI_API_KEY set, or set FLOW_MODEL")
	}
	return chosen.For(""), chosen.Notes, nil
}

// A Probe is one try of a model that a run would use, or an agent CLI that was found.
type Probe struct {
	Name    string
	IsAgent bool
	// Err is nil if the model answered.
	Err error
}

const probeTimeout = 30 * time.Second

// ProbeModels sends a few words to each model that a run would use under a flow.yml, which may be empty.
// It returns nothing if there is no model and no agent, and an error if one cannot even be set up.
func ProbeModels(ctx context.Context, flowYML string) ([]Probe, error) {
	policy, err := config.Parse(config.FileName, []byte(flowYML))
	if err != nil {
		return nil, err
	}
	chosen, err := roster.Choose(ctx, roster.Options{Config: policy, Getenv: os.Getenv, LookPath: exec.LookPath})
	if err != nil {
		return nil, err
	}
	var probes []Probe
	if chosen.Agent.Name != "" {
		probes = append(probes, Probe{Name: chosen.Agent.Name, IsAgent: true})
	}
	for _, role := range append([]string{""}, slices.Sorted(maps.Keys(policy.Team.Roles))...) {
		if m := chosen.For(role); m != nil && !slices.ContainsFunc(probes, func(p Probe) bool { return !p.IsAgent && p.Name == m.Name() }) {
			probes = append(probes, Probe{Name: m.Name(), Err: greet(ctx, m)})
		}
	}
	return probes, nil
}

// greet takes the first failure as the answer, since a person is waiting.
func greet(ctx context.Context, m model.Model) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, errors.New("no answer in "+probeTimeout.String()))
	defer cancel()
	_, err := m.Complete(ctx, model.Request{
		Messages: []model.Message{{Role: model.User, Text: "Reply with: ok"}},
		OnRetry:  func(reason string) { giveUp(errors.New(reason)) },
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
