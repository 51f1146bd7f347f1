// Command flow decides whether a coding agent's "done" is true.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/bundle"
	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/contract"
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
	root.AddGroup(
		&cobra.Group{ID: cli.GroupStart, Title: "Start here:"},
		&cobra.Group{ID: cli.GroupEvidence, Title: "Read the evidence:"},
		&cobra.Group{ID: cli.GroupRuns, Title: "Manage runs:"},
		&cobra.Group{ID: cli.GroupSetup, Title: "Set up and connect:"},
		&cobra.Group{ID: cli.GroupMore, Title: "Databases, contracts and queues:"},
	)
	root.AddCommand(slices.Concat(verify.Commands(app), run.Commands(app), hook.Commands(app), read.Commands(app), queue.Commands(app))...)
	root.AddCommand(bundle.Command(app), state.Command(app), contract.Command(app), versionCommand(app))
	return root
}

type versionJSON struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	Platform string `json:"platform"`
}

func versionCommand(app *cli.App) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		GroupID: cli.GroupSetup,
		Short:   "Print flow's version",
		Example: "  flow version",
		Args:    cobra.NoArgs,
	}
	return cli.Bind(app.WithJSON(command), app, runVersion)
}

func runVersion(_ context.Context, app *cli.App) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	return app.Print(versionJSON{1, version.String(), platform}, func() {
		fmt.Fprintf(app.Stdout, "flow %s (%s, %s)\n", version.String(), platform, runtime.Version())
	})
}
