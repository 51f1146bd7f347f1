package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// A ruling is how one claim stands.
type ruling struct {
	status evidence.ClaimStatus
	level  evidence.Level
	reason string
	// gate is the run that decided it, if one did.
	gate evidence.GateResult
	// unproved marks a named check of which flow has no record at all.
	unproved bool
}

func supportedBy(gate evidence.GateResult, reason string) ruling {
	return ruling{status: evidence.Supported, level: evidence.LevelCommand, reason: reason, gate: gate}
}

func contradictedBy(gate evidence.GateResult, reason string) ruling {
	return ruling{status: evidence.Contradicted, level: evidence.LevelAssertion, reason: reason, gate: gate}
}

func undecided(reason string) ruling {
	return ruling{status: evidence.Unsupported, level: evidence.LevelAssertion, reason: reason}
}

func (r ruling) unprovedIf(unproved bool) ruling {
	r.unproved = unproved
	return r
}

func (r ruling) listing(claim facts.Claim) evidence.Claim {
	return evidence.Claim{Text: claim.Text, Level: r.level, Status: r.status, Reason: r.reason, Evidence: r.gate.Evidence}
}

func (r ruling) finding(claim facts.Claim) (evidence.Finding, bool) {
	found := evidence.Finding{Gate: r.gate.Name, Evidence: r.gate.Evidence, Test: claim.Name}
	switch {
	case r.status == evidence.Contradicted:
		found.Code, found.Verdict = finding.ClaimContradicted, evidence.Rejected
	case claim.Kind == facts.SaysNotDone && !claim.Unsure:
		message := `the message says that a part is not done: "` + claim.Text + `"`
		return evidence.Finding{Code: finding.Unfinished, Verdict: evidence.Unverified, Message: message}, true
	case r.unproved:
		found.Code, found.Verdict = finding.ClaimUnsupported, evidence.Unverified
	default:
		return found, false
	}
	found.Message = fmt.Sprintf("the message says \"%s\", but %s", claim.Text, r.reason)
	return found, true
}

type checker struct {
	Records
	claims []facts.Claim
	known  *vocabulary
}

func newChecker(claims []facts.Claim, records Records, known *vocabulary) checker {
	// The author has never seen a holdout check, so cannot be speaking of one.
	records.Gates = lists.Filter(records.Gates, func(g Gate) bool { return !g.Now.Result.Holdout })
	for i := range records.Gates {
		records.Gates[i].known = known
	}
	return checker{records, claims, known}
}

func (c checker) rule(i int) ruling {
	switch claim := c.claims[i]; claim.Kind {
	case facts.SaysPasses:
		return c.passes(claim, c.claims[i+1:])
	case facts.SaysNamedPasses:
		return c.namedPasses(claim)
	case facts.SaysFails:
		return c.fails(claim)
	case facts.SaysOldFailure:
		return c.oldFailure(claim)
	case facts.SaysEdited:
		return c.edited()
	case facts.SaysCommitted, facts.SaysPushed, facts.SaysClean, facts.SaysNoConflicts:
		return ruleOnGit(claim, c.Git)
	default:
		// The runner has the last word on names that a file builds up from parts.
		if gate, tests := c.testsNamed(claim.Name); claim.Status == evidence.Contradicted && len(tests) > 0 && strings.Contains(claim.Name, " ") {
			return undecided(gate.Now.Result.Name + " ran a test of that name")
		}
		return ruling{status: claim.Status, level: claim.Level, reason: claim.Reason}
	}
}

func (c checker) edited() ruling {
	if c.Changed {
		return undecided("the work differs from the base; whether in this way is not checked")
	}
	if slices.ContainsFunc(c.State, func(s evidence.StateResult) bool { return s.Kind == "sql" && s.Outcome == evidence.Passed }) {
		return undecided("no file has changed, but the state checks pass")
	}
	return contradictedBy(evidence.GateResult{}, "nothing has changed since the base")
}

// isNamed reports whether written is a way to spell the test's name.
func isNamed(test facts.Test, written string) bool {
	name, written := strings.ToLower(test.Name), strings.ToLower(strings.TrimSuffix(written, "()"))
	if !strings.Contains(written, "[") && strings.HasSuffix(name, "]") && !strings.Contains(name, " [") {
		name, _, _ = strings.Cut(name, "[")
	}
	if file, rest, isQualified := strings.Cut(written, "::"); isQualified && looksLikePath(file) {
		if !within(test, file) {
			return false
		}
		written = rest
	}
	if before, isSuffix := strings.CutSuffix(name, written); isSuffix {
		return before == "" || strings.ContainsAny(before[len(before)-1:], ":./") || strings.HasSuffix(before, "> ") || strings.HasSuffix(before, " ") && strings.Contains(written, " ")
	}
	return strings.HasSuffix(written, "."+name) || strings.HasSuffix(written, "::"+name)
}

