package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/demo"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/internal/plain"
)

const demoIntro = `This is flow on a temporary copy of a small Go service with a SQLite database.
The model is scripted, and needs no key. The tools, the gates and the verdicts are real.

`

type demoOptions struct {
	*cli.App
	keep bool
}

func NewDemo(app *cli.App) *cobra.Command {
	opts := &demoOptions{App: app}
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch the whole loop on a bundled example, with no key",
		Long: `Run a task on a bundled example with a scripted model. It claims success without evidence
and is rejected; it makes the tests pass while a database row is missing and is rejected
again; then it fixes the fault and is verified. It needs Go and git.`,
		Example: "  flow demo\n  flow demo --keep",
	}
	command.Flags().BoolVar(&opts.keep, "keep", false, "keep the example and its store, to look around in")
	return cli.Bind(app.WithJSON(command), opts, runDemo)
}

func runDemo(ctx context.Context, opts *demoOptions) error {
	dir, err := os.MkdirTemp("", "flow-demo-")
	if err != nil {
		return err
	}
	next := "Next, in a repository of your own: flow verify, or flow run task.md"
	if opts.keep {
		shop, store := plain.Quote(filepath.Join(dir, "shop")), plain.Quote(filepath.Join(dir, "store"))
		next = fmt.Sprintf("Look around: cd %s && FLOW_HOME=%s flow show", shop, store)
	} else {
		defer os.RemoveAll(dir)
	}
	// The progress is what the demo is for, so it goes where the verdict does.
	fmt.Fprint(opts.Text(), demoIntro)
	progress := view.NewProgress(opts.Text())
	outcome, err := demo.Run(ctx, dir, progress.Show)
	if progress.Close(); err != nil {
		return err
	} else if !opts.JSON {
		outcome.Usage = nil
	}
	status := printOutcome(opts.App, outcome)
	fmt.Fprintf(opts.Text(), "\n%s\n", next)
	return status
}
