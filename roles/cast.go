package roles

import (
	"cmp"
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/model"
)

// A cast is who plays the roles.
type cast struct{ model model.Model }

func (t *Team) chooseCast(context.Context) (err error) {
	if t.model = t.settings.Model; t.model == nil && t.settings.ModelName != "" {
		t.model, err = model.Open(model.Settings{Model: t.settings.ModelName})
	}
	if worker, _ := t.modelFor("executor"); err == nil && worker == nil && t.settings.AgentCommand == "" {
		return ErrNobody
	}
	return err
}

// modelFor returns nil for a role that has no model.
func (t *Team) modelFor(role string) (model.Model, error) {
	if t.settings.ModelFor != nil {
		if given := t.settings.ModelFor(role); given != nil {
			return given, nil
		}
	}
	return t.model, nil
}

// Name says who does the work.
func (t *Team) Name() string {
	if t.hasProgram() {
		return plain.Line(cmp.Or(t.settings.Agent, t.settings.AgentCommand), 80)
	}
	worker, _ := t.modelFor("executor")
	return worker.Name()
}

// Notes say what was chosen without being asked for.
func (t *Team) Notes() []string { return nil }

func (t *Team) hasProgram() bool { return t.settings.AgentCommand != "" }

// Sandbox confines the commands that run the team's code, such as the gates.
func (t *Team) Sandbox() evidence.Sandbox { return t.sandbox(false) }

func (t *Team) sandbox(bool) evidence.Sandbox { return nil }

// Close releases what the team's tools hold.
func (t *Team) Close() error { return nil }
