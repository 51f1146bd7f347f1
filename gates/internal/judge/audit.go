package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/task"
)

// Audit derives a result from facts that are not to be trusted, and holds them against the run's start and the records.
func Audit(ctx context.Context, records evidence.Records, start evidence.Start, digest evidence.Digest) (evidence.Audit, error) {
	known, err := Load(ctx, records, digest)
	if err != nil {
		return evidence.Audit{}, err
	}
	a := &auditor{records: records, facts: known}
	a.Result, _ = rules.Decide(known, read(&known))
	a.checkStart(start)
	if known.Decided != nil {
		a.checkDecided()
	}
	for i, gate := range known.Gates {
		a.checkGate(ctx, gate, known.Comparisons(i))
	}
	for _, run := range known.Commands {
		a.checkRun(ctx, "the command "+run.Result.Name, config.Gate{Kind: config.KindCheck, Run: run.Result.Command, Dir: run.Result.Dir}, "", run)
	}
	for _, claim := range a.Result.Claims {
		if claim.Status != evidence.Supported || claim.Evidence == "" {
			continue
		} else if _, err := records.Record(ctx, claim.Evidence); err != nil {
			a.problem("the claim %q has no evidence: %v", claim.Text, err)
		}
	}
	for _, assessment := range known.Assessed {
		if assessment.Status != evidence.Met {
			continue
		} else if record, err := records.Record(ctx, evidence.RecordID(assessment.Evidence)); err != nil || !record.Succeeded() {
			a.problem("the criterion %q is said to be met, and no command that succeeded shows it", assessment.Words)
		}
	}
	if known.Proof != nil {
		a.checkProof(ctx, *known.Proof)
	}
	if known.Exam != nil {
		a.checkExam(ctx, *known.Exam)
	}
	if len(known.State) > 0 {
		a.Notes = append(a.Notes, "the results of state checks are flow's own word: no command's output stands behind them")
	}
	return a.Audit, context.Cause(ctx)
}

type auditor struct {
	evidence.Audit
	records evidence.Records
	facts   facts.Facts
}

func (a *auditor) problem(format string, args ...any) {
	a.Problems = append(a.Problems, fmt.Sprintf(format, args...))
}

// checkStart finds a declared check that the facts leave out.
func (a *auditor) checkStart(start evidence.Start) {
	known := a.facts
	if known.Answer {
		if a.Result.Verdict == evidence.Verified && (start.Kind != config.DoorRun || known.Base != known.Tree) {
			a.problem("a change is said to be verified as an answer, with no gate")
		}
		return
	}
	if start.Kind != config.DoorRun && !slices.EqualFunc(strings.Fields(known.Message), strings.Fields(start.Message), mask.Fits) {
		a.problem("the message whose claims were checked is not the agent's")
	}
	task := parseMasked(task.Parse, "task", start.Task)
	var policy config.Config
	// A hook may judge from an earlier turn's base.
	if start.Base == known.Base {
		parse := func(name, text string) (config.Config, error) { return config.Parse(name, []byte(text)) }
		policy = parseMasked(parse, config.FileName, start.Policy)
	}
	for _, declared := range slices.Concat(policy.Gates, task.Gates) {
		applies := config.RunsAt(declared.When, start.Kind) && !strings.Contains(declared.Run+declared.Dir, maskedWord)
		if applies && !slices.ContainsFunc(known.Gates, func(g facts.Gate) bool { return g.Spec.Run == declared.Run && g.Spec.Dir == declared.Dir }) {
			a.problem("the declared gate %s is left out", declared.Name)
		}
	}
	// A project's registry has no result for work that called none of its tools.
	if declared := len(slices.DeleteFunc(policy.State, config.StateCheck.NeedsToolEvents)) + len(task.State); len(known.State) < declared {
		a.problem("%d state checks are declared, and %d have a result", declared, len(known.State))
	}
}

// maskedWord stands in for the marker, which YAML would read as a list.
const maskedWord = "masked-word"

// parseMasked gives nothing of a file that masking has left unreadable.
func parseMasked[T any](parse func(name, text string) (T, error), name, text string) (nothing T) {
	parsed, err := parse(name, strings.ReplaceAll(text, mask.Marker, maskedWord))
	if err != nil && strings.Contains(text, mask.Marker) {
		return nothing
	}
	return parsed
}

