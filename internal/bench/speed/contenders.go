package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
)

// hook sends one of Claude Code's events.
func (b *bench) hook(ctx context.Context, limit time.Duration, event, key, text string) (outcome, error) {
	payload, err := json.Marshal(map[string]string{"session_id": "speed", "cwd": b.dir, "hook_event_name": event, key: text})
	if err != nil {
		return outcome{}, err
	}
	run, err := b.run(ctx, limit, string(payload), b.flow, "hook", "claude")
	if err == nil && run.exit != 0 && run.exit < timedOut {
		err = run.failure("flow hook claude")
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
		if r = (result{Seconds: stop.took.Seconds(), Ending: cutShort}); err != nil || stop.exit >= timedOut {
			return err
		}
		var answer struct{ Decision string }
		if stop.stdout != "" {
			if err := json.Unmarshal([]byte(stop.stdout), &answer); err != nil {
				return fmt.Errorf("the hook's answer: %w\n%s", err, stop.tail())
			}
		}
		shown, err := b.must(ctx, `"$1" show --json`, b.flow)
		if err != nil {
			return err
		}
		r, err = judged(shown.stdout, stop.took, answer.Decision == "block")
		return err
	})
	return r, err
}

func (b *bench) verify(ctx context.Context, flags []string, edits ...edit) (r result, err error) {
	err = b.edited(edits, func() error {
		run, err := b.run(ctx, 0, "", slices.Concat([]string{b.flow, "verify", "--json"}, flags)...)
		if err != nil {
			return err
		}
		if run.exit > 2 {
			return run.failure("flow verify")
		}
		r, err = judged(run.stdout, run.took, run.exit == 1)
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
		switch r = (result{Seconds: run.took.Seconds(), Ending: notFound}); {
		case run.exit == timedOut:
			r.Ending = cutShort
		case run.exit > timedOut:
			return run.failure(script)
		case run.exit != 0:
			r.Ending, r.Detail = failed, run.tail()
		}
		return err
	})
	return r, err
}
