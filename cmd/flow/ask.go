package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/story"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
)

const maxQuestionSize = 16 << 10

func askCommand(a *app) *cobra.Command {
	var reading readingFlags
	command := &cobra.Command{
		Use:     `ask [ID] "QUESTION"`,
		GroupID: groupEvidence,
		Short:   "Have a model answer a question from a run's log, with checked citations",
		Long: `Send a run's steps and parts of its output to a model, with a question. flow checks that each
citation in the answer is in the log. It does not check the reasoning.

Exit status: 0 if all citations hold, 2 if one does not or there are none, 3 on an error.`,
		Example: `  flow ask 3fa9 "why was the second attempt rejected?" --model gpt-5`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 || strings.TrimSpace(args[len(args)-1]) == "" || len(args) == 1 && strings.Trim(args[0], "0123456789abcdef") == "" {
				return errors.New(`give a run and one question in quotes, as in: flow ask 3fa9 "why was it rejected?"`)
			} else if len(args[len(args)-1]) > maxQuestionSize {
				return fmt.Errorf("the question is longer than %d KiB; shorten it", maxQuestionSize>>10)
			}
			return nil
		},
	}
	reading.register(command)
	name := command.Flags().String("model", "", "the `model` that answers (default: as for flow run)")
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		events, err := story.Load(ctx, store, optionalID(args[:len(args)-1]), reading.holdouts)
		if err != nil {
			return err
		}
		asked, err := a.chooseModel(ctx, *name)
		if err != nil {
			return err
		}
		answer, err := story.Ask(ctx, store, events, asked, args[len(args)-1])
		if err != nil {
			return err
		} else if err := printReading(a, reading.format, answer, view.Answer); err != nil || answer.Supported {
			return err
		}
		return exitUnverified
	})
	return command
}

// chooseModel reads flow.yml if there is a repository here.
func (a *app) chooseModel(ctx context.Context, name string) (model.Model, error) {
	workspace, err := evidence.Open(ctx, ".")
	if err == nil {
		defer workspace.Close()
	} else if !errors.Is(err, evidence.ErrNotRepository) {
		return nil, err
	}
	chosen, notes, err := roles.ChooseModel(ctx, workspace, name)
	for _, note := range notes {
		fmt.Fprintln(a.stderr, plain.Line(note, 400))
	}
	return chosen, err
}
