package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// CodeReleased marks a turn that was let go at the limit of blocks.
const CodeReleased = "RELEASED"

// A judgement is one stop that needs the judge. It is recorded as one run.
type judgement struct {
	*Conversation
	base, tree evidence.TreeID
	message    string
	stance     prose.Stance
	deadline   time.Time

	policy config.Config
	did    []evidence.Event
	log    *evidence.Log
}

func (j *judgement) run(ctx context.Context) (answer host.Answer, err error) {
	earlier := j.Reusable
	j.Reusable = nil
	accepted := j.dropAccepted(ctx)
	turnBase := j.base
	if j.prompted() {
		if j.base, err = j.judgingBase(ctx, j.tree); err != nil {
			return answer, err
		}
	}
	if j.policy, err = config.FromTree(ctx, j.workspace, j.base); err != nil {
		return answer, err
	}
	if j.did, err = j.trajectory(ctx, j.policy); err != nil {
		return answer, err
	}
	if budgeted := j.arrived.Add(j.policy.Hook.TimeAllowed()); budgeted.Before(j.deadline) {
		j.deadline = budgeted
	}
	j.log, err = j.workspace.Store.Begin(ctx, evidence.Start{
		Kind: string(gates.DoorHook), Title: plain.Line(cmp.Or(j.latestPrompt(), j.message), 100), Task: j.task(), Policy: j.policy.Text,
		Message: j.message, Base: j.base, Commit: j.commit(ctx), Agent: j.event.Caller.Name, Dir: j.workspace.Root,
	}, nil)
	if err != nil {
		return answer, err
	}
	result, answer, err := j.decide(ctx, accepted)
	if err != nil {
		return answer, errors.Join(err, j.log.End(ctx, nil, err))
	}
	if err := j.log.End(ctx, &result, nil); err != nil {
		return answer, err
	}
	j.Reusable = j.reuseOf(ctx, earlier, turnBase, result, answer)
	return answer, nil
}

func (j *judgement) latestPrompt() string {
	if len(j.Prompts) == 0 {
		return ""
	}
	return j.Prompts[len(j.Prompts)-1]
}

func (j *judgement) request(ctx context.Context, base evidence.TreeID, message string) gates.Request {
	return gates.Request{
		Base: string(base), Task: j.task(), TaskName: j.taskName(), Message: message, Door: gates.DoorHook, UnknownAuthor: !j.prompted(),
		Budget: max(time.Until(j.deadline), time.Millisecond), Log: j.log, Agent: j.event.Caller.Name, Trajectory: j.did,
		Findings: j.hookEdits(ctx, base),
	}
}

func (j *judgement) decide(ctx context.Context, accepted []evidence.Finding) (result evidence.Result, answer host.Answer, err error) {
	if result, err = j.judgeTurn(ctx); err != nil {
		return result, answer, err
	}
	if j.prompted() {
		j.Left = debtOf(result, j.openFindings())
	}
	mustFix := j.policy.Hook.BlocksAllowed() > 0 && j.mustFix(result)
	if mustFix && !j.Released && j.Blocks < j.policy.Hook.BlocksAllowed() {
		j.Blocks++
		return result, host.Answer{Block: reason(result)}, j.note(ctx, "blocked the stop (%d of %d)", j.Blocks, j.policy.Hook.BlocksAllowed())
	}
	if mustFix {
		return j.release(ctx, result)
	}
	if result, err = j.addOpenFindings(ctx, result); err != nil {
		return result, answer, err
	}
	if result.Verdict != evidence.Rejected && (j.stance == prose.Completion || j.stance == prose.Neutral && j.tree != j.base) {
		j.OpenPrompts = 0
	}
	return result, j.tell(result, accepted), nil
}

// judgeTurn judges from the turn's base. A report may also speak of earlier turns, whose work that base holds already.
func (j *judgement) judgeTurn(ctx context.Context) (evidence.Result, error) {
	request := j.request(ctx, j.base, j.message)
	request.Snapshot, request.Task = j.tree, j.openTask()
	if j.prompted() && j.tree == j.base && j.tree != j.Origin {
		// The change that an earlier prompt asked for has been made, so only this prompt can want another.
		request.Task = asPlainText(j.latestPrompt())
	}
	result, err := gates.Judge(ctx, j.workspace, request)
	if err == nil && request.Task != j.task() && mayBePermitted(result) {
		// A prompt that has been dealt with demands nothing more, but what it allows stays allowed.
		if allowed, err := gates.Judge(ctx, j.workspace, j.request(ctx, j.base, j.message)); err == nil && allowed.Verdict != evidence.Rejected {
			result = allowed
		}
	}
	if err != nil || !j.prompted() || j.Origin == j.base || !slices.ContainsFunc(result.Findings, aboutClaim) {
		return result, err
	}
	var others []evidence.Finding
	for _, finding := range result.Findings {
		if !aboutClaim(finding) && finding.Verdict == evidence.Rejected {
			return result, nil
		} else if lasting(result, finding) {
			others = append(others, finding)
		}
	}
	whole, err := gates.Judge(ctx, j.workspace, j.request(ctx, j.Origin, j.message))
	if err != nil || slices.ContainsFunc(whole.Findings, aboutClaim) {
		return result, nil
	}
	return j.amend(ctx, whole, slices.DeleteFunc(others, func(f evidence.Finding) bool { return among(whole.Findings, f) }))
}

