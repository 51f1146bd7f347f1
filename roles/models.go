package roles

import (
	"cmp"
	"context"
	"os"
	"os/exec"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/confine"
	"github.com/flow/flow/roles/internal/roster"
	"github.com/flow/flow/roles/model"
)

func (t *Team) chooseModels(ctx context.Context) (err error) {
	options := roster.Options{
		Config: t.config, Model: t.settings.ModelName, Agent: t.settings.Agent, Getenv: os.Getenv, LookPath: exec.LookPath,
		HasExecutor: t.settings.AgentCommand != "",
	}
	if t.givenModel(config.RoleExecutor) != nil {
		// The caller has done the choosing, so no key is needed for what flow.yml names.
		options.HasExecutor, options.HasModels = true, true
	}
	if t.roster, err = roster.Choose(ctx, options); err != nil {
		return err
	}
	if t.modelFor(config.RoleExecutor) == nil && !t.hasProgram() {
		return ErrNobody
	}
	t.confine = confine.New(t.workspace, confineOptions(t.config.Models))
	return t.prepareOutside()
}

func confineOptions(file config.Models) confine.Options {
	options := confine.Options{Off: !*cmp.Or(file.Confine.Enabled, new(true)), Writable: file.Confine.Writable, KeepEnv: file.Confine.KeepEnv}
	for _, entry := range file.Named {
		options.HideEnv = append(options.HideEnv, entry.KeyEnv)
	}
	return options
}

func (t *Team) givenModel(role string) model.Model {
	if t.settings.ModelFor != nil {
		if given := t.settings.ModelFor(role); given != nil {
			return given
		}
	}
	return t.settings.Model
}

// modelFor returns nil for a role that has no model.
func (t *Team) modelFor(role string) model.Model {
	if given := t.givenModel(role); given != nil {
		return given
	}
	return t.roster.For(role)
}

// Name says who does the work.
func (t *Team) Name() string {
	if t.hasProgram() {
		return plain.Line(cmp.Or(t.settings.AgentCommand, t.roster.Agent.Name), 80)
	}
	return t.modelFor(config.RoleExecutor).Name()
}

// Notes say what was chosen without being asked for.
func (t *Team) Notes() []string { return t.roster.Notes }

func (t *Team) hasProgram() bool { return t.settings.AgentCommand != "" || t.roster.Agent.Name != "" }

// Sandbox confines the commands that run the team's code, such as the gates.
func (t *Team) Sandbox() evidence.Sandbox { return t.sandbox(false) }

func (t *Team) sandbox(readOnly bool) confine.Sandbox {
	if readOnly {
		return t.confine.ReadOnly()
	}
	return t.confine
}

// Close releases what the team's tools hold.
func (t *Team) Close() error { return t.outside.close() }
