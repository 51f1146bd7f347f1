package gates

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/verdict"
)

// Derive decides again from the content that a result's Facts names. It runs nothing.
func Derive(facts []byte) (evidence.Result, error) {
	decoded, err := decodeFacts(facts)
	if err != nil {
		return evidence.Result{}, err
	}
	return verdict.Decide(decoded), nil
}

func decodeFacts(stored []byte) (verdict.Facts, error) {
	var known verdict.Facts
	if err := json.Unmarshal(stored, &known); err != nil {
		return known, fmt.Errorf("the facts of the verdict are malformed: %w", err)
	}
	if known.Version != verdict.FormatVersion {
		return known, fmt.Errorf("the facts of the verdict have format %d and this flow reads %d; upgrade flow", known.Version, verdict.FormatVersion)
	}
	return known, nil
}

// Amend adds findings to a result, such as a reviewer's. It can lower the verdict and never raise it.
// A result that no judgement made, with no Facts, is decided from its own claims and findings.
func Amend(ctx context.Context, store *evidence.Store, result evidence.Result, findings ...evidence.Finding) (evidence.Result, error) {
	known := verdict.Facts{Version: verdict.FormatVersion, Run: result.ID, Base: result.Base, Tree: result.Tree, Answer: true,
		Checked: result.Claims, Findings: result.Findings, Notes: result.Notes}
	if result.Facts != "" {
		content, err := store.Open(ctx, result.Facts)
		if err != nil {
			return result, err
		}
		defer content.Close()
		stored, err := io.ReadAll(content)
		if err != nil {
			return result, err
		}
		if known, err = decodeFacts(stored); err != nil {
			return result, err
		}
	}
	known.Findings = append(known.Findings, findings...)
	amended, err := decide(ctx, store, known)
	amended.Iterations = result.Iterations
	return amended, err
}
