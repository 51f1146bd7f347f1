// Package hooks puts the judge into agent hosts: it answers their hook events, installs and tests
// those hooks, judges commits and pushes for git, and serves flow's tools over MCP.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/conversation"
	"github.com/flow/flow/hooks/internal/guard"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/prose"
)

// A Call is one run of a host's hook.
type Call struct {
	// Host names the host whose settings call the hook. Event is needed only where the payload names none.
	Host, Event string
	// Stdin has the payload. Stdout gets the host's protocol and nothing else.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Stopped, if set, is called once a stop has been decided. It must not keep the host waiting.
	Stopped func(*evidence.Workspace)

	role //nolint:unused // It is read and filled through plumbing.Of.
}

type role = plumbing.Slot[background.Role] //nolint:unused // As its field is.

// Answer handles one event. A fault of flow's own lets the agent go on and tells the person;
// the only errors are an unknown host and an answer that cannot be written.
func Answer(ctx context.Context, call Call) error {
	arrived, role := time.Now(), *plumbing.Of(&call)
	if role.IsJob {
		return conversation.RunJob(ctx, call.Stdin, call.Stdout)
	}
	route, err := host.Named(call.Host)
	if err != nil {
		return err
	}
	payload, readErr := io.ReadAll(io.LimitReader(call.Stdin, host.MaxPayload+1))
	event, err := host.Parse(route, call.Event, payload)
	if role.Waits {
		return answerLater(ctx, call, event, arrived, errors.Join(readErr, err))
	}
	var answer host.Answer
	switch err = errors.Join(readErr, err); {
	case underRun():
		// `flow run` is driving this agent, and judges its work itself.
		err = nil
	case err == nil && event.Kind != host.Ignored:
		answer, err = answerInTime(ctx, call, event, arrived)
	}
	if err != nil {
		// Some hosts give the model what a prompt hook prints. The stop will meet the same fault and say so.
		if answer = (host.Answer{}); event.Kind == host.Stop {
			answer = conversation.Fault(err)
		} else if !errors.Is(err, evidence.ErrNotRepository) {
			fmt.Fprintln(call.Stderr, mask.Default().String(conversation.Fault(err).Notice))
		}
	}
	if answer.Notice = mask.Default().String(answer.Notice); event.Caller.LogsNotices && answer.Notice != "" {
		fmt.Fprintln(call.Stderr, answer.Notice)
	}
	_, err = call.Stdout.Write(event.Caller.Encode(event.Kind, answer))
	return err
}

// answerLater is for the call that waits for a background job. Any fault is left for the stop's own hook to report.
func answerLater(ctx context.Context, call Call, event host.Event, arrived time.Time, err error) error {
	var answer host.Answer
	// A host that runs another's hooks may wait for this one.
	canWake := event.Caller == event.Route && event.Caller.Waking != 0
	if err == nil && canWake && event.Kind == host.Stop && !underRun() {
		// The stop's own hook must not have to share the machine with this one.
		time.Sleep(time.Second / 2)
		if workspace, err := openWorkspace(ctx, event); err == nil {
			defer workspace.Close()
			answer, _ = conversation.Wait(ctx, workspace, event, arrived)
		}
	}
	if answer.Block != "" && event.Caller.Waking == host.ByStatus {
		fmt.Fprintln(call.Stderr, answer.Block)
		return background.ErrWake
	}
	_, err = call.Stdout.Write(event.Caller.Encode(event.Kind, answer))
	return err
}

