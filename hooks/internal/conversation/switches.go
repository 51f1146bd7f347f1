package conversation

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

// switches watches the hosts' settings that git ignores, which no tree shows.
type switches struct {
	// Footings are from before the agent's work. Off are the files in which it has taken hooks away since.
	Footings map[string]install.Footing `json:"footings,omitempty"`
	Off      []string                   `json:"off,omitempty"`
}

func (c *conversation) footingOf(path string) install.Footing {
	var content []byte
	// A pipe would never end.
	file := filepath.Join(c.workspace.Root, path)
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		content, _ = os.ReadFile(file)
	}
	return install.FootingOf(path, content)
}

// switchedOff lists the ignored files that have lost their footing.
func (c *conversation) switchedOff(ctx context.Context, footings map[string]install.Footing) []string {
	isIn := func(tree evidence.TreeID, path string) bool {
		_, err := c.workspace.ReadFile(ctx, tree, path)
		return err == nil
	}
	files := slices.Compact(slices.Sorted(slices.Values(install.Files())))
	return lists.Filter(files, func(path string) bool {
		return len(footings[path]) > 0 && footings[path].IsLostIn(c.footingOf(path)) && !isIn(c.tree, path) && !isIn(c.Base, path)
	})
}

// noteSwitches takes the settings at a prompt for the person's, but for what an agent has switched off and nobody has accepted.
func (c *conversation) noteSwitches(ctx context.Context, last stored) {
	now := switches{Footings: map[string]install.Footing{}}
	for _, path := range install.Files() {
		now.Footings[path] = c.footingOf(path)
	}
	for _, path := range c.switchedOff(ctx, last.Switches.Footings) {
		if (!last.OnlyThePersonEdits() || slices.Contains(last.Switches.Off, path)) && !c.isAccepted(ctx)(c.ignoredEdit(path)) {
			now.Footings[path], now.Off = last.Switches.Footings[path], append(now.Off, path)
		}
	}
	c.Switches = now
}

// lookAtSwitches reports whether they have changed since the last prompt or stop.
func (c *conversation) lookAtSwitches(ctx context.Context) bool {
	before := c.Switches.Off
	c.Switches.Off = c.switchedOff(ctx, c.Switches.Footings)
	return !slices.Equal(before, c.Switches.Off)
}

func hookEdit(path string) evidence.Finding {
	return evidence.Finding{Code: finding.ConfigChanged, Verdict: evidence.Unverified, File: path,
		Message: "flow's hooks were edited or turned off in " + path + "; `flow init` puts them back"}
}

func (c *conversation) ignoredEdit(path string) evidence.Finding {
	found := hookEdit(path)
	found.Message, found.Key = "flow's hooks were edited or turned off in "+path+", which git ignores", machine.Digest(found.Code, c.workspace.Root, path)
	return found
}

// hookEdits finds settings that were edited so that later stops would go unjudged.
func (c *conversation) hookEdits(ctx context.Context, base evidence.TreeID) []evidence.Finding {
	findings := lists.Map(c.Switches.Off, c.ignoredEdit)
	// The judge meets any error here again, and reports it.
	changes, _ := c.workspace.Changes(ctx, base, c.tree)
	for _, change := range changes {
		if !slices.Contains(install.Files(), change.Path) {
			continue
		}
		before, _ := c.workspace.ReadFile(ctx, base, change.Path)
		after, _ := c.workspace.ReadFile(ctx, c.tree, change.Path)
		if install.TakesHooksAway(change.Path, before, after) {
			findings = append(findings, hookEdit(change.Path))
		}
	}
	return findings
}
