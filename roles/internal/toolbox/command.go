package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/roles/internal/loop"
)

const (
	// CommandPrefix starts the ids by which a role cites its commands. They count from 1, so that
	// they are easy to copy, and the same when a run is replayed.
	CommandPrefix = "cmd-"
	maxOutput     = 8000
	maxTimeout    = time.Hour
)

type commandArguments struct {
	Command string `json:"command" jsonschema:"a shell command, run at the repository's root"`
	Seconds int    `json:"timeout_seconds,omitempty"`
}

// Command returns the tool that runs a shell command.
func (b Box) Command() loop.Tool {
	return loop.Typed("run_command", "Run a shell command. The result has an evidence id to cite.", func(ctx context.Context, in commandArguments) (loop.Result, error) {
		if strings.TrimSpace(in.Command) == "" || strings.ContainsRune(in.Command, 0) || len(in.Command) > 100_000 {
			return loop.Result{}, errors.New("give a shell command of up to 100 kB; write longer text with write_file")
		}
		timeout := time.Duration(min(max(in.Seconds, 0), int(maxTimeout.Seconds()))) * time.Second
		return b.execute(ctx, evidence.Command{Line: in.Command, Timeout: timeout})
	})
}

// Declared returns a tool from flow.yml. The model's arguments never become part of the command line.
func (b Box) Declared(spec config.Tool) (loop.Tool, error) {
	return loop.Untyped(spec.Name, cmp.Or(spec.Description, spec.Name), json.RawMessage(spec.Parameters), func(ctx context.Context, arguments json.RawMessage) (loop.Result, error) {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(arguments, &fields); err != nil {
			return loop.Result{}, err
		}
		env := Environment(spec.Env)
		for name, value := range fields {
			text := string(value)
			_ = json.Unmarshal(value, &text)
			if len(text) < 32_000 && !strings.ContainsAny(name, "=\x00") && !strings.ContainsRune(text, 0) {
				env = append(env, "FLOW_ARG_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+text)
			}
		}
		return b.execute(ctx, evidence.Command{Line: spec.Run, Env: env, Stdin: bytes.NewReader(arguments), Timeout: spec.Timeout})
	})
}

// Environment turns a tool's `env:` into NAME=value pairs, with ${VAR} expanded.
func Environment(declared map[string]string) (env []string) {
	for name, value := range declared {
		env = append(env, name+"="+os.ExpandEnv(value))
	}
	return env
}

func (b Box) execute(ctx context.Context, command evidence.Command) (loop.Result, error) {
	command.Run, command.Sandbox, command.Timeout = b.Run, b.Sandbox, cmp.Or(command.Timeout, config.DefaultTimeout)
	command.Env = slices.Concat(command.Env, b.Env, []string{"FLOW_RUN_ID=" + string(b.Run)})
	exec := b.Workspace.Exec
	if b.Room != nil {
		exec = b.Room.Exec
	}
	record, err := exec(ctx, command)
	if err != nil {
		return loop.Result{}, loop.Fatal{Err: err}
	}
	ctx = context.WithoutCancel(ctx)
	output, err := b.Workspace.Store.Excerpt(ctx, record, maxOutput)
	if err != nil {
		return loop.Result{}, loop.Fatal{Err: err}
	}
	status := fmt.Sprintf("exit status %d", record.ExitCode)
	if record.TimedOut {
		status = "timed out after " + plain.Duration(command.Timeout)
	} else if record.Interrupted {
		status = "interrupted, so it may have done part of its work"
	}
	result := loop.Result{Evidence: []evidence.RecordID{record.ID}, Tree: record.TreeAfter, Failed: !record.Succeeded()}
	switch {
	case b.Room != nil:
		result.Tree = ""
	case record.TreeAfter == record.TreeBefore:
	case !b.ReadOnly:
		status += "; it changed files"
	case strings.HasPrefix(record.Confinement, "none"):
		if err := plumbing.Of(b.Workspace).Apply(ctx, record.TreeAfter, record.TreeBefore); err != nil {
			return loop.Result{}, loop.Fatal{Err: fmt.Errorf("a read-only role changed files, and that could not be taken back: %w", err)}
		}
		result.Tree, status = record.TreeBefore, status+"; you may not change files, so its changes were taken back"
	}
	result.Text = fmt.Sprintf("evidence %s%d: %s\n%s", CommandPrefix, len(b.History.Commands())+1, status, plain.Text(output))
	return result, nil
}
