package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
	"github.com/flow/flow/roles"
)

func NewExplain(app *cli.App) *cobra.Command {
	opts := &reading{App: app}
	return cli.InSource(opts.register(&cobra.Command{
		Use:     "explain [ID]",
		Short:   "Set a run's claims beside their sources and the decisions, unsupported first",
		Example: "  flow explain\n  flow explain 3fa9 --json",
		Args:    cli.Arg(&opts.id, 0),
	}), opts, runExplain)
}

func runExplain(ctx context.Context, source cli.Source, opts *reading) error {
	told, err := story.Read(ctx, source.Store, opts.id, opts.holdouts)
	if err != nil {
		return err
	}
	explanation := told.Explain()
	return opts.print(explanation, func(p view.Printer) { p.Explanation(explanation) })
}

type compareOptions struct {
	reading
	later evidence.RunID
}

func NewCompare(app *cli.App) *cobra.Command {
	opts := &compareOptions{reading: reading{App: app}}
	return cli.InSource(opts.register(&cobra.Command{
		Use:     "compare A [B]",
		Short:   "List what was fixed, introduced and unchanged from run A to B (default: the latest)",
		Example: "  flow compare 3fa9 81c0\n  flow compare 3fa9 --format markdown",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return errors.New("name two runs, as in: flow compare 3fa9 81c0; `flow runs` lists them")
			}
			opts.id = evidence.RunID(args[0])
			return cli.Arg(&opts.later, 0)(command, args[1:])
		},
	}), opts, runCompare)
}

func runCompare(ctx context.Context, source cli.Source, opts *compareOptions) error {
	before, beforeErr := story.Read(ctx, source.Store, opts.id, opts.holdouts)
	after, afterErr := story.Read(ctx, source.Store, opts.later, opts.holdouts)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return err
	}
	comparison, err := story.Compare(ctx, source.Store, before, after)
	if err != nil {
		return err
	}
	return opts.print(comparison, func(p view.Printer) { p.Comparison(comparison) })
}

const maxQuestionSize = 16 << 10

type askOptions struct {
	reading
	question, model string
}

func NewAsk(app *cli.App) *cobra.Command {
	opts := &askOptions{reading: reading{App: app}}
	command := &cobra.Command{
		Use:   `ask [ID] "QUESTION"`,
		Short: "Have a model answer a question from a run's log, with checked citations",
		Long: `Send a run's steps and parts of its output to a model, with a question. flow checks that each
citation in the answer is in the log. It does not check the reasoning.

Exit status: 0 if all citations hold, 2 if one does not or there are none, 3 on an error.`,
		Example: `  flow ask 3fa9 "why was the second attempt rejected?" --model gpt-5`,
		Args:    opts.takeArgs,
	}
	command.Flags().StringVar(&opts.model, "model", "", "the `model` that answers (default: as for flow run)")
	return cli.InSource(opts.register(command), opts, runAsk)
}

func (o *askOptions) takeArgs(_ *cobra.Command, args []string) error {
	// One argument of hex digits is an ID without its question.
	if len(args) == 1 && strings.Trim(args[0], "0123456789abcdef") != "" {
		o.question = args[0]
	} else if len(args) == 2 {
		o.id, o.question = evidence.RunID(args[0]), args[1]
	}
	if strings.TrimSpace(o.question) == "" {
		return errors.New(`give a run and one question in quotes, as in: flow ask 3fa9 "why was it rejected?"`)
	} else if len(o.question) > maxQuestionSize {
		return fmt.Errorf("the question is longer than %d KiB; shorten it", maxQuestionSize>>10)
	}
	return nil
}

func runAsk(ctx context.Context, source cli.Source, opts *askOptions) error {
	told, err := story.Read(ctx, source.Store, opts.id, opts.holdouts)
	if err != nil {
		return err
	}
	// The model comes from flow.yml if there is a repository here, even for a queue's run.
	workspace, err := evidence.Open(ctx, ".")
	if err == nil {
		defer workspace.Close()
	} else if !errors.Is(err, evidence.ErrNotRepository) {
		return err
	}
	asked, notes, err := roles.ChooseModel(ctx, workspace, opts.model)
	for _, note := range notes {
		fmt.Fprintln(opts.Stderr, plain.Line(note, 400))
	}
	if err != nil {
		return err
	}
	answer, err := told.Ask(ctx, source.Store, asked, opts.question)
	if err != nil {
		return err
	}
	return cmp.Or(opts.print(answer, func(p view.Printer) { p.Answer(answer) }), cli.Unverified.Unless(answer.Supported))
}