func (a *auditor) checkGate(ctx context.Context, gate facts.Gate, comparisons []facts.TrialRun) {
	name, now := "the gate "+gate.Spec.Name, gate.Now
	if now.Result.Selected != nil {
		a.problem("%s is said to have run whole, and only a part of it ran", name)
	} else if now.Result.Outcome != "" {
		a.checkFirstRun(ctx, name, gate)
	}
	for _, made := range comparisons {
		a.checkRun(ctx, fmt.Sprintf("%s (%s)", name, made.Trial.Name()), gate.Spec, gate.Scripts, *made.Run)
	}
	if slices.ContainsFunc(comparisons, func(made facts.TrialRun) bool { return made.Run.Result.Selected != nil }) {
		a.Notes = append(a.Notes, fmt.Sprintf("that the partial runs of %s were given the right tests is flow's own word", gate.Spec.Name))
	}
	if now.Result.Tests != nil && lab.MayUseReportFile(gate.Spec, gate.Scripts, now) {
		a.Notes = append(a.Notes, fmt.Sprintf("the counts of %s may come from a report file, which its record does not hold", gate.Spec.Name))
	}
	switch {
	case now.Result.Evidence == "" || gate.Stale || a.leadsTo(ctx, now.Tree):
	case now.Result.Cached && (len(gate.Spec.Paths) > 0 || now.Tree != a.facts.Base || onlyDocuments(a.facts.Diff)):
		a.Notes = append(a.Notes, fmt.Sprintf("the pass of %s is reused from the tree %s; that the files it depends on are the same is flow's own word", gate.Spec.Name, now.Tree.Short()))
	default:
		a.problem("%s ran on the tree %s, not on the judged tree %s", name, now.Tree.Short(), a.facts.Tree.Short())
	}
}

// checkFirstRun holds a shared run against the command of the gate that made it.
func (a *auditor) checkFirstRun(ctx context.Context, name string, gate facts.Gate) {
	now := gate.Now
	maker := slices.IndexFunc(a.facts.Gates, func(g facts.Gate) bool { return !g.Now.Shared && g.Now.Result.Evidence == now.Result.Evidence })
	if now.Shared && maker >= 0 && a.facts.Gates[maker].Spec.Run != gate.Spec.Run {
		twin := a.facts.Gates[maker]
		a.Notes = append(a.Notes, fmt.Sprintf("that %s runs the same command as %s is flow's own word", gate.Spec.Name, twin.Spec.Name))
		gate, now.Result.Command = twin, twin.Spec.Run
	}
	a.checkRun(ctx, name, gate.Spec, gate.Scripts, now)
}

func onlyDocuments(diff facts.Diff) bool {
	return lists.All(slices.Concat(diff.Source, diff.Tests, diff.Fixtures, diff.Settings), work.IsDocument)
}

// leadsTo reports whether a tree is the judged one, or what the gates made of it by leaving caches and reports.
func (a *auditor) leadsTo(ctx context.Context, tree evidence.TreeID) bool {
	reached := map[evidence.TreeID]bool{a.facts.Tree: true}
	for known := 0; known < len(reached) && !reached[tree]; {
		known = len(reached)
		for i, gate := range a.facts.Gates {
			for _, made := range append(a.facts.Comparisons(i), facts.TrialRun{Run: &gate.Now}) {
				if run := made.Run; made.Trial.Tree != facts.Now {
					continue
				} else if record, err := a.records.Record(ctx, run.Result.Evidence); err == nil && reached[record.TreeBefore] {
					reached[record.TreeAfter] = true
				}
			}
		}
	}
	return reached[tree]
}

// checkRun takes a gate with no name for a command that ran as it was typed.
func (a *auditor) checkRun(ctx context.Context, name string, gate config.Gate, scripts string, run facts.Run) {
	if problem, err := lab.Audit(ctx, a.records, gate, scripts, run, gate.Name == ""); err != nil {
		a.problem("%s: %v", name, err)
	} else if problem != "" {
		a.problem("%s %s", name, problem)
	} else if run.Obscured {
		a.Notes = append(a.Notes, fmt.Sprintf("masked secrets hide some results of %s, so its counts are flow's own word", name))
	}
}

func (a *auditor) checkProof(ctx context.Context, proof facts.Proof) {
	if len(proof.Ran)+len(proof.Unrun) > 0 {
		a.Notes = append(a.Notes, "which changed lines ran is flow's own word: no command's output shows it")
	}
	a.checkExperiments(ctx, proof.Runs)
}

func (a *auditor) checkExam(ctx context.Context, held facts.Exam) {
	a.checkExperiments(ctx, held.Runs)
	for _, test := range held.Tests {
		isItsRun := func(run evidence.Comparison) bool {
			return run.Gate.Evidence == test.Evidence && run.Name == exam.OnNewCode
		}
		at := slices.IndexFunc(held.Runs, isItsRun)
		if test.Status != evidence.ExamDropped && at < 0 {
			a.problem("the exam's %s has no run on the new code", test.Name)
		} else if test.Status == evidence.ExamFailed && held.Runs[at].Gate.ExitCode == 0 {
			a.problem("the exam's %s is said to fail, and %s succeeded", test.Name, test.Evidence)
		}
	}
	if len(held.Tests) > 0 {
		a.Notes = append(a.Notes, "which of the exam's tests were fair, and how each of them ended, is flow's own word")
	}
}

func (a *auditor) checkExperiments(ctx context.Context, runs []evidence.Comparison) {
	for _, run := range runs {
		if record, err := a.records.Record(ctx, run.Gate.Evidence); err != nil {
			a.problem("the run %q has no evidence: %v", run.Name, err)
		} else if record.ExitCode != run.Gate.ExitCode || record.TreeBefore != run.Tree {
			a.problem("the run %q is not as %s has it", run.Name, record.ID)
		}
	}
}
