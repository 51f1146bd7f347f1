package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/statework"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/textfile"
)

func (a *app) readSample(path string) (sample string, err error) {
	if path != "-" {
		sample, err = textfile.Read(path, statework.MaxSample)
	} else if data, readErr := io.ReadAll(io.LimitReader(a.stdin, statework.MaxSample+1)); len(data) > statework.MaxSample {
		err = textfile.TooLarge("stdin", statework.MaxSample)
	} else {
		sample, err = textfile.Decode("stdin", data)
		err = cmp.Or(readErr, err)
	}
	if err != nil {
		return "", &state.Error{Code: "INPUT_READ_FAILED", Message: err.Error()}
	}
	return sample, nil
}

func (a *app) printInference(inference *state.Inference, asJSON bool) error {
	if asJSON {
		return a.printMasked(inference)
	}
	view.StateInference(a.stdout, inference)
	return nil
}

func stateQuickCommand(a *app) *cobra.Command {
	var database databaseFlags
	var options state.Options
	command := &cobra.Command{
		Use:     "quick",
		Short:   "Infer checks from tool calls, with no registry; the verdict is provisional",
		Example: "  flow state quick --input agent.log --db app.db --export-registry tools.json --emit-events events.ndjson",
	}
	flags := command.Flags()
	database.register(flags)
	input := flags.String("input", "", "a `file` of JSON or a log with tool calls, or - for stdin")
	registry := flags.String("export-registry", "", "write the confident checks to this `file`")
	events := flags.String("emit-events", "", "write events that replay them to this `file`")
	flags.StringVar(&options.WorkflowID, "workflow-id", "quick-verify", "the `id` in those events")
	flags.BoolVar(&options.Overwrites, "allow-overwrites", false, "excuse what a later call overwrote or deleted")
	asJSON := jsonFlag(command)
	command.RunE = a.stateRun(func(ctx context.Context) error {
		if *input == "" {
			return statework.Usage("give --input")
		} else if err := statework.Distinct(*input, database.file, *registry, *events); err != nil {
			return err
		}
		sample, err := a.readSample(*input)
		if err != nil {
			return err
		}
		return database.use(ctx, func(db *state.DB) error {
			inference, err := db.Infer(ctx, sample, options)
			if err != nil {
				return err
			} else if err := statework.Export(inference, *registry, *events, a.stderr); err != nil {
				return err
			}
			return cmp.Or(a.printInference(inference, *asJSON), map[string]error{"fail": exitRejected, "uncertain": exitUnverified}[inference.Verdict])
		})
	})
	return command
}

func stateInitCommand(a *app) *cobra.Command {
	var database databaseFlags
	command := &cobra.Command{
		Use:     "init",
		Short:   "Write a registry for a database's tables, and events from a sample of calls",
		Example: "  flow state init --db app.db --input agent.log",
	}
	database.register(command.Flags())
	input := command.Flags().String("input", "", "a `file` of JSON or a log with tool calls, or - for stdin")
	project := command.Flags().String("project", ".", "the `folder` in which to make agentskeptic/")
	workflow := command.Flags().String("workflow-id", "sample", "the `id` in the events")
	command.RunE = a.stateRun(func(ctx context.Context) error {
		return database.use(ctx, func(db *state.DB) (err error) {
			var sample string
			if *input != "" {
				if sample, err = a.readSample(*input); err != nil {
					return err
				}
			}
			calls, err := statework.Init(ctx, db, *project, sample, *workflow)
			if err != nil {
				return err
			}
			registry, events := statework.ProjectFiles(*project)
			target := "--postgres-url URL"
			if database.file != "" {
				target = "--db " + plain.Quote(database.file)
			}
			fmt.Fprintf(a.stdout, "wrote %s, with a save and a delete tool for each table that has a key\nwrote %s, with %s\n\n"+
				"Give the tools your own tools' names and parameters, append your calls to the events, and run:\n"+
				"    flow state verify --project %s --workflow-id %s %s\n",
				registry, events, plain.Count(calls, "call"), plain.Quote(*project), plain.Quote(*workflow), target)
			return nil
		})
	})
	return command
}

func stateActivateCommand(a *app) *cobra.Command {
	var database databaseFlags
	command := &cobra.Command{
		Use:     "activate",
		Aliases: []string{"bootstrap"},
		Short:   "Make a verified registry and events from an OpenAI chat completion",
		Long:    "Infer checks from the tool calls of a chat completion. If they pass, write them to a new\nfolder and verify it. Called as bootstrap, it leaves out the proof/ folder.",
		Example: "  flow state activate --input completion.json --db app.db --out checks",
	}
	database.register(command.Flags())
	input := command.Flags().String("input", "", "a `file` with schemaVersion, workflowId and openaiChatCompletion")
	out := command.Flags().String("out", "", "the `folder` to create")
	asJSON := jsonFlag(command)
	command.RunE = a.stateRun(func(ctx context.Context) error {
		if *input == "" || *out == "" {
			return statework.Usage("give --input and --out")
		}
		return database.use(ctx, func(db *state.DB) error {
			inference, result, err := statework.Activate(ctx, db, *input, *out, command.CalledAs() != "bootstrap")
			if err != nil {
				return err
			} else if result == nil {
				fmt.Fprintln(a.stderr, "nothing was written, as the inferred checks did not all pass")
				return cmp.Or[error](a.printInference(inference, *asJSON), exitUnverified)
			}
			fmt.Fprintln(a.stderr, "wrote", *out)
			return a.printStateResult(result, *asJSON)
		})
	})
	return command
}
