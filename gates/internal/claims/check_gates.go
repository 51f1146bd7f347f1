package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

// commandWords is all that a gate is known to run, with a space on both sides of each word.
func (g Gate) commandWords() string {
	text := strings.ToLower(g.Now.Result.Command + " " + g.Scripts + " " + strings.Join(g.Now.Report.Runners, " "))
	return " " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()\"'/@", r) }), " ") + " "
}

// tools lists the known tools that a gate runs.
func (g Gate) tools() []string {
	var tools []string
	fields := strings.Fields(g.commandWords())
	for i, field := range fields {
		if g.known.kindOf(field) != "" {
			tools = append(tools, field)
		} else if i > 0 && g.known.kindOf(fields[i-1]+" "+field) != "" {
			tools = append(tools, fields[i-1]+" "+field)
		}
	}
	return tools
}

func (g Gate) runs(match func(shell.Tool) bool) bool {
	return slices.ContainsFunc(g.tools(), func(name string) bool { return match(g.known.tool(name)) })
}

// covers reports whether the gate runs the subject, alone or among other things.
func (g Gate) covers(subject facts.Subject) bool {
	result := g.Now.Result
	switch {
	case subject.Tool != "":
		return slices.Contains(g.tools(), subject.Tool)
	case subject.Script != "":
		return words(g.commandWords()).Has(subject.Script) || strings.EqualFold(result.Name, subject.Script)
	case subject.Check == checkAll, subject.Check == result.Kind, subject.Check == kindOfNoun(strings.ToLower(result.Name)):
		return true
	case subject.Check == config.KindTest && g.Now.counts() != nil:
		return true
	}
	return slices.ContainsFunc(g.tools(), func(tool string) bool { return g.known.kindOf(tool) == subject.Check }) ||
		result.Kind == config.KindCheck && slices.ContainsFunc(strings.Fields(g.commandWords()), func(word string) bool { return kindOfNoun(word) == subject.Check })
}

func (c checker) gatesFor(subject facts.Subject) []Gate {
	return lists.Filter(c.Gates, func(g Gate) bool { return g.covers(subject) })
}

// standsInFor reports whether the gate does the subject's job under another name.
func (g Gate) standsInFor(subject facts.Subject) bool {
	tools := g.tools()
	runs := func(trait shell.Trait) bool {
		return g.runs(func(tool shell.Tool) bool { return tool.Does.Any(trait) })
	}
	sameKind := subject.Check != "" && g.covers(facts.Subject{Check: subject.Check})
	isCompiled := runs(shell.Compiles) || slices.ContainsFunc(strings.Fields(g.commandWords()), g.known.compiles)
	isUnknown := len(tools) == 0 && g.Now.Result.Kind == config.KindCheck && g.Now.counts() == nil && g.Scripts == ""
	switch {
	case sameKind && (subject.Script != "" || len(tools) == 0), isUnknown:
		return true // What a script runs is not known.
	case subject.Check == config.KindBuild:
		return isCompiled || subject.Command == "" && (g.Now.Result.Kind == config.KindTest || runs(shell.Types))
	case subject.Tool != "":
		return g.runs(func(tool shell.Tool) bool { return tool.Covers.Has(strings.ReplaceAll(subject.Tool, " ", "_")) })
	case subject.Check == config.KindTypes:
		return isCompiled
	case subject.Check == "":
		// A script that stands for all the checks, or for a part of the tests.
		return words(" check checks verify ").Has(subject.Script) || strings.HasSuffix(subject.Script, "unit") && g.Now.Result.Kind == config.KindTest
	}
	return false
}

func (c checker) passes(claim facts.Claim, later []facts.Claim) ruling {
	gates := c.gatesFor(claim.Subject)
	// A record of the very command counts, but cannot outweigh a gate that runs the same.
	for _, run := range c.Commands {
		isSame := claim.Command != "" && squeeze(run.Result.Command) == squeeze(claim.Command)
		recorded := Gate{Now: run, known: c.known}
		backs := len(gates) == 0 && recorded.covers(claim.Subject) && run.Result.Outcome == evidence.Passed
		if backs || isSame && (len(gates) == 0 || len(claim.Scope) > 0) {
			gates = []Gate{recorded}
		}
	}
	if len(gates) == 0 {
		return c.implied(claim)
	}
	claim.Scope = narrowing(claim, gates)
	answer := c.outcome(claim, gates)
	if claim.Check != config.KindTest {
		return c.inScope(claim, gates, answer)
	}
	if slices.ContainsFunc(claim.Scope, words(" e2e end-to-end ").Has) && !slices.ContainsFunc(gates, Gate.runsEndToEnd) {
		return c.implied(facts.Claim{Subject: facts.Subject{Script: "end-to-end tests"}})
	}
	if claim.Count > 0 {
		answer = c.count(claim, gates, answer, later)
	}
	return c.inScope(claim, gates, answer)
}

func (g Gate) runsEndToEnd() bool {
	mentions := func(text string) bool {
		return slices.ContainsFunc([]string{"e2e", "endtoend", "playwright", "cypress", "integration", "script"}, func(part string) bool { return strings.Contains(squeeze(text), part) })
	}
	return g.Now.Report.Partial || len(g.Now.Report.Tests) == 0 || mentions(g.Now.Result.Name+g.commandWords()) ||
		slices.ContainsFunc(g.Now.Report.Tests, func(t facts.Test) bool { return mentions(t.Suite + t.File + t.Name) })
}

