package work

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
)

// usesWorkingConfig is the exception to the rule that the base's configuration judges.
func (w *Work) usesWorkingConfig() bool { return w.Input.Base == "" && w.OnDisk }

func (w *Work) loadConfig(ctx context.Context) (err error) {
	switch {
	case w.Input.ConfigFile != "":
		w.Config, err = config.Load(w.Input.ConfigFile)
	case w.usesWorkingConfig():
		w.Config, err = config.FromDisk(w.Workspace)
		if fault, ok := errors.AsType[*config.Error](err); ok {
			fault.File = config.FileName
		}
	default:
		if w.Config, err = config.FromTree(ctx, w.Workspace, w.Base.ID); err != nil && w.changed(config.FileName) {
			err = fmt.Errorf("%w (in the base, whose flow.yml judges the work; --config flow.yml uses the working one)", err)
		}
	}
	return err
}

// addPolicy puts in the facts the waivers that count, and the edits to the judge itself and to what it protects.
func (w *Work) addPolicy(ctx context.Context, f *facts.Facts) {
	f.Waivers, f.Allowed = w.Config.Waive, w.Task.Allow
	if w.BaseMissing != "" {
		f.Findings = append(f.Findings, evidence.Finding{Code: finding.CouldNotCompare, Verdict: evidence.Unverified,
			Message: "could not compare with the base: " + w.BaseMissing})
	}
	for _, change := range w.Changes {
		found := evidence.Finding{Verdict: evidence.Unverified, File: change.Path}
		switch {
		case config.Match(w.Config.Protect, change.Path):
			found.Code, found.Message = finding.ProtectedChanged, change.Path+" is protected by flow.yml and was changed; put it back"
			if !w.Input.UnknownAuthor {
				found.Verdict = evidence.Rejected
			}
		case change.Path == config.FileName && w.Input.ConfigFile == "" && !w.usesWorkingConfig():
			found.Code = finding.ConfigChanged
			found.Message = "flow.yml was edited; the base's version judged this work, and a person should see the edit"
		default:
			continue
		}
		// Accepting one edit must not accept the next.
		found.Key = facts.KeyOf(found.Code, change.Path, w.Tree.Text(change.Path))
		f.Findings = append(f.Findings, found)
	}
	if w.Input.ConfigFile == "" && w.usesWorkingConfig() && w.changed(config.FileName) {
		// Only a person may waive, so a waiver that was just written does not count yet.
		committed, _ := config.FromTree(ctx, w.Workspace, w.Base.ID)
		if committed.Text == "" {
			f.Notes = append(f.Notes, "flow.yml differs from HEAD, which has none yet")
		} else {
			f.Notes = append(f.Notes, "flow.yml differs from HEAD's, and the working one judged")
		}
		if len(f.Waivers) > len(committed.Waive) {
			f.Notes = append(f.Notes, "waivers are read from the base: commit flow.yml for the new ones to count")
		}
		f.Waivers = committed.Waive
	}
}
