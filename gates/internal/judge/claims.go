package judge

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// addClaims finds the message's claims. It may speak of a conversation's earlier turns, whose work the base holds already.
func addClaims(ctx context.Context, w *work.Work, origin evidence.TreeID, f *facts.Facts) (err error) {
	tools, read := all.Ecosystems().Tools(), claimsRead(w.Workspace.Store, f)
	if f.Claims = claims.Find(f.Message, w.Files(), tools, read...); len(f.Claims) == 0 {
		return nil
	}
	f.ChangedEarlier = origin != "" && origin != w.Base.ID && origin != w.Tree.ID
	isFalse := func(claim facts.Claim) bool { return claim.Status == evidence.Contradicted }
	whole := w
	if f.ChangedEarlier && (slices.ContainsFunc(f.Claims, isFalse) || slices.ContainsFunc(f.Claims, claims.AsksGit)) {
		// An origin that cannot be opened leaves the claims as they are.
		if opened, err := w.From(ctx, origin, ""); err == nil {
			whole = opened
		}
	}
	if whole != w && slices.ContainsFunc(f.Claims, isFalse) {
		if since := claims.Find(f.Message, whole.Files(), tools, read...); !slices.ContainsFunc(since, isFalse) {
			f.Claims = since
		}
	}
	f.Suite = claims.SuiteOf(f.Claims, w.Tree, f.Gates, tools)
	if err := addGit(ctx, whole, f); err != nil {
		return err
	}
	f.Commands, err = otherCommands(ctx, w.Workspace, f)
	return err
}

// gitAtStop holds git's state at a work tree's last stop that asked for it, for the judgement that follows in the background.
const gitAtStop = memo.Table[gitSeen]("git-at-stop/1")

type gitSeen struct {
	// For is the key of the tree and the message.
	For string
	Git *facts.Git
}

// addGit reads git's state, if a claim is about it.
func addGit(ctx context.Context, w *work.Work, f *facts.Facts) (err error) {
	if !slices.ContainsFunc(f.Claims, claims.AsksGit) {
		return nil
	}
	store, root := w.Workspace.Store, w.Workspace.Root
	key := facts.KeyOf(string(w.Tree.ID), plumbing.Of(store).Masker().String(f.Message))
	if w.Input.InCopy {
		if seen, _, err := gitAtStop.Get(ctx, store, root); err != nil || seen.For == key {
			f.Git = seen.Git
			return err
		}
	}
	repository := claims.Repository{Work: w.Files(), Workspace: w.Workspace, BaseID: w.Base.ID, TreeID: w.Tree.ID, KnownStart: w.Input.Base != ""}
	state, err := repository.Read(ctx, f.Claims)
	if err != nil {
		f.Notes = append(f.Notes, "the claims about git were not checked: "+plain.Line(err.Error(), 200))
		return context.Cause(ctx)
	}
	if f.Git, state.Elsewhen = state, whyElsewhen(w); w.Input.Door != config.DoorHook || state.Elsewhen != "" {
		return nil
	}
	return gitAtStop.Put(ctx, store, root, gitSeen{key, state})
}

// whyElsewhen says why git's present state may not be the one that the message speaks of, or gives "".
func whyElsewhen(w *work.Work) string {
	// git sets this for each of its hooks.
	if _, underGit := os.LookupEnv("GIT_PREFIX"); underGit || os.Getenv("GIT_INDEX_FILE") != "" {
		return "git has called flow, and may be about to commit or push"
	} else if !w.OnDisk || w.Input.Tree != "" || w.BaseMissing != "" {
		return "the work tree is not what is judged, so git's state may be another by now"
	}
	return ""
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

// CheckClaims holds a message against the files alone. What it says of git is left to the judgement of the whole work.
func CheckClaims(w *work.Work, message string) ([]evidence.Claim, []evidence.Finding) {
	tools := all.Ecosystems().Tools()
	checked, findings := claims.Check(claims.Find(w.Unmasked(message), w.Files(), tools), claims.Records{Changed: len(w.Changes) > 0, InScope: true}, tools)
	return checked, slices.DeleteFunc(findings, func(f evidence.Finding) bool { return !finding.Rejects(f) })
}
