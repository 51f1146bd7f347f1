package roles

import (
	"context"
	"errors"
	"os"
	"os/exec"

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
