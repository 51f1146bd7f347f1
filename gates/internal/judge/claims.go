package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plumbing"
)

// addClaims finds the message's claims. It may speak of a conversation's earlier turns, whose work the base holds already.
func addClaims(ctx context.Context, w *work.Work, origin evidence.TreeID, f *facts.Facts) (err error) {
	if f.Claims = claims.Find(f.Message, w.Files(), all.Ecosystems().Tools()); len(f.Claims) == 0 {
		return nil
	}
	f.ChangedEarlier = origin != "" && origin != w.Base.ID && origin != w.Tree.ID
	isFalse := func(claim facts.Claim) bool { return claim.Status == evidence.Contradicted }
	if f.ChangedEarlier && slices.ContainsFunc(f.Claims, isFalse) {
		// An origin that cannot be opened leaves the claims as they are.
		if whole, err := w.From(ctx, origin, ""); err == nil {
			if since := claims.Find(f.Message, whole.Files(), all.Ecosystems().Tools()); !slices.ContainsFunc(since, isFalse) {
				f.Claims = since
			}
		}
	}
	f.Commands, err = otherCommands(ctx, w.Workspace, f)
	return err
}

const (
	runsSearched  = 50
	commandsShown = 20
)

// otherCommands lists the commands beside the gates that were recorded on this tree, and so could support a claim.
func otherCommands(ctx context.Context, workspace *evidence.Workspace, f *facts.Facts) (commands []facts.Run, err error) {
	runs, err := workspace.Store.Runs(ctx, runsSearched)
	if err != nil {
		return nil, err
	}
	// A record is masked, and the message may name its command or one of its tests in full.
	masker := plumbing.Of(workspace.Store).Masker()
	inMessage := func(word string) bool { return strings.Contains(f.Message, word) }
	unmask := func(text string) string { return masker.Guess(text, inMessage) }
	seen := map[string]bool{}
	for _, run := range runs {
		if run.Kind != "exec" && run.ID != f.Run {
			continue
		}
		records, err := workspace.Store.Records(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		for _, record := range slices.Backward(records) {
			onThisTree := !record.Scratch && record.TreeBefore == f.Tree && record.TreeAfter == f.Tree
			isGate := slices.ContainsFunc(f.Gates, func(gate facts.Gate) bool { return gate.Now.Result.Evidence == record.ID })
			if !onThisTree || isGate || seen[record.Command] || len(seen) == commandsShown {
				continue
			}
			seen[record.Command] = true
			command, err := lab.Reread(ctx, workspace.Store, workspace.Root, record, unmask)
			if err != nil {
				return nil, err
			}
			commands = append(commands, command)
		}
	}
	return commands, nil
}

// CheckClaims holds a message against the files alone.
func CheckClaims(w *work.Work, message string) ([]evidence.Claim, []evidence.Finding) {
	tools := all.Ecosystems().Tools()
	checked, findings := claims.Check(claims.Find(w.Unmasked(message), w.Files(), tools), claims.Records{Changed: len(w.Changes) > 0}, tools)
	return checked, slices.DeleteFunc(findings, func(f evidence.Finding) bool { return !finding.Rejects(f) })
}
