package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

func hookCommands(a *app) []*cobra.Command {
	return []*cobra.Command{hookCommand(a), initCommand(a), doctorCommand(a), acceptCommand(a), mcpCommand(a)}
}

func hookCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "hook HOST [EVENT]",
		GroupID: groupSetup,
		Short:   "Answer an agent host's hook event, or git's",
		Long: `Read one event of claude, codex, gemini, copilot, cursor or opencode from stdin and
answer in that host's protocol. ` + "`flow init`" + ` makes the hosts call this.

"git pre-commit" judges the index and "git pre-push" the commits being pushed.
They exit with 1 if the verdict is rejected, and with 0 otherwise.`,
		Example:   "  flow hook claude < payload.json\n  flow hook git pre-commit",
		ValidArgs: []string{"claude", "codex", "gemini", "copilot", "cursor", "opencode", "git"},
	}
	event := command.Flags().String("event", "", "the event's `name`, if the payload and the arguments give none")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a host: %s", strings.Join(command.ValidArgs, ", "))
		}
		if strings.EqualFold(args[0], "git") {
			return a.gitHook(command.Context(), *event, args[1:])
		}
		if a.interactive() {
			return errors.New("a host sends this command a payload on stdin; `flow doctor` tests it")
		}
		if len(args) > 1 {
			*event = args[1]
		}
		return hooks.Answer(command.Context(), hooks.Call{Host: args[0], Event: *event, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr, Stopped: collectDaily})
	}
	return command
}

// interactive reports whether a person can be asked something.
func (a *app) interactive() bool {
	file, ok := a.stdin.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) gitHook(ctx context.Context, event string, args []string) error {
	if len(args) > 0 && (args[0] == "pre-commit" || args[0] == "pre-push") {
		event = args[0]
	} else if len(args) == 2 && event == "" {
		// These are the remote's name and address.
		event = "pre-push"
	} else if len(args) > 0 && event == "" {
		return fmt.Errorf("unknown git hook %q; use pre-commit or pre-push", args[0])
	}
	var refs string
	if event != "pre-commit" && !a.interactive() {
		refs = a.readRefs(event == "pre-push")
	}
	if event == "" && refs != "" {
		event = "pre-push"
	} else if event == "" {
		event = "pre-commit"
	}
	results, err := a.judgeGit(ctx, event, refs)
	var status error
	for _, result := range results {
		if result.Verdict != evidence.Rejected {
			fmt.Fprintf(a.stderr, "flow: %s: %s\n", result.Verdict, plain.Line(result.Summary, 400))
			continue
		}
		view.Result(a.stderr, result)
		fmt.Fprintf(a.stderr, "flow stopped the %s. Fix this, or add --no-verify to go on regardless.\n", strings.TrimPrefix(event, "pre-"))
		status = exitRejected
	}
	if ctx.Err() != nil {
		return exitRejected
	} else if err != nil {
		fmt.Fprintln(a.stderr, "flow: unverified: the work could not be checked:", plain.Line(mask.Default().String(err.Error()), 600))
	}
	return status
}

func (a *app) judgeGit(ctx context.Context, event, refs string) ([]evidence.Result, error) {
	workspace, err := evidence.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	progress := view.NewProgress(a.stderr)
	defer progress.Close()
	return hooks.JudgeGit(ctx, workspace, event, refs, progress.Show)
}

// readRefs reads what git gives a pre-push hook. Unless that is expected, it does not wait on a pipe that stays silent.
func (a *app) readRefs(expected bool) string {
	read := make(chan string, 1)
	go func() {
		data, _ := io.ReadAll(io.LimitReader(a.stdin, maxMessageSize))
		read <- strings.TrimSpace(string(data))
	}()
	if expected {
		return <-read
	}
	select {
	case refs := <-read:
		return refs
	case <-time.After(time.Second):
		return ""
	}
}

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		GroupID: groupSetup,
		Short:   "Let an agent verify its work and read evidence, over MCP on stdio",
		Example: "  flow mcp\n  claude mcp add flow -- flow mcp",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return hooks.ServeMCP(command.Context(), ".", a.stdin, a.stdout)
		},
	}
}
