package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/story"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/report"
)

const (
	formatText     = "text"
	formatMarkdown = "markdown"
	formatJSON     = "json"
	formatHTML     = "html"
)

// readingFlags are shared by the commands that read a run.
type readingFlags struct {
	format   string
	holdouts bool
}

func (f *readingFlags) register(command *cobra.Command, more ...string) {
	formats := append([]string{formatText, formatMarkdown, formatJSON}, more...)
	command.Flags().StringVar(&f.format, "format", formatText, "the `form` of the output: "+strings.Join(formats, ", "))
	command.Flags().BoolVar(&f.holdouts, "holdouts", false, "show the held-out checks of a finished run")
	asJSON := jsonFlag(command)
	command.PreRunE = func(*cobra.Command, []string) error {
		if f.format = strings.ToLower(strings.TrimSpace(f.format)); f.format == "md" {
			f.format = formatMarkdown
		}
		switch {
		case !slices.Contains(formats, f.format):
			return fmt.Errorf("--format is %q; use one of %s", f.format, strings.Join(formats, ", "))
		case *asJSON && f.format != formatJSON && command.Flags().Changed("format"):
			return fmt.Errorf("--json and --format %s ask for different things; give one", f.format)
		case *asJSON || f.format == formatJSON:
			f.format, *asJSON = formatJSON, true
		}
		return nil
	}
}

func (f *readingFlags) tell(ctx context.Context, store *evidence.Store, id evidence.RunID) (story.Story, error) {
	events, err := story.Load(ctx, store, id, f.holdouts)
	if err != nil {
		return story.Story{}, err
	}
	return story.Tell(ctx, store, events)
}

// A readable is a result that has a form for a pull request.
type readable interface{ Markdown() string }

func printReading[T readable](a *app, format string, value T, asText func(io.Writer, T)) (err error) {
	switch format {
	case formatJSON:
		return a.printJSON(value)
	case formatMarkdown:
		_, err = io.WriteString(a.stdout, value.Markdown())
	default:
		asText(a.stdout, value)
	}
	return err
}

func showCommand(a *app) *cobra.Command {
	var reading readingFlags
	command := &cobra.Command{
		Use:     "show [ID]",
		GroupID: groupEvidence,
		Short:   "Tell a run step by step (default: the latest), or show one record",
		Example: "  flow show\n  flow show 3fa9 --format markdown\n  flow show --format html > /tmp/report.html\n  flow show ev-3f9a1c",
		Args:    cobra.MaximumNArgs(1),
	}
	reading.register(command, formatHTML)
	full := command.Flags().Bool("full", false, "cut no step's input, actions or result")
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		id := optionalID(args)
		if strings.HasPrefix(string(id), "ev-") {
			return a.showRecord(ctx, store, evidence.RecordID(id), reading.format)
		}
		told, err := reading.tell(ctx, store, id)
		if err != nil {
			return err
		} else if reading.format == formatHTML && told.HoldsOut {
			return errors.New("the report would show this run's held-out checks; add --holdouts if it is for a person")
		} else if told.Kind == "exec" && len(told.Records) == 1 && reading.format == formatText {
			return a.showRecord(ctx, store, told.Records[0].ID, formatText)
		}
		return a.printStory(ctx, store, told, reading.format, *full)
	})
	return command
}

func (a *app) printStory(ctx context.Context, store *evidence.Store, told story.Story, format string, full bool) error {
	switch format {
	case formatJSON:
		return a.printJSON(told)
	case formatMarkdown:
		text, err := told.Markdown(ctx, store)
		fmt.Fprint(a.stdout, text)
		return err
	case formatHTML:
		return report.Write(ctx, a.stdout, store, told.ID, treesOf(ctx, told.ID))
	}
	view.Story(a.stdout, told, full)
	return nil
}

func (a *app) showRecord(ctx context.Context, store *evidence.Store, id evidence.RecordID, format string) error {
	const outputShown = 4000
	record, err := store.Record(ctx, id)
	if err != nil {
		return err
	} else if err := story.CheckReadable(ctx, store, record); err != nil {
		return err
	}
	switch format {
	case formatJSON:
		return a.printJSON(struct {
			Schema int `json:"schema"`
			evidence.Record
		}{1, record})
	case formatMarkdown:
		alone := story.Story{Result: evidence.Result{ID: record.Run}, Kind: "exec", Status: evidence.Finished, Records: []evidence.Record{record}}
		return a.printStory(ctx, store, alone, format, false)
	case formatHTML:
		return fmt.Errorf("a report is of a whole run: flow show %s --format html", record.Run)
	}
	output, err := store.Excerpt(ctx, record, outputShown)
	view.Record(a.stdout, record, output)
	return err
}

func explainCommand(a *app) *cobra.Command {
	var reading readingFlags
	command := &cobra.Command{
		Use:     "explain [ID]",
		GroupID: groupEvidence,
		Short:   "Set a run's claims beside their sources and the decisions, unsupported first",
		Example: "  flow explain\n  flow explain 3fa9 --json",
		Args:    cobra.MaximumNArgs(1),
	}
	reading.register(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		told, err := reading.tell(ctx, store, optionalID(args))
		if err != nil {
			return err
		}
		return printReading(a, reading.format, told.Explain(), view.Explanation)
	})
	return command
}
