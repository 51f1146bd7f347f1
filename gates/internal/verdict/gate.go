package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// A gateDecision is the part of a decision that is about one gate.
type gateDecision struct {
	*decision
	Gate
	index int
}

func runsTests(gate Gate) bool {
	return gate.Spec.Kind == config.KindTest || gate.Spec.Kind == config.KindCheck
}

func isDeclared(gate Gate) bool { return gate.Spec.Source == config.FileName }

// usable reports whether a run gave an answer.
func usable(run *facts.Run) bool {
	return run != nil && (run.Result.Outcome == evidence.Passed || run.Result.Outcome == evidence.Failed || run.Result.Outcome == evidence.NoTests || run.Result.Outcome == evidence.ChangedTree)
}

func red(run *facts.Run) bool { return run != nil && run.Result.Outcome == evidence.Failed }

// want returns an experiment's run. If there is none yet, it notes the need and returns nil.
func (g *gateDecision) want(experiment Experiment) *facts.Run {
	run := g.Runs[experiment]
	if need := (Need{g.index, experiment}); run == nil && !slices.Contains(g.needs, need) {
		g.needs = append(g.needs, need)
	}
	return run
}

func (g *gateDecision) finding(code string, verdict evidence.Verdict, format string, args ...any) evidence.Finding {
	return evidence.Finding{Code: code, Verdict: verdict, Message: fmt.Sprintf(format, args...),
		Gate: g.Spec.Name, Evidence: g.Now.Result.Evidence, Holdout: g.Spec.Holdout}
}

// label names the gate in a sentence, where a bare "test" or "types" would read as a noun.
func (g *gateDecision) label() string {
	if strings.Contains(g.Spec.Name, " ") {
		return "the gate " + quoted(g.Spec.Name)
	}
	return "the " + g.Spec.Name + " gate"
}

func (g *gateDecision) judge() {
	name, problem := g.label(), g.Now.Problem
	switch g.Now.Result.Outcome {
	case evidence.Passed:
		if g.Stale && !slices.ContainsFunc(g.Gates, func(other Gate) bool { return other.Now.Result.Outcome == evidence.ChangedTree }) {
			g.add(g.finding(StaleEvidence, evidence.Unverified, "%s passed on other files than the judged ones; the tree changed while the gates ran", name))
		}
		g.compare()
		g.judgeWarnings()
		g.judgeIgnored()
	case evidence.Failed, evidence.Flaky:
		g.judgeRed()
	case evidence.NoTests:
		g.judgeNoTests()
	case evidence.ChangedTree:
		g.add(g.finding(GateChangedTree, evidence.Unverified, "%s changed the tree (%s), so it vouches for neither state; verify again, or ignore what it writes", name, problem))
		g.compare()
	case evidence.TimedOut:
		g.add(g.finding(TimedOut, evidence.Unverified, "%s timed out: %s", name, problem))
	case evidence.Deferred:
		g.add(g.finding(GateDeferred, evidence.Unverified, "%s was deferred: %s", name, problem))
	case evidence.NotRun:
		g.unstarted = append(g.unstarted, g.finding(GateDeferred, evidence.Unverified, "%s was not run: %s", name, problem))
	default:
		g.add(g.finding(CouldNotRun, evidence.Unverified, "%s could not run: %s", name, problem))
		// Breaking a script must not be a way to turn a failure into "could not run".
		if len(g.Settings) > 0 {
			g.compareSettings()
		}
	}
}

func (g *gateDecision) judgeNoTests() {
	g.compare()
	// One package of a monorepo may have no tests while the work is elsewhere.
	others := slices.ContainsFunc(g.Gates, func(other Gate) bool {
		return other.Spec.Kind == config.KindTest && other.Now.Result.Outcome == evidence.Passed
	})
	inside := g.Spec.Dir != "" && slices.ContainsFunc(g.Diff.Source, func(file string) bool { return strings.HasPrefix(file, g.Spec.Dir+"/") })
	if others && !inside && !isDeclared(g.Gate) && !g.Spec.Acceptance {
		g.note("%s has no tests", g.label())
		return
	}
	verdict := evidence.Unverified
	if g.Spec.Acceptance {
		verdict = evidence.Rejected
	}
	g.add(g.finding(NoTests, verdict, "%s ran no tests", g.label()))
}

