package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/statework"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/mask"
)

const exitDrift exitStatus = 4

// printMasked prints a value that holds text from calls or rows.
func (a *app) printMasked(value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return a.printJSON(json.RawMessage(mask.Default().JSON(encoded)))
}

func stateLoopCommand(a *app) *cobra.Command {
	var workflow workflowFlags
	command := &cobra.Command{
		Use:     "loop",
		Short:   "Verify, save the run, and compare it with the one before",
		Example: "  flow state loop --workflow-id order-42 --project . --db app.db",
	}
	workflow.register(command.Flags())
	keep := command.Flags().Int("max-history-runs", 100, "how many runs to keep, over all workflows")
	asJSON := jsonFlag(command)
	command.RunE = a.stateRun(func(ctx context.Context) error {
		if *keep < 1 {
			return statework.Usage("--max-history-runs must be 1 or more")
		}
		result, err := workflow.verify(ctx)
		if err != nil {
			return err
		}
		saved, comparison, err := statework.Record(result, workflow.events, *keep)
		if err == nil && *asJSON {
			err = a.printMasked(struct {
				*state.Result
				Comparison statework.Comparison `json:"comparison"`
				RunRef     string               `json:"runRef"`
			}{result, comparison, saved})
		} else if err == nil {
			view.StateLoop(a.stdout, result, comparison, saved)
		}
		return cmp.Or(err, verdictStatus(result.Verdict()))
	})
	return command
}

func stateEnforceCommand(a *app) *cobra.Command {
	var workflow workflowFlags
	var enforcement statework.Enforcement
	command := &cobra.Command{
		Use:   "enforce",
		Short: "Verify, and exit with 4 if the outcome drifted from a committed baseline",
		Example: "  flow state enforce --workflow-id order-42 --project . --db app.db --create-baseline\n" +
			"  flow state enforce --workflow-id order-42 --project . --db app.db",
	}
	flags := command.Flags()
	workflow.register(flags)
	flags.StringVar(&enforcement.File, "baseline", "", "the baseline `file` (default baseline.json beside the registry)")
	flags.BoolVar(&enforcement.Create, "create-baseline", false, "store this outcome as the baseline")
	flags.BoolVar(&enforcement.Accept, "accept-drift", false, "replace the baseline with this outcome")
	flags.StringVar(&enforcement.Reason, "reason", "", "why the drift is accepted")
	flags.StringVar(&enforcement.Owner, "owner", "", "who accepts it")
	flags.StringVar(&enforcement.Hash, "hash", "", "the hash that the drift report gave")
	flags.IntVar(&enforcement.Version, "state-version", 0, "the state version that the drift report gave")
	asJSON := jsonFlag(command)
	command.RunE = a.stateRun(func(ctx context.Context) error {
		if err := enforcement.Validate(); err != nil {
			return err
		}
		result, err := workflow.verify(ctx)
		if err != nil {
			return err
		}
		enforcement.File = cmp.Or(enforcement.File, filepath.Join(filepath.Dir(workflow.registry), "baseline.json"))
		report, err := enforcement.Apply(result)
		if err == nil && *asJSON {
			err = a.printMasked(report)
		} else if err == nil {
			view.StateResult(a.stdout, result)
			view.StateBaseline(a.stdout, report, enforcement.File)
		}
		if err == nil && report.Drift {
			return exitDrift
		}
		return cmp.Or(err, verdictStatus(result.Verdict()))
	})
	return command
}

func assuranceCommand(a *app) *cobra.Command {
	return stateGroup(&cobra.Command{
		Use:     "assurance",
		Short:   "Run a list of verifications, and check that its report is recent",
		Example: "  flow state assurance run --manifest scenarios.json --write-report report.json",
	}, assuranceRunCommand(a), assuranceStaleCommand(a))
}

// printAssurance writes one line, whether or not --json was given.
func (a *app) printAssurance(kind string, ok bool, fields map[string]any) error {
	fields["schema"], fields["schemaVersion"], fields["kind"] = 1, 1, kind
	if err := json.NewEncoder(a.stdout).Encode(fields); err != nil || ok {
		return err
	}
	return exitRejected
}

func assuranceRunCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "run",
		Short:   "Run each scenario of a manifest; exit with 1 unless all exit with 0",
		Example: "  flow state assurance run --manifest scenarios.json --write-report report.json",
	}
	manifest := command.Flags().String("manifest", "", "the `file` of scenarios")
	output := command.Flags().String("write-report", "", "also save the report in this `file`")
	timeout := command.Flags().Duration("timeout", 15*time.Minute, "the longest that one scenario may take")
	jsonFlag(command)
	command.RunE = a.stateRun(func(ctx context.Context) error {
		if *manifest == "" || statework.SameFile(*manifest, *output) {
			return statework.Usage("give --manifest, and another file for --write-report")
		}
		program, err := os.Executable()
		if err != nil {
			return err
		}
		report, err := statework.Assure(ctx, program, *manifest, *timeout, a.stderr)
		if err == nil && *output != "" {
			err = report.Write(*output)
		}
		if err != nil {
			return err
		}
		return a.printAssurance("assurance_run", report.Passed(), map[string]any{"runReport": report})
	})
	return command
}

func assuranceStaleCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "stale",
		Short:   "Exit with 1 if a report is too old",
		Example: "  flow state assurance stale --report report.json --max-age-hours 24",
	}
	report := command.Flags().String("report", "", "the `file` that assurance run wrote")
	hours := command.Flags().Float64("max-age-hours", 0, "the age at which a report is stale")
	jsonFlag(command)
	command.RunE = a.stateRun(func(context.Context) error {
		if *report == "" || *hours < 0 || !command.Flags().Changed("max-age-hours") {
			return statework.Usage("give --report, and --max-age-hours of 0 or more")
		}
		age, err := statework.Age(*report, time.Now())
		if err != nil {
			return err
		}
		fresh := age.Hours() <= *hours
		return a.printAssurance("assurance_stale", fresh, map[string]any{"fresh": fresh, "ageMs": age.Milliseconds()})
	})
	return command
}