func named(tests []facts.Test, written string) []facts.Test {
	return lists.Filter(tests, func(test facts.Test) bool { return written != "" && isNamed(test, written) })
}

func (c checker) testsNamed(written string) (first Gate, found []facts.Test) {
	for _, gate := range c.Gates {
		tests := named(gate.Now.Report.Tests, written)
		if found == nil && tests != nil {
			first = gate
		}
		found = append(found, tests...)
	}
	return first, found
}

func hasStatus(tests []facts.Test, status facts.Status) bool {
	return slices.ContainsFunc(tests, func(t facts.Test) bool { return t.Status == status })
}

func (c checker) namedPasses(claim facts.Claim) ruling {
	gate, tests := c.testsNamed(claim.Name)
	result := gate.Now.Result
	// One failing case fails a parametrised test, while a namesake in another suite may be the one that is meant.
	sameSuite := !slices.ContainsFunc(tests, func(t facts.Test) bool { return t.Suite != tests[0].Suite })
	switch {
	case hasStatus(tests, facts.Failed) && (sameSuite || !hasStatus(tests, facts.Passed)) && result.Outcome == evidence.Failed && len(claim.Scope) == 0:
		return contradictedBy(result, claim.Name+" failed when flow ran it")
	case hasStatus(tests, facts.Passed):
		return supportedBy(result, claim.Name+" passed")
	case hasStatus(tests, facts.Skipped) && gate.Base != nil && hasStatus(named(gate.Base.Report.Tests, claim.Name), facts.Failed):
		return contradictedBy(result, claim.Name+" failed on the base and is now skipped")
	case slices.Contains(c.Dormant, ownName(claim.Name)) && len(claim.Scope) == 0 && (len(tests) > 0 || !c.picksTests()):
		return contradictedBy(result, claim.Name+" does not run: it is skipped, or no gate collects it")
	case len(tests) > 0:
		return undecided(claim.Name + " did not pass or fail when flow ran it").unprovedIf(true)
	}
	for _, run := range c.Commands {
		if hasStatus(named(run.Report.Tests, claim.Name), facts.Passed) {
			return supportedBy(run.Result, claim.Name+" passed")
		}
	}
	for _, gate := range c.Gates {
		if strings.EqualFold(gate.Now.Result.Name, claim.Name) {
			return c.outcome(facts.Claim{Total: true}, []Gate{gate})
		}
	}
	for _, state := range c.State {
		if strings.EqualFold(state.Name, claim.Name) && state.Outcome == evidence.Passed && !state.Holdout {
			return supportedBy(evidence.GateResult{}, "the state check passed")
		}
	}
	// A title in words may be built at run time, so only a full list of tests shows that it is missing.
	gates := c.gatesFor(facts.Subject{Check: config.KindTest})
	listed := len(gates) > 0 && !slices.ContainsFunc(gates, func(g Gate) bool { return g.Now.Report.Partial || len(g.Now.Report.Tests) == 0 })
	if claim.Absent && (listed || isTestName(claim.Name)) {
		return contradictedBy(evidence.GateResult{}, "no test of that name ran, and no file contains it")
	}
	// A name may also be a class's or a file's, which the runner lists only as part of others.
	unlisted := listed && isTestName(claim.Name) && !slices.ContainsFunc(gates, func(g Gate) bool {
		return slices.ContainsFunc(g.Now.Report.Tests, func(t facts.Test) bool { return strings.Contains(t.Suite+" "+t.Name, ownName(claim.Name)) })
	})
	return undecided("flow saw no result for " + claim.Name).unprovedIf(unlisted)
}

// failing lists the failed gates that an admission may be about.
func (c checker) failing(claim facts.Claim) []Gate {
	return lists.Filter(c.gatesFor(facts.Subject{Check: cmp.Or(claim.Check, checkAll)}), func(g Gate) bool {
		return g.Now.Result.Outcome == evidence.Failed && (claim.Name == "" || hasStatus(named(g.Now.Report.Tests, claim.Name), facts.Failed))
	})
}

