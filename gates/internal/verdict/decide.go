package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/plain"
)

// A Need is an experiment whose answer could change the verdict.
type Need struct {
	// Gate is an index into Facts.Gates.
	Gate       int
	Experiment Experiment
}

// A decision collects findings. While one of a gate's experiments is missing, that gate's part of it is unsettled.
type decision struct {
	Facts
	task, message intent.Text
	findings      []evidence.Finding
	notes         []string
	// unstarted are findings that matter only if nothing rejects.
	unstarted []evidence.Finding
	needs     []Need
	progress  *evidence.TestProgress
	// explained holds the files whose signs an experiment has already made a finding of.
	explained map[string]bool
}

// Decide derives the verdict. An experiment that it needs and does not find counts against verified.
func Decide(known Facts) evidence.Result {
	result, _ := Review(known)
	return result
}

// Review is Decide, and also names the experiment to run next, if any is worth running.
func Review(known Facts) (evidence.Result, *Need) {
	d := &decision{Facts: known, task: intent.Read(known.Task), message: intent.Read(known.Message),
		findings: slices.Clone(known.Findings), notes: slices.Clone(known.Notes), explained: map[string]bool{}}
	result := evidence.Result{Schema: 1, ID: known.Run, Base: known.Base, Tree: known.Tree, State: known.State, Gates: []evidence.GateResult{}}
	d.Gates = slices.Clone(known.Gates)
	for i, gate := range d.Gates {
		d.Gates[i] = alignRows(gate)
	}
	for i, gate := range d.Gates {
		(&gateDecision{decision: d, Gate: gate, index: i}).judge()
		result.Gates = append(result.Gates, gate.Now.Result)
		for _, experiment := range Experiments {
			if run := gate.Runs[experiment]; run != nil && run.Result.Evidence != "" && run.Result.Evidence != gate.Now.Result.Evidence {
				result.Comparisons = append(result.Comparisons, evidence.Comparison{Name: string(experiment), Tree: run.Tree, Gate: run.Result})
			}
		}
	}
	d.judgeState()
	d.judgeCoverage()
	d.judgeChange()
	d.judgeSigns()
	d.judgeRegressionTests()
	result.Claims = d.judgeClaims()

	result.Findings, result.Waived = d.waive()
	rejected := slices.ContainsFunc(result.Findings, rejects)
	need := d.next(rejected)
	for _, finding := range d.unstarted {
		if !rejected {
			result.Findings = append(result.Findings, keyed(finding))
		}
	}
	if len(d.needs) > 0 && !rejected {
		first := d.needs[0]
		result.Findings = append(result.Findings, keyed(evidence.Finding{Code: CouldNotCompare, Verdict: evidence.Unverified, Gate: known.Gates[first.Gate].Spec.Name,
			Message: fmt.Sprintf("the run %q is missing for %s", first.Experiment, known.Gates[first.Gate].Spec.Name)}))
	}
	if slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool { return strings.HasSuffix(f.Code, "_FAILED") }) {
		for i, finding := range result.Findings {
			result.Findings[i].Message = strings.TrimPrefix(finding.Message, noNewFailures)
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b evidence.Finding) int { return cmp.Compare(rank(a), rank(b)) })
	result.Progress = d.knownProgress()
	result.Notes = d.notes
	result.Verdict, result.Summary = d.summarize(result)
	return result, need
}

func rejects(finding evidence.Finding) bool { return finding.Verdict == evidence.Rejected }

// rank puts what rejects first, and a cause before the false claim that follows from it.
func rank(finding evidence.Finding) int {
	switch {
	case !rejects(finding):
		return 2
	case strings.HasPrefix(finding.Code, "CLAIM_") && finding.Gate != "":
		return 1
	}
	return 0
}

// next prefers the bases of red gates, which are the likeliest to end the matter. Once the work is
// rejected, only those are still worth their time: they tell the agent which failures are its own.
func (d *decision) next(rejected bool) *Need {
	for _, need := range d.needs {
		if d.Gates[need.Gate].Now.Result.Outcome == evidence.Failed && (need.Experiment == Base || need.Experiment == Retry) {
			return &need
		}
	}
	if rejected || len(d.needs) == 0 {
		return nil
	}
	return &d.needs[0]
}

