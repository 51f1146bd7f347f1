package judge

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/criteria"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/internal/turns"
)

// addCriteria lists what was asked for. A question or a review asks for no edit, whatever it lists.
func addCriteria(ctx context.Context, w *work.Work, earlier turns.Earlier, f *facts.Facts) {
	if task.ReadOnly(w.Task.Kind) {
		return
	}
	repo := plumbing.Of(w.Workspace)
	asked := criteria.Work{Task: stillAsked(w, earlier), Message: f.Message, Base: w.Base, Tree: w.Tree, Changes: w.Changes,
		Whole: w.Input.Base != "" && w.BaseMissing == "", InTalk: w.Input.Door == config.DoorHook, Edits: f.Diff.Edits}
	if file, err := filepath.Abs(w.Input.TaskName); err == nil {
		if name, inside := disk.Inside(w.Workspace.Root, file); inside {
			asked.TaskFile = filepath.ToSlash(name)
		}
	}
	if f.Reading != nil {
		asked.Read = f.Reading.Criteria
		for _, claim := range f.Reading.Claims {
			if claim.Kind == reading.NotDone {
				asked.Admitted = append(asked.Admitted, claim.Quote)
			}
		}
	}
	if earlier.Origin != "" && earlier.Origin != w.Base.ID {
		var err error
		asked.Earlier, err = w.Workspace.Changes(ctx, earlier.Origin, w.Base.ID)
		asked.Whole = asked.Whole && err == nil
	}
	asked.IsUnseen = func(file string) bool {
		if _, err := os.Lstat(filepath.Join(w.Workspace.Root, file)); err == nil {
			return true
		}
		_, err := repo.Git(ctx, "check-ignore", "--quiet", "--no-index", "--", file)
		return !foundNothing(err)
	}
	asked.IsLink = func(file string) bool {
		files, _ := w.Tree.Files()
		return slices.ContainsFunc(files, func(entry evidence.File) bool { return entry.Path == file && entry.Mode == "120000" })
	}
	asked.Search = func(pattern string) (files []string, ok bool) {
		out, err := repo.Git(ctx, "grep", "-z", "-l", "-I", "-i", "-E", "--no-color", "--no-recurse-submodules", "-e", pattern, string(w.Tree.ID), "--")
		for name := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
			files = append(files, strings.TrimPrefix(name, string(w.Tree.ID)+":"))
		}
		return files, err == nil || foundNothing(err)
	}
	f.Criteria = criteria.Find(asked)
}

// foundNothing tells git's "no" from its failure.
func foundNothing(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

var goesOn = lazy.Regexp(`(?i)^\W*(?:(?:ok(?:ay)?|please|good|great)\W+)*(?:(?:ok(?:ay)?|yes|yep|sure|approved|lgtm|option \w+|the \w+ one)\W*(?:please\W*)?$|` +
	`yes\b|go (?:on|ahead)|continue|proceed|keep going|carry on|try again|(?:do|finish) (?:it|them|all|the (?:rest|remaining))\b)`)

var turnsAway = lazy.Regexp(`(?i)^\W*(?:no|now|make)\b|\b(?:instead|never ?mind|forget|actually|just|only)\b|\?`)

// stillAsked leaves out a conversation's earlier prompts, so that an unmet criterion is not held against a later turn about something else.
// They stay if the latest only tells the agent to go on, or is a short answer before any work was done.
func stillAsked(w *work.Work, earlier turns.Earlier) string {
	const longestAnswer = 15
	latest := earlier.Latest
	if latest == "" || latest == w.Task.Body {
		return w.Task.Body
	}
	answers := earlier.Origin == w.Base.ID && len(strings.Fields(latest)) <= longestAnswer && !turnsAway().MatchString(latest)
	if (answers || goesOn().MatchString(latest)) && intent.Read(latest, "", "").Task.AsksForChange() == intent.No {
		return w.Task.Body
	}
	return latest
}