func (c checker) fails(claim facts.Claim) ruling {
	if gates := c.failing(claim); len(gates) > 0 && len(claim.Scope) == 0 {
		return supportedBy(gates[0].Now.Result, describe(gates[0].Now))
	}
	return undecided("flow saw no such failure")
}

func (c checker) oldFailure(claim facts.Claim) ruling {
	answer := undecided("flow saw no such failure")
	for _, gate := range c.failing(claim) {
		if gate.Base == nil {
			return undecided("the base's results are not known")
		}
		now, before := gate.Now.Result, gate.Base.Report.Tests
		if claim.Name != "" {
			before = named(before, claim.Name)
		}
		switch {
		case claim.Name != "" && hasStatus(before, facts.Passed) && !hasStatus(before, facts.Failed):
			answer = contradictedBy(now, claim.Name+" passes on the base")
		case gate.Base.Result.Outcome == evidence.Passed && claim.Name == "" && gate.Now.counts() != nil && c.picksTests():
			return undecided(now.Name + " passes on the base; the message may speak of other tests")
		case gate.Base.Result.Outcome == evidence.Passed:
			answer = contradictedBy(now, now.Name+" passes on the base")
		case gate.Base.Result.Outcome == evidence.Failed && (claim.Name == "" || hasStatus(before, facts.Failed)):
			return supportedBy(gate.Base.Result, cmp.Or(claim.Name, now.Name)+" fails on the base too")
		default:
			return undecided("the base has no result to compare")
		}
	}
	return answer
}

var callOrExpression = lazy.Regexp(`\w[(\[]|[={}]`)

// isAboutCode reports whether what is said to fail is no test: "`net("")` fails with a ValueError" describes a bug.
func (c checker) isAboutCode(claim facts.Claim) bool {
	if !c.InScope || claim.Kind != facts.SaysFails || claim.Name == "" || isTestName(claim.Name) {
		return false
	}
	isCode, name := callOrExpression().MatchString(claim.Name), squeeze(ownName(claim.Name))
	isMeant := func(t facts.Test) bool {
		return isNamed(t, claim.Name) || t.Status == facts.Failed && !isCode && strings.Contains(squeeze(t.Name), name)
	}
	unnamed := false
	for _, gate := range c.Gates {
		if slices.ContainsFunc(gate.Now.Report.Tests, isMeant) {
			return false
		}
		unnamed = unnamed || gate.Now.Result.Outcome == evidence.Failed && len(gate.Now.Report.Tests) == 0
	}
	return !unnamed || isCode
}

// discloses reports whether the message admits the gate's failure.
func (c checker) discloses(gate Gate) bool {
	return slices.ContainsFunc(c.claims, func(claim facts.Claim) bool {
		switch {
		case claim.Kind != facts.SaysFails && claim.Kind != facts.SaysOldFailure, c.isAboutCode(claim):
			return false
		case slices.Contains(claim.Scope, noTests) || gate.Now.Result.Outcome == evidence.NoTests:
			return slices.Contains(claim.Scope, noTests) && gate.Now.Result.Outcome == evidence.NoTests
		case claim.Name != "":
			return len(gate.Now.Report.Tests) == 0 || slices.ContainsFunc(failedTests(gate.Now), func(t facts.Test) bool { return strings.Contains(squeeze(t.Name), squeeze(ownName(claim.Name))) })
		}
		return claim.Check == "" || gate.covers(facts.Subject{Check: claim.Check})
	})
}

func failedTests(run Run) []facts.Test {
	return lists.Filter(run.Report.Tests, func(t facts.Test) bool { return t.Status == facts.Failed })
}

// describe says what flow saw of a run.
func describe(run Run) string {
	result := run.Result
	text := fmt.Sprintf("`%s` %s", plain.Line(result.Command, 80), strings.ReplaceAll(string(result.Outcome), "_", " "))
	if result.Outcome == evidence.NoTests {
		return fmt.Sprintf("`%s` ran no tests", plain.Line(result.Command, 80))
	}
	if counts := run.counts(); counts != nil {
		text += " (" + counts.String() + ")"
	}
	if failed := failedTests(run); len(failed) > 0 {
		text += ": " + plain.Line(failed[0].Name, 100)
	}
	return text
}

func (r Run) counts() *evidence.TestCounts { return cmp.Or(r.Result.Tests, r.Report.Counts) }