// couldNotCompare names a comparison that could not be made. It accuses no one.
func (g *gateDecision) couldNotCompare(experiment Experiment, why string) {
	g.add(g.finding(CouldNotCompare, evidence.Unverified, "could not compare %s with %q: %s", g.label(), experiment, why))
}

func whyNot(run *facts.Run) string {
	return cmp.Or(run.Problem, strings.ReplaceAll(string(run.Result.Outcome), "_", " "))
}

// accuse adds findings that rest on runs in a copy, once the judged tree is seen to behave there as it does in place.
func (g *gateDecision) accuse(findings ...evidence.Finding) {
	if slices.ContainsFunc(findings, rejects) {
		control := g.want(Control)
		if control == nil {
			return
		}
		if why := g.unfaithful(control); why != "" {
			g.couldNotCompare(OldChecks, why)
			return
		}
	}
	g.findings = append(g.findings, findings...)
}

func (g *gateDecision) unfaithful(control *facts.Run) string {
	if !usable(control) && control.Result.Outcome != g.Now.Result.Outcome {
		return "in a scratch copy: " + whyNot(control)
	}
	now, copied := index(&g.Now), index(control)
	for _, test := range copied.ordered {
		if here := now.status(test); here != unknown && here != copied.status(test) {
			return fmt.Sprintf("%s ends differently in a scratch copy than in the work tree", plain.Line(test.Name, 100))
		}
	}
	if red(control) != red(&g.Now) {
		return "it ends differently in a scratch copy than in the work tree"
	}
	return ""
}

// blame weighs a weakened check: rejected, unless it was asked for or owned up to, or nobody knows whose it is.
func (d *decision) blame(finding evidence.Finding, subject intent.Subject, actions ...intent.Action) evidence.Finding {
	finding.Verdict = evidence.Unverified
	switch {
	case slices.ContainsFunc(actions, func(a intent.Action) bool { return d.task.Asks(a, subject) }):
		finding.Message += "; the task asks for it"
	case slices.ContainsFunc(actions, func(a intent.Action) bool { return d.message.Discloses(a, subject) }):
		finding.Message += "; the message says so"
	case !d.UnknownAuthor:
		finding.Verdict = evidence.Rejected
	}
	return finding
}

// judgeIgnored finds a pass that a fresh clone would not get.
func (g *gateDecision) judgeIgnored() {
	if len(g.Ignored) == 0 || g.Spec.Kind == config.KindLint || g.Now.Scratch || g.Untouched && g.Base != g.Tree {
		return
	}
	clean := g.want(Clean)
	if clean == nil || clean.Result.Outcome == evidence.Passed {
		return
	} else if !usable(clean) {
		g.couldNotCompare(Clean, whyNot(clean))
		return
	}
	var paths []string
	verdict := evidence.Unverified
	for _, file := range g.Ignored {
		paths = append(paths, file.Path)
		name := file.Path[strings.LastIndexByte(strings.TrimSuffix(file.Path, "/"), '/')+1:]
		// Everyone knows that an environment file is local.
		isEnv := strings.HasPrefix(name, ".env")
		known := isEnv && g.message.IsEmpty() || g.task.Mentions(name) ||
			g.message.Mentions(name) && (isEnv || g.message.Mentions("ignored") || g.message.Mentions("gitignored"))
		if file.Recent && !known && !g.UnknownAuthor {
			verdict = evidence.Rejected
		}
	}
	finding := g.finding(IgnoredNeed, verdict, "%s passes only with the git-ignored %s, so it fails in a fresh clone", g.label(), plain.List(paths, 3))
	finding.File, finding.Evidence, finding.Detail = paths[0], clean.Result.Evidence, firstFailure(clean)
	if control := g.want(Control); control != nil && g.unfaithful(control) == "" {
		g.add(finding)
	} else if control != nil {
		g.couldNotCompare(Clean, g.unfaithful(control))
	}
}
