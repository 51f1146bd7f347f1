package lab

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/setup"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
)

// SetupOf identifies all that some gates could read beside the tree, which is the work tree's snapshot.
func SetupOf(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID, gates []config.Gate) (string, error) {
	survey, err := setup.Open(ctx, workspace, snapshot.Open(ctx, workspace, tree), askIn(ctx, workspace.Store))
	if err != nil {
		return "", err
	}
	all := setup.Parts{}
	for _, spec := range gates {
		fingerprint, err := survey.Of(ctx, spec)
		if err != nil {
			return "", err
		}
		addSetup(all, spec, fingerprint)
	}
	return all.Sum(), nil
}

// Setup is what SetupOf gave for this lab's gates before any of them ran.
func (l *Lab) Setup() string {
	all := setup.Parts{}
	for _, g := range l.gates {
		addSetup(all, g.Spec, g.fingerprint)
	}
	return all.Sum()
}

func addSetup(all setup.Parts, gate config.Gate, fingerprint setup.Fingerprint) {
	all[fmt.Sprintf("%q %q %q %q", gate.Run, gate.Dir, gate.Kind, gate.Report)] += fingerprint.Shared.Sum() + fingerprint.Own.Sum()
}

// InstalledSince reports whether the gates' packages, local settings or programs changed between a time and this judgement.
func (l *Lab) InstalledSince(since time.Time) bool { return l.survey.InstalledSince(since) }

// Settle notes what the gates have written in the work tree, so that it does not end their passes.
func (l *Lab) Settle(ctx context.Context) {
	if len(l.ranInPlace) > 0 {
		_ = l.survey.Settle(ctx, l.ranInPlace) // Without it, the gates only run again.
	}
}

// askIn gives no answer for a program that fails.
func askIn(ctx context.Context, store *evidence.Store) eco.Ask {
	return func(answers memo.Table[[]string], key, dir, program string, args ...string) []string {
		lines, found, _ := answers.Get(ctx, store, key)
		if found {
			return lines
		}
		command := exec.CommandContext(ctx, program, args...)
		command.Dir = dir
		if out, err := command.Output(); err == nil {
			lines = strings.Split(strings.TrimSpace(string(out)), "\n")
			_ = answers.Put(ctx, store, key, lines)
		}
		return lines
	}
}
