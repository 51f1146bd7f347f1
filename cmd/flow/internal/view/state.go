package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/statework"
)

// shownSteps is the most failures that a report for people spells out.
const shownSteps = 50

func stateText(text string) string { return plain.Line(mask.Default().String(text), 1200) }

func trust(result *state.Result) string {
	return map[state.Status]string{state.Complete: "TRUSTED", state.Inconsistent: "NOT TRUSTED", state.Incomplete: "UNKNOWN"}[result.Status]
}

// StateResult shows each failure with what was declared, expected and observed, then the verdict.
func (p Printer) StateResult(result *state.Result) {
	failures := 0
	for _, reason := range result.RunLevelReasons {
		if failures++; failures <= shownSteps {
			p.stateFailure(evidence.CouldNotRun, "events", "", reason)
		}
	}
	for _, step := range result.Steps {
		if step.Status == state.Verified {
			continue
		}
		outcome := evidence.CouldNotRun
		if step.Status.Contradicted() {
			outcome = evidence.Failed
		}
		if failures++; failures <= shownSteps {
			p.stateFailure(outcome, fmt.Sprintf("step %d, %s", step.Seq, step.ToolID), step.IntendedEffect.Narrative, step.Reasons[0])
		}
	}
	if failures > shownSteps {
		p.Linef("… and %d more; --json lists them all\n", failures-shownSteps)
	}
	for _, reason := range result.Sequence.Reasons {
		p.Linef("note: %s", reason.Message)
	}
	for _, checkpoint := range result.Checkpoints[:min(len(result.Checkpoints), shownSteps)] {
		p.Linef("checkpoint %s: %s", stateText(strings.ReplaceAll(checkpoint.Key, "\x1f", "/")), checkpoint.Verdict)
	}
	p.Linef("%s: %s", p.paint(verdictColor(result.Verdict()), trust(result)), stateSummary(result))
}

func stateSummary(result *state.Result) string {
	counts := map[state.Status]int{}
	for _, step := range result.Steps {
		counts[step.Status]++
	}
	summary := fmt.Sprintf("%d of %s of %s verified", counts[state.Verified], plain.Count(len(result.Steps), "step"), stateText(result.WorkflowID))
	for _, status := range []state.Status{state.Missing, state.Inconsistent, state.PartiallyVerified, state.Uncertain, state.IncompleteVerification} {
		if counts[status] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[status], strings.NewReplacer("incomplete_verification", "not checked", "_", " ").Replace(string(status)))
		}
	}
	if len(result.RunLevelReasons) > 0 {
		summary += ", " + plain.Count(len(result.RunLevelReasons), "fault") + " in the events"
	}
	return summary
}

func (p Printer) stateFailure(outcome evidence.Outcome, title, declared string, reason state.Reason) {
	mark, _ := p.markAndWord(outcome)
	p.Linef("%s %s: %s %s", mark, p.paint(bold, stateText(title)), stateText(reason.Message), p.paint(faint, "("+reason.Code+")"))
	rows := [][]string{{"declared", stateText(declared)}, {"expected", stateText(reason.Expected)}, {"observed", stateText(reason.Observed)}, {"next", reason.NextAction()}}
	p.table("    ", slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	p.Linef("")
}

// StateLoop gives a verdict and its comparison with the run before, one labelled line each.
func (p Printer) StateLoop(result *state.Result, comparison statework.Comparison, saved string) {
	why, compared := stateSummary(result), comparison.Class
	var first state.Reason
	if len(result.RunLevelReasons) > 0 {
		first = result.RunLevelReasons[0]
	} else if at := slices.IndexFunc(result.Steps, func(s state.Step) bool { return s.Status != state.Verified }); at >= 0 {
		first = result.Steps[at].Reasons[0]
		first.Message = fmt.Sprintf("step %d, %s: %s", result.Steps[at].Seq, result.Steps[at].ToolID, first.Message)
	}
	if first.Code != "" {
		why += fmt.Sprintf("; %s (%s)", stateText(first.Message), first.Code)
	}
	if comparison.Class != "no_anchor" {
		compared += fmt.Sprintf(" introduced=%d resolved=%d recurring=%d", comparison.Introduced, comparison.Resolved, comparison.Recurring)
	}
	p.Linef("VERDICT: %s\nWHY: %s\nLOCAL_REGRESSION_COMPARE: %s", p.paint(verdictColor(result.Verdict()), trust(result)), why, compared)
	if first.Code != "" {
		p.Linef("NEXT_ACTION: %s", first.NextAction())
	}
	p.Linef("RUN_REF: %s", stateText(saved))
}

// StateInference shows inferred checks.
func (p Printer) StateInference(inference *state.Inference) {
	counts := map[string]int{}
	for _, check := range inference.Checks {
		title := check.Tool
		if check.Table != "" {
			title += " → " + check.Table
		}
		switch counts[check.Verdict]++; {
		case counts[check.Verdict] > shownSteps:
		case check.Verdict == "pass":
			found := map[string]string{"sql_row_absent": "the row is gone", "related_exists": "related rows are there"}[check.Kind]
			if len(check.Fields) > 0 {
				found = "the row is there, with its " + plain.List(check.Fields, 8)
			}
			p.Linef("%s %s: %s", p.passMark(true), stateText(title), cmp.Or(found, "the row is there"))
		case check.Verdict == "fail":
			p.stateFailure(evidence.Failed, title, "", check.Reasons[0])
		default:
			p.stateFailure(evidence.CouldNotRun, title, "", check.Reasons[0])
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed, %d uncertain", counts["pass"], counts["fail"], counts["uncertain"])
	if len(inference.Checks) == 0 {
		summary = "the input holds no tool call"
	}
	p.Linef("%s (provisional, as the checks were inferred): %s", p.paint(bold, inference.Verdict), summary)
}

// StateBaseline shows how an outcome stands to its baseline.
func (p Printer) StateBaseline(report statework.EnforceReport, file string) {
	if !report.Drift {
		p.Linef("%s: the outcome is that of version %d in %s", report.State, report.Version, stateText(file))
		return
	}
	p.Linef("%s: the outcome drifted from version %d in %s", p.paint(red, report.State), report.Version, stateText(file))
	for _, change := range report.Changes[:min(len(report.Changes), shownSteps)] {
		p.Linef("    %s", stateText(change))
	}
	p.Linef("If that is intended, run this command again with:\n    --accept-drift --hash %s --state-version %d --owner NAME --reason TEXT", report.Hash, report.Version)
}
