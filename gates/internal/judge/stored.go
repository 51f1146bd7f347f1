package judge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/rules"
)

// seal decides from the facts as they are, and masks them so that anyone who has the stored form gets the same result.
// A reading of their prose, if there is one, is used again.
func seal(store *evidence.Store, f facts.Facts, reading *rules.Context) (result evidence.Result, stored []byte, err error) {
	if stored, err = json.Marshal(f); err != nil {
		return result, nil, err
	} else if f, err = decode(stored); err != nil {
		return result, nil, err
	} else if reading == nil {
		reading = new(read(&f))
	}
	result, _ = rules.Decide(f, *reading)
	maskers := maskersFor(store, &f)
	if bytes.Equal(maskers.printed.JSON(stored), stored) {
		return result, stored, nil
	}
	masked, err := maskers.hide(f)
	if err == nil {
		err = maskers.keepDecision(&masked, result)
	}
	if err != nil {
		return result, nil, err
	}
	result, _ = rules.Decide(masked, read(&masked))
	stored, err = json.Marshal(masked)
	return result, stored, err
}

func read(f *facts.Facts) rules.Context {
	return rules.Read(f, all.Ecosystems().Tools(), all.Changes())
}

func decode(stored []byte) (f facts.Facts, err error) {
	if err := json.Unmarshal(stored, &f); err != nil {
		return f, fmt.Errorf("the facts of the verdict are malformed: %w", err)
	}
	return f, rules.Check(&f)
}

// Load reads the facts of a result.
func Load(ctx context.Context, records evidence.Records, digest evidence.Digest) (facts.Facts, error) {
	content, err := records.Open(ctx, digest)
	if err != nil {
		return facts.Facts{}, fmt.Errorf("the facts of the verdict: %w", err)
	}
	defer content.Close()
	stored, err := io.ReadAll(content)
	if err != nil {
		return facts.Facts{}, err
	}
	return decode(stored)
}

// Derive decides from stored facts, by the rules that they name.
func Derive(stored []byte) (result evidence.Result, err error) {
	f, err := decode(stored)
	if err == nil {
		result, _ = rules.Decide(f, read(&f))
	}
	return result, err
}

// Amend decides a result again with more assessments and findings. One that no gate judged is decided from its own claims and findings.
func Amend(ctx context.Context, store *evidence.Store, result evidence.Result, assessed []evidence.Criterion, findings []evidence.Finding) (_ evidence.Result, err error) {
	f := facts.Facts{Version: facts.FormatVersion, Rules: rules.Names(), Run: result.ID, Base: result.Base, Tree: result.Tree, Answer: true,
		Checked: result.Claims, Findings: result.Findings, Notes: result.Notes}
	if result.Facts != "" {
		if f, err = Load(ctx, store, result.Facts); err != nil {
			return result, err
		}
	}
	f.Findings = slices.Concat(f.Findings, findings)
	for _, c := range assessed {
		f.Assessed = append(f.Assessed, facts.Assessment{Words: c.Text, Status: c.Status, Evidence: c.Evidence, Reason: c.Reason})
	}
	if d := f.Decided; d != nil {
		alone := facts.Facts{Rules: f.Rules, Answer: true, Findings: findings,
			Today: f.Today, Waivers: f.Waivers, Allowed: f.Allowed, Accepted: f.Accepted}
		more, _ := rules.Decide(alone, read(&alone))
		d.Findings, d.Waived = append(d.Findings, more.Findings...), append(d.Waived, more.Waived...)
	}
	amended, stored, err := seal(store, f, nil)
	if amended.Iterations = result.Iterations; err == nil {
		amended.Facts, err = store.Put(ctx, bytes.NewReader(stored))
	}
	return amended, err
}
