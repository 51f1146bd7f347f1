package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/playback"
)

// saving is the options of every command that makes a cassette.
type saving struct {
	*cli.App
	output, scenario string
}

func (s *saving) register(command *cobra.Command, fallback string) *cobra.Command {
	flags := command.Flags()
	flags.StringVarP(&s.output, "output", "o", "", "the cassette's `file` (default: "+fallback+")")
	flags.StringVar(&s.scenario, "scenario", "", "the scenario's `name`, which selects a contract's overrides (default: from the file's name)")
	return command
}

func (s saving) save(cassette *contract.Cassette) error {
	cassette.Metadata.Scenario = cmp.Or(s.scenario, cassette.Metadata.Scenario)
	if s.output == "" || s.output == "-" {
		content, err := cassette.Encode()
		if err == nil {
			_, err = s.Stdout.Write(content)
		}
		return err
	} else if err := cassette.Save(s.output); err != nil {
		return err
	}
	turns, calls := plain.Count(len(cassette.Turns), "turn"), plain.Count(cassette.Summary.ToolCalls, "tool call")
	fmt.Fprintf(s.Stderr, "flow: wrote %s: %s, %s\n", plain.Text(s.output), turns, calls)
	return nil
}

// CanRecord checks the file of `flow run --record`, if there is one.
func CanRecord(file string) error {
	switch file {
	case "":
		return nil
	case "-":
		return errors.New("--record needs a file; `flow contract export` prints a cassette")
	}
	return contract.CanSave(file)
}

// RecordRun writes the file of `flow run --record`.
func RecordRun(ctx context.Context, app *cli.App, store *evidence.Store, id evidence.RunID, file string) error {
	cassette, _, err := playback.Export(ctx, store, id)
	// A run that failed before any reply must not replace a good recording.
	if err != nil || len(cassette.Turns) < 2 {
		return err
	}
	return saving{App: app, output: file}.save(cassette)
}

type exportOptions struct {
	saving
	id evidence.RunID
}

func newExport(app *cli.App) *cobra.Command {
	opts := &exportOptions{saving: saving{App: app}}
	return cli.InSource(opts.register(&cobra.Command{
		Use:     "export [ID]",
		Short:   "Make a cassette of a `flow run` (default: the latest)",
		Example: "  flow contract export -o tests/scenarios/fix.agentrun.json",
		Args:    cli.Arg(&opts.id, 0),
	}, "stdout"), opts, runExport)
}

func runExport(ctx context.Context, source cli.Source, opts *exportOptions) error {
	cassette, id, err := playback.Export(ctx, source.Store, opts.id)
	if err != nil {
		return err
	} else if len(cassette.Turns) == 0 {
		return fmt.Errorf("run %s holds no agent's turns; name a `flow run` from `flow runs`", id)
	}
	return opts.save(cassette)
}

type importOptions struct {
	saving
	file string
}

func newImport(app *cli.App) *cobra.Command {
	opts := &importOptions{saving: saving{App: app}}
	return cli.Bind(opts.register(&cobra.Command{
		Use:     "import TRANSCRIPT",
		Short:   "Make a cassette of a Claude Code, Codex, Gemini or Copilot transcript",
		Example: "  flow contract import ~/.claude/projects/-home-me-app/SESSION.jsonl -o session.agentrun.json",
		Args:    cli.Arg(&opts.file, 1),
	}, "stdout"), opts, runImport)
}

func runImport(_ context.Context, opts *importOptions) error {
	defer mask.OpenHere().Close()
	read, err := host.ReadTranscript(opts.file)
	if err != nil {
		return err
	} else if len(read.Events) == 0 {
		return fmt.Errorf("%s holds no prompt and no reply yet", opts.file)
	} else if read.Skipped > 0 {
		opts.Warn("skipped " + plain.Count(read.Skipped, "line") + " of malformed JSON")
	}
	cassette := contract.FromEvents(read.Events)
	cassette.Summary.CostUSD = read.CostUSD
	return opts.save(cassette)
}
