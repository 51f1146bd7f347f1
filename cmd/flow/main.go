// Command flow decides whether a coding agent's "done" is true.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/bundle"
	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/contract"
	"github.com/flow/flow/cmd/flow/internal/demo"
	"github.com/flow/flow/cmd/flow/internal/exam"
	"github.com/flow/flow/cmd/flow/internal/hook"
	"github.com/flow/flow/cmd/flow/internal/queue"
	"github.com/flow/flow/cmd/flow/internal/read"
	"github.com/flow/flow/cmd/flow/internal/run"
	"github.com/flow/flow/cmd/flow/internal/state"
	"github.com/flow/flow/cmd/flow/internal/verify"
	"github.com/flow/flow/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	app := &cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	code := app.Execute(ctx, rootCommand, os.Args[1:])
	stop()
	os.Exit(code)
}

func rootCommand(app *cli.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "flow",
		Short: `Make a coding agent's "done" mean done`,
		Long: `flow makes a coding agent's "done" mean done. It runs your tests, type checks,
linters and builds itself, and holds the agent's report against what it saw.

Exit status: 0 verified, 1 rejected, 2 unverified, 3 error, 4 paused for a person.`,
		Example: "  flow demo\n  flow verify\n  flow run task.md",
		Version: version.String(),
	}
	cli.Group(root, "Start here:", demo.New(app), hook.NewInit(app), run.NewRun(app), verify.NewVerify(app))
	cli.Group(root, "Read the evidence:", read.NewAsk(app), bundle.New(app), read.NewCompare(app), verify.NewExec(app), read.NewExplain(app),
		read.NewLog(app), read.NewReport(app), read.NewRuns(app), read.NewShow(app), read.NewStats(app), read.NewUI(app))
	cli.Group(root, "Manage runs:", hook.NewAccept(app), queue.NewCancel(app), run.NewDiff(app), exam.New(app), run.NewExplore(app),
		read.NewGC(app), hook.NewPause(app), run.NewResume(app), run.NewUndo(app))
	cli.Group(root, "Set up and connect:", hook.NewDoctor(app), verify.NewGates(app), hook.NewHook(app), hook.NewMCP(app), newVersion(app))
	cli.Group(root, "Databases, contracts and queues:", contract.New(app), state.New(app), queue.NewSubmit(app), queue.NewWorker(app))
	return root
}

type versionJSON struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	Platform string `json:"platform"`
}

func newVersion(app *cli.App) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print flow's version",
		Example: "  flow version",
	}
	return cli.Bind(app.WithJSON(command), app, runVersion)
}

func runVersion(_ context.Context, app *cli.App) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if app.JSON {
		return app.PrintJSON(versionJSON{1, version.String(), platform})
	}
	_, err := fmt.Fprintf(app.Stdout, "flow %s (%s, %s)\n", version.String(), platform, runtime.Version())
	return err
}
