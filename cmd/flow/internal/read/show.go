package read

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
)

const (
	formatText     = "text"
	formatMarkdown = "markdown"
	formatJSON     = "json"
	formatHTML     = "html"
)

// reading is the options of every command that reads one run.
type reading struct {
	*cli.App
	id       evidence.RunID
	format   string
	holdouts bool
}

func (r *reading) register(command *cobra.Command, moreFormats ...string) *cobra.Command {
	formats := append([]string{formatText, formatMarkdown, formatJSON}, moreFormats...)
	command.Flags().StringVar(&r.format, "format", formatText, "the `form` of the output: "+strings.Join(formats, ", "))
	command.Flags().BoolVar(&r.holdouts, "holdouts", false, "show the held-out checks of a finished run")
	command.PreRunE = func(*cobra.Command, []string) error {
		if r.format = strings.ToLower(strings.TrimSpace(r.format)); r.format == "md" {
			r.format = formatMarkdown
		}
		if !slices.Contains(formats, r.format) {
			return fmt.Errorf("--format is %q; use one of %s", r.format, strings.Join(formats, ", "))
		} else if r.JSON && r.format != formatJSON && command.Flags().Changed("format") {
			return fmt.Errorf("--json and --format %s ask for different things; give one", r.format)
		}
		r.JSON = r.JSON || r.format == formatJSON
		return nil
	}
	return r.WithJSON(command)
}

// print is [cli.App.Print] for a result that also has a form for a pull request.
func (r *reading) print(value interface{ Markdown() string }, text func(view.Printer)) error {
	if r.format != formatMarkdown {
		return r.Print(value, text)
	}
	_, err := io.WriteString(r.Stdout, value.Markdown())
	return err
}

type showOptions struct {
	reading
	full bool
}

func NewShow(app *cli.App) *cobra.Command {
	opts := &showOptions{reading: reading{App: app}}
	command := &cobra.Command{
		Use:     "show [ID]",
		Short:   "Tell a run step by step (default: the latest), or show one record",
		Example: "  flow show\n  flow show 3fa9 --format markdown\n  flow show --format html > /tmp/report.html\n  flow show ev-3f9a1c",
		Args:    cli.Arg(&opts.id, 0),
	}
	command.Flags().BoolVar(&opts.full, "full", false, "cut no step's input, actions or result")
	return cli.InSource(opts.register(command, formatHTML), opts, runShow)
}

func runShow(ctx context.Context, source cli.Source, opts *showOptions) error {
	if strings.HasPrefix(string(opts.id), "ev-") {
		return showRecord(ctx, source.Store, evidence.RecordID(opts.id), opts.reading)
	}
	told, err := story.Read(ctx, source.Store, opts.id, opts.holdouts)
	switch {
	case err != nil:
		return err
	case opts.format == formatHTML:
		return writeReport(ctx, opts.Stdout, source, told.ID, opts.holdouts)
	case opts.format == formatMarkdown:
		return printMarkdown(ctx, opts.Stdout, source.Store, told)
	case told.Kind == "exec" && len(told.Records) == 1 && !opts.JSON:
		return showRecord(ctx, source.Store, told.Records[0].ID, opts.reading)
	}
	return opts.Print(told, func(p view.Printer) { p.Story(told, opts.full) })
}

func printMarkdown(ctx context.Context, out io.Writer, store *evidence.Store, told story.Story) error {
	text, err := told.Markdown(ctx, store)
	fmt.Fprint(out, text)
	return err
}

func showRecord(ctx context.Context, store *evidence.Store, id evidence.RecordID, opts reading) error {
	const outputShown = 4000
	record, err := story.LoadRecord(ctx, store, id)
	switch {
	case err != nil:
		return err
	case opts.JSON:
		return opts.PrintJSON(cli.RecordJSON{Schema: 1, Record: record})
	case opts.format == formatMarkdown:
		alone := story.Story{Result: evidence.Result{ID: record.Run}, Kind: "exec", Status: evidence.Finished, Records: []evidence.Record{record}}
		return printMarkdown(ctx, opts.Stdout, store, alone)
	case opts.format == formatHTML:
		return fmt.Errorf("a report is of a whole run: flow show %s --format html", record.Run)
	}
	output, err := store.Excerpt(ctx, record, outputShown)
	view.To(opts.Stdout).Record(record, output)
	return err
}

type logOptions struct {
	*cli.App
	id  evidence.RecordID
	raw bool
}

func NewLog(app *cli.App) *cobra.Command {
	opts := &logOptions{App: app}
	command := &cobra.Command{
		Use:     "log EVIDENCE_ID",
		Short:   "Print the output of a recorded command",
		Example: "  flow log ev-3f9a1c\n  flow log --raw ev-3f9a1c | less -R",
		Args:    cli.Arg(&opts.id, 1),
	}
	command.Flags().BoolVar(&opts.raw, "raw", false, "print the stored bytes, with their escape sequences")
	return cli.InSource(command, opts, runLog)
}

func runLog(ctx context.Context, source cli.Source, opts *logOptions) error {
	record, err := story.LoadRecord(ctx, source.Store, opts.id)
	if err != nil {
		return err
	}
	output, err := source.Store.Open(ctx, record.Output)
	if err != nil {
		return err
	}
	defer output.Close()
	if opts.raw {
		_, err = io.Copy(opts.Stdout, output)
		return err
	}
	return plain.Copy(opts.Stdout, output)
}
