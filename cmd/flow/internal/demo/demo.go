// Package demo is `flow demo`: the real orchestrator, tools and gates on the bundled example. Only the model is scripted.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	example "github.com/flow/flow/examples/demo"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
)

const intro = `This is flow on a temporary copy of a small Go service with a SQLite database.
The model is scripted, and needs no key. The tools, the gates and the verdicts are real.

`

type options struct {
	*cli.App
	keep bool
}

func New(app *cli.App) *cobra.Command {
	opts := &options{App: app}
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch the whole loop on a bundled example, with no key",
		Long: `Run a task on a bundled example with a scripted model. It claims success without evidence
and is rejected; it makes the tests pass while a database row is missing and is rejected
again; then it fixes the fault, is asked about a line that no test runs, tests it and is
verified. It needs Go and git.`,
		Example: "  flow demo\n  flow demo --keep",
	}
	command.Flags().BoolVar(&opts.keep, "keep", false, "keep the example and its store, to look around in")
	return cli.Bind(app.WithJSON(command), opts, runDemo)
}

func runDemo(ctx context.Context, opts *options) error {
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
	fmt.Fprint(opts.Text(), intro)
	progress := view.NewProgress(opts.Text())
	outcome, err := doTask(ctx, dir, progress.Show)
	if progress.Close(); err != nil {
		return err
	} else if !opts.JSON {
		outcome.Usage = nil
	}
	status := opts.PrintOutcome(outcome)
	fmt.Fprintf(opts.Text(), "\n%s\n", next)
	return status
}

// doTask copies the example to dir/shop and does its task, with the store in dir/store.
func doTask(ctx context.Context, dir string, listener func(evidence.Event)) (orchestrator.Outcome, error) {
	for _, program := range []string{"go", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			return orchestrator.Outcome{}, fmt.Errorf("the demo's example is a Go repository, and %s is not on the PATH; install it", program)
		}
	}
	shop := filepath.Join(dir, "shop")
	if err := unpack(ctx, shop); err != nil {
		return orchestrator.Outcome{}, err
	}
	task, err := os.ReadFile(filepath.Join(shop, "task.md"))
	if err != nil {
		return orchestrator.Outcome{}, err
	}
	workspace, err := evidence.OpenAt(ctx, shop, filepath.Join(dir, "store"))
	if err != nil {
		return orchestrator.Outcome{}, err
	}
	defer workspace.Close()
	return orchestrator.Run(ctx, workspace, orchestrator.Options{Task: string(task), Rigorous: true, Team: roles.Settings{Model: newScript()}, Listener: listener})
}

func unpack(ctx context.Context, dir string) error {
	files, err := fs.Sub(example.Shop, "testdata/shop")
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(dir, files), os.Rename(filepath.Join(dir, "go.mod.txt"), filepath.Join(dir, "go.mod"))); err != nil {
		return err
	}
	// The person's own git settings, such as hooks and signing, have no place here.
	repo := git.Command{Dir: dir, NoSettings: true}
	for _, args := range []string{"init -q", "add -A", "-c user.name=flow -c user.email=flow@localhost commit -q -m Start"} {
		if _, err := repo.Output(ctx, strings.Fields(args)...); err != nil {
			return err
		}
	}
	return nil
}
