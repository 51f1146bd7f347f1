// Package health joins the checks of the hooks and of the models, whose packages know nothing of each other.
package health

import (
	"context"
	"os"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles"
)

// Check runs all of `flow doctor`'s checks. A warning is no failure.
func Check(ctx context.Context, workspace *evidence.Workspace) (checks []hooks.Check, ok bool) {
	checks = append(hooks.Doctor(ctx, workspace), checkModels(ctx, workspace)...)
	return checks, !slices.ContainsFunc(checks, func(check hooks.Check) bool { return check.Status == hooks.Broken })
}

func checkModels(ctx context.Context, workspace *evidence.Workspace) []hooks.Check {
	// A flow.yml that cannot be read has failed a check of its own.
	policy, err := config.FromDisk(workspace)
	if err != nil {
		policy = config.Config{}
	}
	probes, err := roles.ProbeModels(ctx, policy.Text)
	if err != nil {
		return []hooks.Check{failed("model", err)}
	} else if len(probes) == 0 {
		return []hooks.Check{{Name: "model", Status: hooks.Healthy, Detail: "none is configured; only `flow run` needs one"}}
	}
	// An API key may be set for other tools, so a model that only a key points to gives a warning.
	wanted := len(policy.Models.Default)+len(policy.Team.Roles) > 0 || os.Getenv("FLOW_MODEL")+os.Getenv("OPENAI_BASE_URL") != ""
	checks := make([]hooks.Check, len(probes))
	for i, probe := range probes {
		switch name := "model " + probe.Name; {
		case probe.IsAgent:
			checks[i] = hooks.Check{Name: "agent " + probe.Name, Status: hooks.Healthy, Detail: "installed; `flow run` would use it"}
		case probe.Err == nil:
			checks[i] = hooks.Check{Name: name, Status: hooks.Healthy, Detail: "answered"}
		default:
			if checks[i] = failed(name, probe.Err); !wanted {
				checks[i].Status = hooks.Warning
			}
		}
	}
	return checks
}

func failed(name string, err error) hooks.Check {
	return hooks.Check{Name: name, Status: hooks.Broken, Detail: plain.Line(mask.Default().String(err.Error()), 600)}
}