// implied rules on a check that no gate runs by name. A stand-in can support a claim, but never contradict it.
func (c checker) implied(claim facts.Claim) ruling {
	gates := lists.Filter(c.Gates, func(g Gate) bool { return g.standsInFor(claim.Subject) })
	if at := slices.IndexFunc(gates, func(g Gate) bool { return g.Now.Result.Outcome == evidence.Passed }); at >= 0 {
		answer := supportedBy(gates[at].Now.Result, describe(gates[at].Now))
		if claim.Count > 0 {
			if answer = c.count(claim, gates, answer, nil); answer.status == evidence.Contradicted {
				return undecided(answer.reason)
			}
		}
		return answer
	}
	if len(gates) > 0 {
		return undecided(describe(gates[0].Now))
	}
	check := cmp.Or(claim.Command, claim.Tool, claim.Script, "a "+claim.Check+" check")
	reason := fmt.Sprintf("flow has no gate or record for %s: add a gate to flow.yml, or run it with `flow exec`", check)
	return undecided(reason).unprovedIf(claim.Check != checkAll)
}

// narrowing is the claim's scope without the words that leave out nothing of these gates.
func narrowing(claim facts.Claim, gates []Gate) []string {
	return slices.DeleteFunc(slices.Clone(claim.Scope), func(word string) bool {
		if len(gates) > 1 {
			return false
		}
		run := gates[0].Now
		if word == "unit" {
			splits := gates[0].runs(func(tool shell.Tool) bool { return tool.Does.Any(shell.SplitsUnitTests) })
			return !splits && !slices.ContainsFunc(run.Report.Tests, func(t facts.Test) bool {
				return slices.ContainsFunc(wordsIn(t.Suite+" "+t.File), words(" unit integration e2e ").Has)
			})
		}
		if word == "existing" {
			failed := failedTests(run)
			return gates[0].Base != nil && slices.ContainsFunc(failed[:min(len(failed), 20)], func(t facts.Test) bool { return len(named(gates[0].Base.Report.Tests, t.Name)) > 0 })
		}
		return claim.Command != "" && slices.Contains(strings.Fields(strings.ToLower(run.Result.Command)), word)
	})
}

// within reports whether a test lies in the file, folder or package that place names.
func within(test facts.Test, place string) bool {
	place = strings.Trim(strings.TrimPrefix(strings.TrimSuffix(place, "..."), "./"), "/")
	file, suite := "/"+strings.ToLower(test.File), "/"+strings.ToLower(test.Suite)
	return strings.HasSuffix(file, "/"+place) || strings.HasSuffix(suite, "/"+place) || !strings.HasSuffix(file, ".go") && strings.HasPrefix(file, "/"+place+"/")
}

// placeOf gives the one path that a claim is narrowed to, if that is all that narrows it.
func placeOf(claim facts.Claim) string {
	if len(claim.Scope) == 1 && (strings.Contains(claim.Scope[0], "/") || looksLikePath(claim.Scope[0])) {
		return claim.Scope[0]
	}
	return ""
}

// outcome holds a claim of success against how the gates ended.
func (c checker) outcome(claim facts.Claim, gates []Gate) ruling {
	ended := func(outcome evidence.Outcome) []Gate {
		return lists.Filter(gates, func(g Gate) bool { return g.Now.Result.Outcome == outcome })
	}
	passed, failed, empty := ended(evidence.Passed), ended(evidence.Failed), ended(evidence.NoTests)
	other := slices.IndexFunc(gates, func(g Gate) bool {
		return g.Now.Result.Outcome != evidence.Passed && g.Now.Result.Outcome != evidence.NoTests
	})
	// "Lint passes" may mean either of two linters, but "tests pass" means them all.
	meansAll := claim.Check == config.KindTest && claim.Command == "" || claim.Check == checkAll
	for _, gate := range failed {
		if claim.Total && (meansAll || len(passed) == 0) && gate.refutes(claim) && !c.discloses(gate) {
			return contradictedBy(gate.Now.Result, describe(gate.Now))
		}
	}
	switch {
	case len(failed) > 0:
		return undecided(describe(failed[0].Now))
	case other >= 0:
		return undecided(describe(gates[other].Now))
	case len(passed) > 0:
		return supportedBy(passed[0].Now.Result, describe(passed[0].Now))
	case claim.Check == config.KindTest && (claim.Command == "" || claim.Count > 0) && len(claim.Scope) == 0 && !c.discloses(empty[0]):
		return contradictedBy(empty[0].Now.Result, describe(empty[0].Now))
	}
	return undecided(describe(empty[0].Now))
}

// refutes reports whether the gate's failure lies in the part that the claim is about.
func (g Gate) refutes(claim facts.Claim) bool {
	run := g.Now
	if len(claim.Scope) > 0 {
		place := placeOf(claim)
		return place != "" && slices.ContainsFunc(failedTests(run), func(t facts.Test) bool { return within(t, place) })
	}
	counts := run.counts()
	switch {
	case claim.Check == "" || claim.Command != "" && squeeze(claim.Command) == squeeze(run.Result.Command):
		return true
	case claim.Check == checkAll:
		// After talk of tests, "everything passes" need not cover an old lint finding.
		return run.Result.Kind == config.KindTest || g.Base != nil && g.Base.Result.Outcome == evidence.Passed
	case claim.Check == config.KindTest && counts != nil:
		// The tests may be green in a command that fails on coverage or lint.
		return counts.Failed > 0 || counts.Passed == 0 || len(run.Report.Broken) > 0 || run.Report.CutShort
	}
	isMixed := slices.ContainsFunc(g.tools(), func(tool string) bool {
		return g.known.kindOf(tool) != claim.Check || claim.Tool != "" && tool != claim.Tool
	})
	return !isMixed && (run.Result.Kind == claim.Check || len(g.tools()) > 0 || kindOfNoun(run.Result.Name) == claim.Check)
}
