package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

// Decide derives the verdict, and lists the trials that could still change it, the most useful first.
// A trial that is missing counts against verified.
func Decide(f facts.Facts, read Context) (evidence.Result, []facts.Trial) {
	f.Gates = slices.Clone(f.Gates)
	read.lookups = cmp.Or(read.lookups, &lookups{})
	read.update(f.Diff.Edits, read.Sources)
	f.Diff.Edits = read.edits
	r := &review{Facts: &f, Context: read, notes: slices.Clone(f.Notes)}
	for i := range f.Gates {
		f.Gates[i] = alignRows(r.withParts(i))
	}
	r.runRules()

	result := evidence.Result{Schema: 1, ID: f.Run, Base: f.Base, Tree: f.Tree, State: f.State, Gates: []evidence.GateResult{},
		Claims: append([]evidence.Claim{}, f.Checked...)}
	r.listRuns(&result)
	var needs []facts.Trial
	for _, out := range r.outputs {
		needs, result.Claims = append(needs, out.needs...), append(result.Claims, out.claims...)
	}
	var settled bool
	result.Findings, result.Waived, settled = r.sortFindings()
	if !slices.ContainsFunc(result.Findings, finding.Rejects) {
		result.Findings = append(result.Findings, r.unanswered(result.Gates, needs)...)
	}
	result.Progress, result.Proof, result.Exam = r.knownProgress(), r.shownProof(), r.shownExam()
	result.Notes = r.notes
	if d := f.Decided; d != nil {
		result.Claims, result.Findings, result.Waived = d.Claims, slices.Clone(d.Findings), d.Waived
		result.Notes, result.Progress = d.Notes, d.Progress
	}
	result.Criteria = r.criteria(result)
	slices.SortStableFunc(result.Findings, func(a, b evidence.Finding) int { return cmp.Compare(rank(a), rank(b)) })
	result.Verdict, result.Summary = summarize(result, f.Answer)
	return result, r.worthRunning(needs, settled)
}

// runRules goes gate by gate, so that the findings about one gate stand together.
func (r *review) runRules() {
	rules := lists.Filter(ordered, func(rule *Rule) bool {
		return inForce(r.Facts, rule) && (!r.OwnStop || slices.Contains(sinceOwnStop, rule))
	})
	begin := func(rule *Rule, gate int) *Pass {
		r.outputs = append(r.outputs, &output{rule: rule, gate: gate})
		return &Pass{r, r.outputs[len(r.outputs)-1]}
	}
	for i := range r.Gates {
		for _, rule := range rules {
			if rule.EachGate != nil {
				rule.EachGate(begin(rule, i).gate(i))
			}
		}
	}
	for _, rule := range rules {
		if rule.Whole != nil {
			rule.Whole(begin(rule, -1))
		}
	}
}

const anotherFailed = "another gate failed first"

func (r *review) listRuns(result *evidence.Result) {
	for i := range r.Gates {
		shown := r.shownRun(i).Result
		result.Gates = append(result.Gates, shown)
		for _, made := range r.Comparisons(i) {
			run := made.Run
			standsIn := made.Trial.Only == "" && run.Result.Selected != nil
			if run.Result.Evidence != "" && run.Result.Evidence != shown.Evidence && !standsIn {
				result.Comparisons = append(result.Comparisons, evidence.Comparison{Name: string(made.Trial.Name()), Tree: run.Tree, Gate: run.Result})
			}
		}
	}
}

// unanswered gives the findings for gates that never started and for the first comparison that is missing.
func (r *review) unanswered(gates []evidence.GateResult, needs []facts.Trial) (findings []evidence.Finding) {
	for i, gate := range gates {
		if g := (&Pass{review: r}).gate(i); gate.Outcome == evidence.NotRun {
			findings = append(findings, keyed(g.newFinding(finding.GateDeferred, evidence.Unverified, "%s was not run: %s", g.label(), anotherFailed)))
		}
	}
	if at := slices.IndexFunc(needs, func(t facts.Trial) bool { return !t.IsFirstRun() && t.Wave == 0 }); at >= 0 {
		name := gates[needs[at].Gate].Name
		findings = append(findings, keyed(evidence.Finding{Code: finding.CouldNotCompare, Verdict: evidence.Unverified, Gate: name,
			Message: fmt.Sprintf("the run %q is missing for %s", needs[at].Name(), name)}))
	}
	return findings
}

// rank puts what rejects first, and a cause before the false claim that follows from it.
func rank(found evidence.Finding) int {
	switch {
	case !finding.Rejects(found):
		return 2
	case finding.Claim.Has(found) && found.Gate != "":
		return 1
	}
	return 0
}

// worthRunning puts first runs first, then the bases and retries of red gates, which are the likeliest to end the matter.
// Once the verdict is settled only those are still worth their time: they tell the agent which failures are its own.
func (r *review) worthRunning(needs []facts.Trial, settled bool) []facts.Trial {
	var first, explaining, others []facts.Trial
	for i, trial := range needs {
		switch {
		case slices.Contains(needs[:i], trial):
		case trial.IsFirstRun(), trial.Wave > 0:
			first = append(first, trial)
		case red(&r.Gates[trial.Gate].Now) && (trial.Tree == facts.Base || trial.Try > 0):
			explaining = append(explaining, trial)
		case !settled:
			others = append(others, trial)
		}
	}
	return slices.Concat(first, explaining, others)
}
