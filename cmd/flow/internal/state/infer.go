package state

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/statework"
)

const inputUsage = "a `file` of JSON or a log with tool calls, or - for stdin"

func readSample(app *cli.App, path string) (string, error) {
	sample, err := app.ReadText(path, statework.MaxSample)
	if err != nil {
		return "", &state.Error{Code: "INPUT_READ_FAILED", Message: err.Error()}
	}
	return sample, nil
}

func printInference(app *cli.App, inference *state.Inference) error {
	return printMasked(app, inference, func(p view.Printer) { p.StateInference(inference) })
}

type quickOptions struct {
	database
	options                 state.Options
	input, registry, events string
}

func newQuick(app *cli.App) *cobra.Command {
	opts := &quickOptions{database: database{App: app}}
	command := &cobra.Command{
		Use:     "quick",
		Short:   "Infer checks from tool calls, with no registry; the verdict is provisional",
		Example: "  flow state quick --input agent.log --db app.db --export-registry tools.json --emit-events events.ndjson",
	}
	flags := command.Flags()
	opts.register(flags)
	flags.StringVar(&opts.input, "input", "", inputUsage)
	flags.StringVar(&opts.registry, "export-registry", "", "write the confident checks to this `file`")
	flags.StringVar(&opts.events, "emit-events", "", "write events that replay them to this `file`")
	flags.StringVar(&opts.options.WorkflowID, "workflow-id", "quick-verify", "the `id` in those events")
	flags.BoolVar(&opts.options.Overwrites, "allow-overwrites", false, "excuse what a later call overwrote or deleted")
	return bind(app, app.WithJSON(command), opts, runQuick)
}

func runQuick(ctx context.Context, opts *quickOptions) error {
	if opts.input == "" {
		return statework.Usage("give --input")
	} else if err := statework.Distinct(opts.input, opts.file, opts.registry, opts.events); err != nil {
		return err
	}
	sample, err := readSample(opts.App, opts.input)
	if err != nil {
		return err
	}
	db, err := opts.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	inference, err := db.Infer(ctx, sample, opts.options)
	if err != nil {
		return err
	} else if err := statework.Export(inference, opts.registry, opts.events, opts.Stderr); err != nil {
		return err
	}
	return cmp.Or(printInference(opts.App, inference), map[string]error{"fail": cli.Rejected, "uncertain": cli.Unverified}[inference.Verdict])
}

type initOptions struct {
	database
	input, project, workflowID string
}

func newInit(app *cli.App) *cobra.Command {
	opts := &initOptions{database: database{App: app}}
	command := &cobra.Command{
		Use:     "init",
		Short:   "Write a registry for a database's tables, and events from a sample of calls",
		Example: "  flow state init --db app.db --input agent.log",
	}
	opts.register(command.Flags())
	command.Flags().StringVar(&opts.input, "input", "", inputUsage)
	command.Flags().StringVar(&opts.project, "project", ".", "the `folder` in which to make agentskeptic/")
	command.Flags().StringVar(&opts.workflowID, "workflow-id", "sample", "the `id` in the events")
	return bind(app, command, opts, runInit)
}

func runInit(ctx context.Context, opts *initOptions) error {
	db, err := opts.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	sample, err := readSample(opts.App, opts.input)
	if err != nil {
		return err
	}
	calls, err := statework.Init(ctx, db, opts.project, sample, opts.workflowID)
	if err != nil {
		return err
	}
	registry, events := statework.ProjectFiles(opts.project)
	target := "--postgres-url URL"
	if opts.file != "" {
		target = "--db " + plain.Quote(opts.file)
	}
	fmt.Fprintf(opts.Stdout, "wrote %s, with a save and a delete tool for each table that has a key\nwrote %s, with %s\n\n"+
		"Give the tools your own tools' names and parameters, append your calls to the events, and run:\n"+
		"    flow state verify --project %s --workflow-id %s %s\n",
		registry, events, plain.Count(calls, "call"), plain.Quote(opts.project), plain.Quote(opts.workflowID), target)
	return nil
}

type activateOptions struct {
	database
	input, out string
	proof      bool
}

func newActivate(app *cli.App) *cobra.Command {
	opts := &activateOptions{database: database{App: app}}
	command := &cobra.Command{
		Use:     "activate",
		Aliases: []string{"bootstrap"},
		Short:   "Make a verified registry and events from an OpenAI chat completion",
		Long:    "Infer checks from the tool calls of a chat completion. If they pass, write them to a new\nfolder and verify it. Called as bootstrap, it leaves out the proof/ folder.",
		Example: "  flow state activate --input completion.json --db app.db --out checks",
		PreRun:  func(command *cobra.Command, _ []string) { opts.proof = command.CalledAs() != "bootstrap" },
	}
	opts.register(command.Flags())
	command.Flags().StringVar(&opts.input, "input", "", "a `file` with schemaVersion, workflowId and openaiChatCompletion")
	command.Flags().StringVar(&opts.out, "out", "", "the `folder` to create")
	return bind(app, app.WithJSON(command), opts, runActivate)
}

func runActivate(ctx context.Context, opts *activateOptions) error {
	if opts.input == "" || opts.out == "" {
		return statework.Usage("give --input and --out")
	}
	db, err := opts.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	inference, result, err := statework.Activate(ctx, db, opts.input, opts.out, opts.proof)
	if err != nil {
		return err
	} else if result == nil {
		fmt.Fprintln(opts.Stderr, "nothing was written, as the inferred checks did not all pass")
		return cmp.Or[error](printInference(opts.App, inference), cli.Unverified)
	}
	fmt.Fprintln(opts.Stderr, "wrote", opts.out)
	return printResult(opts.App, result)
}
