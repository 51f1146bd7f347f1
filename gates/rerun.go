package gates

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
)

// A Rerun judges the tree of an earlier run afresh, by that run's task and policy. Close it after use.
type Rerun struct {
	// Gates and Queries are all that Judge may run.
	Gates   []Gate
	Queries []string

	workspace *evidence.Workspace
	request   Request
	hasBase   bool
}

// NewRerun runs nothing yet. The base may be empty, if the workspace does not have it.
func NewRerun(ctx context.Context, workspace *evidence.Workspace, start evidence.Start, base, tree evidence.TreeID) (*Rerun, error) {
	r := &Rerun{workspace: workspace, hasBase: base != "", request: Request{
		Base: string(cmp.Or(base, tree)), Tree: string(tree), Task: start.Task, Message: start.Message, Fresh: true, Door: Door(start.Kind),
	}}
	// The base's own file is better than the log's copy, in which secrets are masked.
	if own, err := config.FromTree(ctx, workspace, cmp.Or(base, tree)); err != nil || mask.Default().String(own.Text) != start.Policy {
		file, err := os.CreateTemp("", "flow-policy-*.yml")
		if err != nil {
			return nil, err
		}
		r.request.ConfigFile = file.Name()
		if _, err := file.WriteString(start.Policy); cmp.Or(err, file.Close()) != nil {
			r.Close()
			return nil, fmt.Errorf("cannot write %s", file.Name())
		}
	}
	if err := r.plan(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Rerun) plan(ctx context.Context) error {
	w, err := r.request.open(ctx, r.workspace)
	if err != nil {
		return err
	}
	for _, check := range slices.Concat(w.Config.State, w.Task.State) {
		r.Queries = append(r.Queries, fmt.Sprintf("%s: %s", check.DB, cmp.Or(check.Query, check.Table, check.Name)))
	}
	plan, err := w.Plan()
	r.Gates = slices.DeleteFunc(plan.Gates, func(gate Gate) bool { return !config.RunsAt(gate.When, w.Input.Door) })
	return err
}

// Close removes the copy of the policy.
func (r *Rerun) Close() {
	if r.request.ConfigFile != "" {
		_ = os.Remove(r.request.ConfigFile)
	}
}

// Judge runs the gates, and says how they ended otherwise than in the earlier result.
func (r *Rerun) Judge(ctx context.Context, earlier evidence.Result, listener func(evidence.Event)) (now evidence.Result, differences []string, err error) {
	request := r.request
	// This is a verification, whichever door's gates it runs.
	request.Log, err = r.workspace.Store.Begin(ctx, evidence.Start{Kind: string(DoorVerify), Title: "rerun of " + string(earlier.ID), Task: request.Task,
		Message: request.Message, Base: evidence.TreeID(request.Base), Commit: plumbing.Of(r.workspace).Head(ctx), Dir: r.workspace.Root}, listener)
	if err != nil {
		return now, nil, err
	}
	if now, err = Judge(ctx, r.workspace, request); err != nil {
		return now, nil, cmp.Or(request.Log.End(ctx, nil, err), err)
	}
	for _, then := range earlier.Gates {
		i := slices.IndexFunc(now.Gates, func(gate evidence.GateResult) bool { return gate.Name == then.Name })
		if i < 0 {
			i = slices.IndexFunc(now.Gates, func(gate evidence.GateResult) bool { return mask.Fits(gate.Name, then.Name) })
		}
		switch {
		case then.Outcome != evidence.Passed && then.Outcome != evidence.Failed:
		case i < 0:
			differences = append(differences, fmt.Sprintf("%s is no gate here", then.Name))
		case now.Gates[i].Outcome != then.Outcome:
			differences = append(differences, fmt.Sprintf("%s %s in the bundle, and its outcome here is %s (flow log %s)", then.Name, then.Outcome, now.Gates[i].Outcome, now.Gates[i].Evidence))
		}
	}
	// A database or a contract's trajectory does not travel with the code, so only a gate's findings and the change's count.
	if i := slices.IndexFunc(now.Findings, isAboutCode); i >= 0 && len(differences) == 0 && r.hasBase && earlier.Verdict == evidence.Verified &&
		!slices.ContainsFunc(earlier.Waived, func(f evidence.Finding) bool { return f.Code == now.Findings[i].Code }) {
		differences = append(differences, "the bundle says verified, and here the work is rejected: "+now.Findings[i].Message)
	}
	return now, differences, request.Log.End(ctx, &now, nil)
}

func isAboutCode(finding evidence.Finding) bool {
	return finding.Verdict == evidence.Rejected && finding.Evidence != "" && finding.Gate != ""
}