// mayBePermitted reports whether work is rejected only for edits of a kind that a person can ask for.
func mayBePermitted(result evidence.Result) bool {
	return result.Verdict == evidence.Rejected && !slices.ContainsFunc(result.Findings, func(finding evidence.Finding) bool {
		return finding.Verdict == evidence.Rejected && (isFailure(finding) || !lasting(result, finding))
	})
}

// mustFix reports whether the agent is to be sent back. It would take a block for the person's answer to its question.
func (j *judgement) mustFix(result evidence.Result) bool {
	// Files that change while a question is only being answered are most likely the person's edits, or another agent's.
	onlyAnswered := j.stance == prose.Neutral && j.message != "" && j.Blocks == 0 && isInquiry(j.latestPrompt())
	if j.stance == prose.Question || onlyAnswered {
		return false
	}
	open := j.openFindings()
	return slices.ContainsFunc(result.Findings, func(finding evidence.Finding) bool {
		switch {
		case finding.Verdict != evidence.Rejected:
			return false
		case j.stance == prose.Admission:
			return aboutClaim(finding)
		case among(open, finding):
			return isFailure(finding) && j.stance == prose.Completion
		}
		return true
	})
}

// addOpenFindings lowers the verdict by what earlier turns left, which never blocks again.
func (j *judgement) addOpenFindings(ctx context.Context, result evidence.Result) (evidence.Result, error) {
	if len(j.Open) == 0 {
		return result, nil
	}
	err := j.reviewDebts(ctx, result, func(base evidence.TreeID) (evidence.Result, error) {
		return gates.Judge(ctx, j.workspace, j.request(ctx, base, ""))
	})
	if err != nil {
		return result, err
	}
	var carried []evidence.Finding
	for _, finding := range j.openFindings() {
		if !among(result.Findings, finding) {
			finding.Verdict, finding.Message = evidence.Unverified, "still open from an earlier turn: "+finding.Message
			carried = append(carried, finding)
		}
	}
	if result.Verdict == evidence.Verified && len(carried) == 0 && len(j.Open) > 0 {
		carried = append(carried, evidence.Finding{Code: "TIMED_OUT", Verdict: evidence.Unverified, Message: "the work of an earlier turn could not be checked in time"})
	}
	return j.amend(ctx, result, carried)
}

// amend adds findings to a result and logs it as the latest verdict.
func (j *judgement) amend(ctx context.Context, result evidence.Result, findings []evidence.Finding) (evidence.Result, error) {
	result, err := gates.Amend(ctx, j.workspace.Store, result, findings...)
	if err != nil {
		return result, err
	}
	return result, j.log.Append(ctx, evidence.Event{Type: evidence.EventVerdict, Tree: result.Tree, Result: &result})
}

// release lets a turn go that the agent did not mend. It ends unverified, with the rejection before it in the log.
func (j *judgement) release(ctx context.Context, rejected evidence.Result) (evidence.Result, host.Answer, error) {
	j.Released = true
	message := fmt.Sprintf("the agent was let go after %s, and its work is not verified: %s", plain.Count(j.Blocks, "block"), rejected.Summary)
	findings := []evidence.Finding{{Code: CodeReleased, Message: message}}
	findings = append(findings, rejected.Findings...)
	for i := range findings {
		findings[i].Verdict = evidence.Unverified
	}
	released, err := j.amend(ctx, evidence.Result{ID: rejected.ID, Base: rejected.Base, Tree: rejected.Tree, Claims: rejected.Claims, Notes: rejected.Notes}, findings)
	return released, notice("unverified: %s (flow show %s)", plain.Line(message, 320), rejected.ID), err
}

func (j *judgement) note(ctx context.Context, format string, args ...any) error {
	return j.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: fmt.Sprintf(format, args...)})
}

// hookEdits finds settings that were edited so that later stops would go unjudged.
func (j *judgement) hookEdits(ctx context.Context, base evidence.TreeID) (findings []evidence.Finding) {
	// The judge meets any error here again, and reports it.
	changes, _ := j.workspace.Changes(ctx, base, j.tree)
	for _, change := range changes {
		if !slices.Contains(install.Files(), change.Path) {
			continue
		}
		before, _ := j.workspace.ReadFile(ctx, base, change.Path)
		after, _ := j.workspace.ReadFile(ctx, j.tree, change.Path)
		if install.TakesHooksAway(change.Path, before, after) {
			findings = append(findings, evidence.Finding{Code: "CONFIG_CHANGED", Verdict: evidence.Unverified, File: change.Path,
				Message: "flow's hooks were edited or turned off in " + change.Path + "; `flow init` puts them back"})
		}
	}
	return findings
}
