package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/bench/clone"
)

// hook sends one of Claude Code's events.
func (b *bench) hook(ctx context.Context, limit time.Duration, event, key, text string) (clone.Outcome, error) {
	payload, err := json.Marshal(map[string]string{"session_id": "speed", "cwd": b.Dir, "hook_event_name": event, key: text})
	if err != nil {
		return clone.Outcome{}, err
	}
	run, err := b.Run(ctx, limit, string(payload), b.flow, "hook", "claude")
	if err == nil && run.Exit != 0 && run.Exit < clone.TimedOut {
		err = run.Failure("flow hook claude")
	}
	return run, err
}

// turn times the stop of a turn that makes the edits.
func (b *bench) turn(ctx context.Context, limit time.Duration, prompt, message string, edits ...edit) (r result, err error) {
	if _, err := b.hook(ctx, 0, "UserPromptSubmit", "prompt", prompt); err != nil {
		return r, err
	}
	err = b.edited(edits, func() error {
		stop, err := b.hook(ctx, limit, "Stop", "last_assistant_message", message)
		if r = (result{Seconds: stop.Took.Seconds(), Ending: cutShort}); err != nil || stop.Exit >= clone.TimedOut {
			return err
		}
		var answer struct{ Decision string }
		if stop.Stdout != "" {
			if err := json.Unmarshal([]byte(stop.Stdout), &answer); err != nil {
				return fmt.Errorf("the hook's answer: %w\n%s", err, stop.Tail())
			}
		}
		shown, err := b.Must(ctx, `"$1" show --json`, b.flow)
		if err != nil {
			return err
		}
		r, err = judged(shown.Stdout, stop.Took, answer.Decision == "block")
		return err
	})
	return r, err
}

func (b *bench) verify(ctx context.Context, flags []string, edits ...edit) (r result, err error) {
	err = b.edited(edits, func() error {
		run, err := b.Run(ctx, 0, "", slices.Concat([]string{b.flow, "verify", "--json"}, flags)...)
		if err != nil {
			return err
		}
		if run.Exit > 2 {
			return run.Failure("flow verify")
		}
		r, err = judged(run.Stdout, run.Took, run.Exit == 1)
		return err
	})
	return r, err
}

// judged reads the JSON of a judgement.
func judged(output string, took time.Duration, blocked bool) (result, error) {
	var judgement evidence.Result
	if err := json.Unmarshal([]byte(output), &judgement); err != nil {
		return result{}, fmt.Errorf("flow's JSON: %w", err)
	}
	r := result{Seconds: took.Seconds(), Verdict: string(judgement.Verdict), Detail: judgement.Summary, Ending: notFound}
	if blocked {
		r.Ending = byOther
	}
	for _, gate := range judgement.Gates {
		if blocked && gate.Outcome == evidence.Failed && r.Ending != bySelection {
			if r.Ending = byGate; gate.Selected != nil {
				r.Ending = bySelection
			}
		}
		if gate.Selected != nil {
			r.Detail += fmt.Sprintf(" [%d tests of %d]", gate.Selected.Tests, gate.Selected.Of)
		}
	}
	return r, nil
}

// bare times a command without flow. Its failure counts as the given ending.
func (b *bench) bare(ctx context.Context, limit time.Duration, script string, failed ending, edits ...edit) (r result, err error) {
	c := b.checkout
	for _, e := range edits {
		c = c.withEnv("FILE=" + e.path())
	}
	err = b.edited(edits, func() error {
		run, err := c.shell(ctx, limit, script)
		switch r = (result{Seconds: run.Took.Seconds(), Ending: notFound}); {
		case run.Exit == clone.TimedOut:
			r.Ending = cutShort
		case run.Exit > clone.TimedOut:
			return run.Failure(script)
		case run.Exit != 0:
			r.Ending, r.Detail = failed, run.Tail()
		}
		return err
	})
	return r, err
}
