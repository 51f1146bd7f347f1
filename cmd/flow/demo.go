package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/demo"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/internal/plain"
)

const demoIntro = `This is flow on a temporary copy of a small Go service with a SQLite database.
The model is scripted, and needs no key. The tools, the gates and the verdicts are real.

`

func demoCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "demo",
		GroupID: groupStart,
		Short:   "Watch the whole loop on a bundled example, with no key",
		Long: `Run a task on a bundled example with a scripted model. It claims success without evidence
and is rejected; it makes the tests pass while a database row is missing and is rejected
again; then it fixes the fault and is verified. It needs Go and git.`,
		Example: "  flow demo\n  flow demo --keep",
		Args:    cobra.NoArgs,
	}
	keep := command.Flags().Bool("keep", false, "keep the example and its store, to look around in")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		dir, err := os.MkdirTemp("", "flow-demo-")
		if err != nil {
			return err
		}
		if !*keep {
			defer os.RemoveAll(dir)
		}
		// The story is the demo's output, so it goes where the verdict does.
		out := a.stdout
		if *asJSON {
			out = a.stderr
		}
		fmt.Fprint(out, demoIntro)
		progress := view.NewProgress(out)
		outcome, err := demo.Run(command.Context(), dir, progress.Show)
		progress.Close()
		if err != nil {
			return err
		}
		if !*asJSON {
			outcome.Usage = nil
		}
		status := a.printOutcome(outcome, *asJSON)
		if *keep {
			fmt.Fprintf(out, "\nLook around: cd %s && FLOW_HOME=%s flow show\n", plain.Quote(filepath.Join(dir, "shop")), plain.Quote(filepath.Join(dir, "store")))
		} else {
			fmt.Fprintln(out, "\nNext, in a repository of your own: flow verify, or flow run task.md")
		}
		return status
	}
	return command
}