// answerInTime answers before the host's timeout, which would let the stop through in silence.
func answerInTime(ctx context.Context, call Call, event host.Event, arrived time.Time) (host.Answer, error) {
	if event.Message != "" {
		// This compiles the patterns that read a message while git and the store are being waited for.
		go prose.StanceOf(event.Message)
	}
	workspace, err := openWorkspace(ctx, event)
	if err != nil {
		return host.Answer{}, err
	}
	defer workspace.Close()
	timeout := install.Timeout(workspace.Root, event.Route, event.Caller, event.Kind)
	// The gates end first, then whatever else is running, and last flow stops waiting for it.
	margin := min(timeout/3, 15*time.Second)
	limit := arrived.Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, limit.Add(-margin/2))
	defer cancel()

	type outcome struct {
		answer host.Answer
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- outcome{err: fmt.Errorf("internal error, please report it: %v %s", fault, debug.Stack())}
			}
		}()
		answer, err := dispatch(ctx, workspace, event, arrived, limit.Add(-margin), plumbing.Of(&call).Command)
		done <- outcome{answer, err}
	}()
	var o outcome
	select {
	case o = <-done:
		if call.Stopped != nil && event.Kind == host.Stop && !strings.HasPrefix(event.Session, probeSession) {
			call.Stopped(workspace)
		}
	case <-time.After(time.Until(limit.Add(-margin / 4))):
		o.err = context.DeadlineExceeded
	}
	if event.Kind == host.Stop && errors.Is(o.err, context.DeadlineExceeded) {
		return conversation.TimedOut(ctx, workspace, event), nil
	}
	return o.answer, o.err
}

func dispatch(ctx context.Context, workspace *evidence.Workspace, event host.Event, arrived, deadline time.Time, job []string) (
	host.Answer, error,
) {
	if nonce, ok := strings.CutPrefix(event.Session, probeSession); ok {
		_, err := workspace.Snapshot(ctx)
		return probeAnswer(nonce), err
	}
	talk, err := conversation.Open(ctx, workspace, event, arrived)
	if err != nil {
		return host.Answer{}, err
	}
	defer talk.Close()
	talk.JobCommand = job
	restorePath(ctx, workspace, hookLines(workspace.Root, event.Route)...)
	switch event.Kind {
	case host.Prompt:
		if err := talk.Prompt(ctx); err != nil {
			return host.Answer{}, err
		}
		return talk.News(ctx)
	case host.Reply:
		return host.Answer{}, talk.Reply(ctx)
	case host.PostTool:
		if err := talk.ToolUsed(ctx); err != nil {
			return host.Answer{}, err
		}
		return talk.News(ctx)
	case host.SubtaskStop:
		return talk.SubtaskStop(ctx)
	case host.PreTool:
		return host.Answer{Block: guard.Refusal(workspace.Root, talk.Protected(ctx), event)}, nil
	default:
		return talk.Stop(ctx, deadline)
	}
}

// openWorkspace goes by the payload, since a host's variables may name another work tree.
func openWorkspace(ctx context.Context, event host.Event) (workspace *evidence.Workspace, err error) {
	dirs := event.Dirs
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		if workspace, err = evidence.Open(ctx, workFolder(dir)); err == nil {
			return outOfSubmodule(ctx, workspace, event), nil
		}
	}
	return nil, err
}

// workFolder is dir or, if the agent has removed it or gone into .git, the folder above that.
func workFolder(dir string) string {
	if above, _, inside := strings.Cut(filepath.ToSlash(dir)+"/", "/.git/"); inside {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
			dir = above
		}
	}
	for filepath.Dir(dir) != dir {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// outOfSubmodule returns the project in which a conversation began, if the agent has since gone into one of its submodules.
func outOfSubmodule(ctx context.Context, inner *evidence.Workspace, event host.Event) *evidence.Workspace {
	if link, _ := os.ReadFile(filepath.Join(inner.Root, ".git")); !strings.Contains(string(link), "/modules/") {
		return inner
	}
	outer, err := evidence.Open(ctx, filepath.Dir(inner.Root))
	if err != nil {
		return inner
	}
	if outer = outOfSubmodule(ctx, outer, event); conversation.Begun(ctx, outer, event) {
		inner, outer = outer, inner
	}
	_ = outer.Close()
	return inner
}