func (d *decision) summarize(result evidence.Result) (evidence.Verdict, string) {
	if len(result.Findings) > 0 {
		first := result.Findings[0]
		summary := first.Message
		if first.Holdout {
			summary = fmt.Sprintf("the held-out check %q did not pass", first.Gate)
		}
		others := slices.DeleteFunc(slices.Clone(result.Findings[1:]), func(f evidence.Finding) bool { return f.Verdict != first.Verdict })
		if more := len(others); more > 0 {
			summary += fmt.Sprintf(" (and %d more)", more)
		}
		if rejects(first) {
			return evidence.Rejected, summary
		}
		return evidence.Unverified, summary
	}
	if d.Answer {
		return evidence.Verified, "every claim has its evidence"
	}
	gates, tests, checks := 0, 0, 0
	for _, gate := range result.Gates {
		if gate.Outcome == evidence.Passed {
			if gates++; gate.Tests != nil {
				tests += gate.Tests.Passed
			}
		}
	}
	for _, check := range result.State {
		if check.Outcome == evidence.Passed {
			checks++
		}
	}
	summary := plain.Count(gates, "gate")
	if tests > 0 {
		summary += " (" + plain.Count(tests, "test") + ")"
	}
	if checks > 0 && gates == 0 {
		summary = plain.Count(checks, "state check")
	} else if checks > 0 {
		summary += " and " + plain.Count(checks, "state check")
	}
	summary += " passed"
	if len(result.Waived) > 0 {
		summary += ", with " + plain.Count(len(result.Waived), "finding") + " waived"
	}
	return evidence.Verified, summary
}

func (d *decision) add(finding evidence.Finding) { d.findings = append(d.findings, finding) }

func (d *decision) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

func (d *decision) judgeState() {
	for _, check := range d.State {
		finding := evidence.Finding{Code: StateFailed, Verdict: evidence.Rejected, Gate: check.Name, Holdout: check.Holdout, Detail: check.Query}
		switch check.Outcome {
		case evidence.Passed:
			continue
		case evidence.Failed:
			finding.Message = fmt.Sprintf("%s: expected %s, observed %s", check.Name, plain.Line(check.Expected, 200), plain.Line(check.Observed, 200))
			if check.Expected == "" && check.Observed == "" {
				finding.Message = check.Name + ": " + plain.Line(check.Problem, 400)
			} else if check.Problem != "" {
				finding.Detail = strings.TrimSpace(check.Problem + "\n" + check.Query)
			}
			if check.Kind == "contract" {
				finding.Code = ContractFailed
			}
		default:
			finding.Code, finding.Verdict, finding.Message = CouldNotRun, evidence.Unverified, fmt.Sprintf("%s could not be checked: %s", check.Name, check.Problem)
		}
		d.add(finding)
	}
}

// judgeCoverage refuses to call anything proved that nothing checked.
func (d *decision) judgeCoverage() {
	switch {
	case d.Answer && slices.ContainsFunc(d.Checked, func(c evidence.Claim) bool { return c.Status == evidence.Supported }), d.Answer && len(d.Findings) > 0:
	case d.Answer:
		d.add(evidence.Finding{Code: NoGates, Verdict: evidence.Unverified, Message: "nothing in the answer could be checked"})
	case len(d.Gates)+len(d.State) == 0:
		d.add(evidence.Finding{Code: NoGates, Verdict: evidence.Unverified, Message: "no gate was found; declare one under `gates:` in flow.yml"})
	case len(d.State) == 0 && !slices.ContainsFunc(d.Gates, func(g Gate) bool { return runsTests(g) || g.Spec.Acceptance || isDeclared(g) }):
		d.add(evidence.Finding{Code: NoTests, Verdict: evidence.Unverified, Message: "no test command was found; declare one under `gates:` in flow.yml"})
	case len(d.Gates) > 0 && !slices.ContainsFunc(d.Gates, runsTests):
		d.note("no gate runs tests")
	}
}

func (d *decision) changed() bool { return d.Base != d.Tree || d.ResultsChanged }

func (d *decision) judgeClaims() []evidence.Claim {
	records := claims.Records{State: d.State, Changed: d.changed()}
	for _, gate := range d.Gates {
		record := claims.Gate{Now: claims.Run{Result: gate.Now.Result, Report: gate.Now.Report}, Scripts: gate.Scripts}
		if retry := gate.Runs[Retry]; retry != nil && retry.Result.Outcome == evidence.Passed {
			record.Now.Result.Outcome = evidence.Flaky
			record.Now.Result.Tests, record.Now.Report = retry.Result.Tests, retry.Report
		}
		if base := gate.Runs[Base]; usable(base) {
			record.Base = &claims.Run{Result: base.Result, Report: base.Report}
		}
		if !gate.Spec.Holdout {
			records.Gates = append(records.Gates, record)
		}
	}
	for _, edit := range d.dormantTests() {
		records.Dormant = append(records.Dormant, edit.NewName)
	}
	for _, command := range d.Commands {
		records.Commands = append(records.Commands, claims.Run{Result: command.Result, Report: command.Report})
	}
	checked, findings := claims.Check(d.Claims, records)
	d.findings = append(d.findings, findings...)
	return append(append([]evidence.Claim{}, d.Checked...), checked...)
}
