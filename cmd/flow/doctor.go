package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles"
)

func doctorCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "doctor",
		GroupID: groupSetup,
		Short:   "Test the hooks, each gate's tools, the databases and the model",
		Long: `Send a test stop through each installed hook's own command line, look for each gate's
programs, and reach the databases and the model. It runs no gate, and exits with 1 if a check fails.`,
		Example: "  flow doctor\n  flow doctor --json",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		checks := append(hooks.Doctor(ctx, workspace), modelChecks(ctx, workspace)...)
		healthy := !slices.ContainsFunc(checks, func(check hooks.Check) bool { return check.Status == hooks.Broken })
		if !*asJSON {
			view.Checks(a.stdout, checks)
		} else if err := a.printJSON(struct {
			Schema int           `json:"schema"`
			OK     bool          `json:"ok"`
			Checks []hooks.Check `json:"checks"`
		}{1, healthy, checks}); err != nil {
			return err
		}
		if !healthy {
			return exitStatus(1)
		}
		return nil
	})
	return command
}

// modelChecks is here because the hooks know nothing of models.
func modelChecks(ctx context.Context, workspace *evidence.Workspace) []hooks.Check {
	// A flow.yml that cannot be read has failed a check of its own.
	policy, err := config.Load(filepath.Join(workspace.Root, config.FileName))
	if err != nil {
		policy = config.Config{}
	}
	probes, err := roles.ProbeModels(ctx, policy.Text)
	failed := func(name string, err error) hooks.Check {
		return hooks.Check{Name: name, Status: hooks.Broken, Detail: plain.Line(mask.Default().String(err.Error()), 600)}
	}
	if err != nil {
		return []hooks.Check{failed("model", err)}
	} else if len(probes) == 0 {
		return []hooks.Check{{Name: "model", Status: hooks.Healthy, Detail: "none is configured; only `flow run` needs one"}}
	}
	// A key that merely happens to be set says nothing about a set-up that uses only the hook.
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
