// Package hooks puts the judge into agent hosts: it answers their hook events, installs and tests
// those hooks, judges commits and pushes for git, and serves flow's tools over MCP.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
		if all, err := openWorkspaces(ctx, event); err == nil {
			defer all.close()
			answer, _ = conversation.Wait(ctx, all[0], event, arrived)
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
	all, err := openWorkspaces(ctx, event)
	if err != nil {
		return host.Answer{}, err
	}
	defer all.close()
	workspace := all[0]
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
		answer, err := dispatch(ctx, all, conversation.Call{Event: event, Arrived: arrived, JobCommand: plumbing.Of(&call).Command}, limit.Add(-margin))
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

func dispatch(ctx context.Context, all workspaces, call conversation.Call, deadline time.Time) (answer host.Answer, err error) {
	if nonce, ok := strings.CutPrefix(call.Event.Session, probeSession); ok {
		_, err := all[0].Snapshot(ctx)
		return probeAnswer(nonce), err
	}
	talk, err := conversation.Open(ctx, all, call)
	if err != nil {
		return answer, err
	}
	defer talk.Close()
	restorePath(ctx, all[0], hookLines(all[0].Root, call.Event.Route)...)
	if call.Event.Kind != host.PreTool {
		return talk.Answer(ctx, deadline)
	}
	for root, protected := range talk.Protected(ctx) {
		answer.Block = cmp.Or(answer.Block, guard.Refusal(root, protected, call.Event))
	}
	return answer, nil
}
