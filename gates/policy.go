package gates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
)

func (j *judgement) findTrees(ctx context.Context) (err error) {
	onDisk := j.request.Snapshot
	if onDisk == "" {
		if onDisk, err = j.workspace.Snapshot(ctx); err != nil {
			return err
		}
	}
	tree := onDisk
	if j.request.Tree != "" && j.request.Tree != string(onDisk) {
		if tree, err = j.workspace.Resolve(ctx, j.request.Tree); err != nil {
			return err
		}
	}
	j.onDisk = tree == onDisk
	base := tree
	if j.request.Base != string(tree) {
		if base, err = j.resolveBase(ctx); err != nil {
			return err
		}
	}
	j.tree = snapshot.Open(ctx, j.workspace, tree)
	if j.base = j.tree; base != tree {
		j.base = snapshot.Open(ctx, j.workspace, base)
	}
	j.changes, err = j.workspace.Changes(ctx, base, tree)
	j.setAsideDependencies()
	return err
}

func (j *judgement) resolveBase(ctx context.Context) (evidence.TreeID, error) {
	base, err := j.workspace.Resolve(ctx, cmp.Or(j.request.Base, "HEAD"))
	if !errors.Is(err, evidence.ErrUnknownRevision) {
		return base, err
	}
	if shallow, _ := plumbing.Of(j.workspace).Git(ctx, "rev-parse", "--is-shallow-repository"); !strings.HasPrefix(string(shallow), "true") {
		return "", fmt.Errorf("the base %w; check its spelling, or fetch it", err)
	}
	j.baseMissing = fmt.Sprintf("the base %s is not in this shallow clone; fetch it with `git fetch --unshallow`", j.request.Base)
	return j.workspace.Resolve(ctx, "HEAD")
}

// usesWorkingConfig is the exception to the rule that the base's configuration judges.
func (j *judgement) usesWorkingConfig() bool { return j.request.Base == "" && j.onDisk }

func (j *judgement) loadConfig(ctx context.Context) (err error) {
	switch {
	case j.request.ConfigFile != "":
		j.config, err = config.Load(j.request.ConfigFile)
	case j.usesWorkingConfig():
		j.config, err = config.Load(filepath.Join(j.workspace.Root, config.FileName))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if fault, ok := errors.AsType[*config.Error](err); ok {
			fault.File = config.FileName
		}
	default:
		if j.config, err = config.FromTree(ctx, j.workspace, j.base.ID); err != nil && j.changed(config.FileName) {
			err = fmt.Errorf("%w (in the base, whose flow.yml judges the work; --config flow.yml uses the working one)", err)
		}
	}
	return err
}

func (j *judgement) changed(path string) bool {
	for _, change := range j.changes {
		if change.Path == path {
			return true
		}
	}
	return false
}

// checkPolicy finds edits to the judge itself, and to what it protects.
func (j *judgement) checkPolicy(ctx context.Context) {
	known := &j.facts
	known.Waivers, known.Allowed = j.config.Waive, j.task.Allow
	if j.baseMissing != "" {
		known.Findings = append(known.Findings, evidence.Finding{Code: verdict.CouldNotCompare, Verdict: evidence.Unverified,
			Message: "could not compare with the base: " + j.baseMissing})
	}
	for _, change := range j.changes {
		finding := evidence.Finding{Verdict: evidence.Unverified, File: change.Path}
		switch {
		case config.Match(j.config.Protect, change.Path):
			finding.Code, finding.Message = verdict.ProtectedChanged, change.Path+" is protected by flow.yml and was changed; put it back"
			if !j.request.UnknownAuthor {
				finding.Verdict = evidence.Rejected
			}
		case change.Path == config.FileName && j.request.ConfigFile == "" && !j.usesWorkingConfig():
			finding.Code, finding.Message = verdict.ConfigChanged, "flow.yml was edited; the base's version judged this work, and a person should see the edit"
		default:
			continue
		}
		// Accepting one edit must not accept the next.
		finding.Key = verdict.KeyOf(finding.Code, change.Path, j.tree.Text(change.Path))
		known.Findings = append(known.Findings, finding)
	}
	if j.request.ConfigFile == "" && j.usesWorkingConfig() && j.changed(config.FileName) {
		// A waiver is a person's say, so one that was just written does not count yet.
		committed, _ := config.FromTree(ctx, j.workspace, j.base.ID)
		known.Notes = append(known.Notes, "flow.yml differs from HEAD's, and the working one judged")
		if committed.Text == "" {
			known.Notes[len(known.Notes)-1] = "flow.yml differs from HEAD, which has none yet"
		}
		if len(known.Waivers) > len(committed.Waive) {
			known.Notes = append(known.Notes, "waivers are read from the base: commit flow.yml for the new ones to count")
		}
		known.Waivers = committed.Waive
	}
}
