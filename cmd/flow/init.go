package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
)

func initCommand(a *app) *cobra.Command {
	var options hooks.SetupOptions
	command := &cobra.Command{
		Use:     "init",
		GroupID: groupStart,
		Short:   "Write flow.yml and install the stop hook in your agent hosts",
		Long: `Show the gates and the agent hosts that were found, write flow.yml if there is none, and
add flow's hooks to each host's settings. All else in those files stays as it is.`,
		Example: "  flow init\n  flow init --host claude --host git --guard --yes\n  flow init --uninstall",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringSliceVar(&options.Hosts, "host", nil, "a `host`: claude, codex, gemini, copilot, cursor, opencode or git (default: those in use)")
	command.Flags().BoolVar(&options.Guard, "guard", false, "also refuse the agent's edits to protected files and to flow's own configuration")
	command.Flags().BoolVar(&options.Uninstall, "uninstall", false, "take the hooks out again")
	yes, asJSON := yesFlag(command), jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		setup, err := hooks.PlanSetup(ctx, workspace, options)
		if err != nil {
			return err
		}
		out := a.stdout
		if *asJSON {
			out = a.stderr
		}
		view.Setup(out, setup, options.Uninstall)
		if setup.Changes() && !*yes && !a.confirm(ctx, "Make these changes?", true) {
			return errDeclined
		}
		if err := setup.Apply(ctx); err != nil {
			return err
		}
		view.SetupDone(out, setup, options.Uninstall)
		if !*asJSON {
			return nil
		}
		return a.printJSON(struct {
			Schema int `json:"schema"`
			*hooks.Setup
		}{1, setup})
	})
	return command
}

var errDeclined = errors.New("nothing was changed")

func yesFlag(command *cobra.Command) *bool {
	return command.Flags().BoolP("yes", "y", false, "do not ask first; without a terminal nothing is asked")
}

// confirm asks a person, if there is one to ask.
func (a *app) confirm(ctx context.Context, question string, byDefault bool) bool {
	if !a.interactive() {
		return true
	}
	fmt.Fprintf(a.stderr, "\n%s %s ", question, map[bool]string{true: "[Y/n]", false: "[y/N]"}[byDefault])
	agreed := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(a.stdin).ReadString('\n')
		answer := strings.ToLower(strings.TrimSpace(line))
		agreed <- err == nil && (answer == "y" || answer == "yes" || answer == "" && byDefault)
	}()
	select {
	case yes := <-agreed:
		return yes
	case <-ctx.Done():
		return false
	}
}
