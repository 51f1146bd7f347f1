package state

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/statework"
)

func newAssurance(app *cli.App) *cobra.Command {
	return cli.Group(cli.Parent(&cobra.Command{
		Use:     "assurance",
		Short:   "Run a list of verifications, and check that its report is recent",
		Example: "  flow state assurance run --manifest scenarios.json --write-report report.json",
	}), "Commands:", newScenarios(app), newStale(app))
}

// assuranceJSON is what both commands print, as one line, whether or not --json was given.
type assuranceJSON struct {
	AgeMS         *int64               `json:"ageMs,omitempty"`
	Fresh         *bool                `json:"fresh,omitempty"`
	Kind          string               `json:"kind"`
	RunReport     *statework.RunReport `json:"runReport,omitempty"`
	Schema        int                  `json:"schema"`
	SchemaVersion int                  `json:"schemaVersion"`
}

func (a assuranceJSON) print(out io.Writer, ok bool) error {
	a.Schema, a.SchemaVersion = 1, 1
	return cmp.Or(json.NewEncoder(out).Encode(a), cli.Rejected.Unless(ok))
}

type scenariosOptions struct {
	*cli.App
	manifest, output string
	timeout          time.Duration
}

func newScenarios(app *cli.App) *cobra.Command {
	opts := &scenariosOptions{App: app}
	command := &cobra.Command{
		Use:     "run",
		Short:   "Run each scenario of a manifest; exit with 1 unless all exit with 0",
		Example: "  flow state assurance run --manifest scenarios.json --write-report report.json",
	}
	command.Flags().StringVar(&opts.manifest, "manifest", "", "the `file` of scenarios")
	command.Flags().StringVar(&opts.output, "write-report", "", "also save the report in this `file`")
	command.Flags().DurationVar(&opts.timeout, "timeout", 15*time.Minute, "the longest that one scenario may take")
	return bind(app, app.WithJSON(command), opts, runScenarios)
}

func runScenarios(ctx context.Context, opts *scenariosOptions) error {
	if opts.manifest == "" || disk.SameFile(opts.manifest, opts.output) {
		return statework.Usage("give --manifest, and another file for --write-report")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	ran, err := statework.Assure(ctx, program, opts.manifest, opts.timeout, opts.Stderr)
	if err == nil && opts.output != "" {
		err = ran.Write(opts.output)
	}
	if err != nil {
		return err
	}
	return assuranceJSON{Kind: "assurance_run", RunReport: &ran}.print(opts.Stdout, ran.Passed())
}

type staleOptions struct {
	*cli.App
	report     string
	hours      float64
	hoursGiven bool
}

func newStale(app *cli.App) *cobra.Command {
	opts := &staleOptions{App: app}
	command := &cobra.Command{
		Use:     "stale",
		Short:   "Exit with 1 if a report is too old",
		Example: "  flow state assurance stale --report report.json --max-age-hours 24",
		PreRun:  func(command *cobra.Command, _ []string) { opts.hoursGiven = command.Flags().Changed("max-age-hours") },
	}
	command.Flags().StringVar(&opts.report, "report", "", "the `file` that assurance run wrote")
	command.Flags().Float64Var(&opts.hours, "max-age-hours", 0, "the age at which a report is stale")
	return bind(app, app.WithJSON(command), opts, runStale)
}

func runStale(_ context.Context, opts *staleOptions) error {
	if opts.report == "" || opts.hours < 0 || !opts.hoursGiven {
		return statework.Usage("give --report, and --max-age-hours of 0 or more")
	}
	age, err := statework.Age(opts.report, time.Now())
	if err != nil {
		return err
	}
	fresh := age.Hours() <= opts.hours
	return assuranceJSON{Kind: "assurance_stale", Fresh: &fresh, AgeMS: new(age.Milliseconds())}.print(opts.Stdout, fresh)
}
