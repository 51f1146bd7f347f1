package rules

import (
	"fmt"
	"slices"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/shell"
)

// release1 are the rules of the first release, whose facts name none. All facts are held to these.
var release1 = []*Rule{
	outcomeRule, redRule, weakenedRule, settingsRule, noTestsRule, warningsRule, ignoredRule,
	stateRule, someCheckRule, noChangeRule, loosenedRule, stubRule, hardCodedRule, regressionRule, claimsRule,
}

// ordered lists the rules in the order in which they run. A new rule goes here.
var ordered = slices.Concat([]*Rule{relatedRule}, release1, []*Rule{wordsInContext, oldFailuresProved, smallExperiments, copyStandsIn,
	claimsInScope, missingWorkRule, criteriaRule, examRule, proofRule, askedByName, leftRed})

// wordsInContext revises the others: a word counts only for what it is said of, and clears only what it names.
var wordsInContext = &Rule{Name: "words-in-context"}

// Names lists today's rules, for new facts.
func Names() (names []string) {
	for _, rule := range ordered {
		names = append(names, rule.Name)
	}
	return names
}

// Check refuses facts that name a rule which this flow lacks, since it could not give their verdict.
func Check(f *facts.Facts) error {
	if f.Version < 1 || f.Version > facts.FormatVersion {
		return fmt.Errorf("the facts of the verdict have format %d and this flow reads up to %d; upgrade flow", f.Version, facts.FormatVersion)
	}
	for _, name := range f.Rules {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("the verdict was decided by the rule %q, which this flow does not have; upgrade flow", name)
		}
	}
	return nil
}

func inForce(f *facts.Facts, rule *Rule) bool {
	return slices.Contains(release1, rule) || slices.Contains(f.Rules, rule.Name)
}

// A Context is what the rules read beside the facts. One serves every decision on those facts, one at a time.
type Context struct {
	Prose intent.Reading
	// Tools and Sources are what the ecosystems know.
	Tools   shell.Tools
	Sources Sources
	*lookups
}

// Sources ties the names in a runner's output to files.
type Sources interface {
	IsOneFile(suite string) bool
	ListsTestsOf(runner, file string) bool
}

// Read reads the facts' prose as the rules in force do.
func Read(f *facts.Facts, tools shell.Tools, sources Sources) Context {
	if !inForce(f, wordsInContext) {
		return Context{intent.ReadAsRelease1(f.Task, f.Message), tools, sources, &lookups{}}
	}
	return Context{intent.Read(f.Task, f.Prompts, f.Message), tools, sources, &lookups{}}
}
