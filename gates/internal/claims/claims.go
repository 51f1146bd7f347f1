// Package claims finds the checkable statements in an agent's prose and holds them against flow's records.
package claims

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/internal/shell"
)

const (
	maxMessage  = 4 << 20
	maxPerKind  = 300
	maxFindings = 50
	maxText     = 200
)

// A Tree is one state of the repository.
type Tree interface {
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// Work is what the agent started from and what it left.
type Work struct {
	// Root is the work tree on disk, by which absolute paths and ignored files are recognised.
	Root       string
	Base, Tree Tree
	Changes    []evidence.Change
}

// Find extracts a message's claims, and settles those that the files alone can settle.
// Of a message over 4 MiB, the start and the end are read. byModel is what a model has read in it, if one has.
func Find(message string, work Work, tools shell.Tools, byModel ...reading.Claim) []facts.Claim {
	if strings.TrimSpace(message) == "" {
		return nil
	}
	f := &finder{files: newFiles(work), known: newVocabulary(tools), seen: map[string]bool{}, visited: map[visit]bool{},
		perKind: map[facts.ClaimKind]int{}}
	blocks := blocksOf(plain.Text(plain.Ends(strings.TrimPrefix(message, "\ufeff"), maxMessage)))
	for _, block := range blocks {
		f.read(block)
	}
	f.addReading(blocks, byModel)
	found := f.finish()
	placeDeeds(found, message)
	if slices.ContainsFunc(found, saysTestsPass) && (f.admitsSkips || tellsOfSkips().MatchString(message)) {
		for i := range found {
			found[i].SkipsAside = saysTestsPass(found[i])
		}
	}
	return found
}

func saysTestsPass(c facts.Claim) bool {
	return c.Kind == facts.SaysPasses && (c.Check == config.KindTest || c.Check == checkAll)
}

// tellsOfSkips needs a count or a test beside the word: "pending orders" tells of no skipped test.
var tellsOfSkips = lazy.Regexp(`(?i)(?:\b\d+|\bone|\btwo|\btests?|\btest_\w+|(?-i:\bTest[A-Z]\w*))\W+(?:(?:is|are|was|were|still|now|it)\W+)*` + skipWords +
	`|` + skipWords + `\W+(?:\d|(?:\w+ )?(?:tests?\b|test_|(?-i:Test[A-Z])))|\bskip(?:ped|s)\W*(?:$|[\n.,)])|xfail|expected failure|\bRan \d+ tests? in `)

const skipWords = `(?:skip\w*|ignored|pending|todo|disabled)\b`

// A Run is one run of a gate.
type Run struct {
	Result evidence.GateResult
	Report facts.Report
}

// A Gate is what flow saw of one gate.
type Gate struct {
	Now Run
	// Base is the old checks on the old code. It is nil if that was not run, or cannot be trusted.
	Base *Run
	// Scripts holds the bodies of the package scripts and make targets that the command calls.
	Scripts string
	// SkipsFailure means that the work is rejected for skipping one of its tests.
	SkipsFailure bool
	// SkippedNew are the tests that the work adds and that the run skipped.
	SkippedNew []facts.Test

	known *vocabulary
}

// Records is all that claims are held against.
type Records struct {
	Gates []Gate
	State []evidence.StateResult
	// Changed is false if neither the tree nor any result has changed since the base.
	Changed bool
	// Dormant names the new tests that did not run, with no sign that they would anywhere else.
	Dormant []string
	// Commands are other commands that flow recorded on this very tree, such as by `flow exec`.
	Commands []Run
	Git      *facts.Git
	Suite    facts.Suite
	// InScope is false for facts from before the revision of that name, which keep their rulings.
	InScope bool
}

// Check gives each claim a level and a status, and returns the findings that follow. It is pure.
func Check(claims []facts.Claim, records Records, tools shell.Tools) ([]evidence.Claim, []evidence.Finding) {
	var checked []evidence.Claim
	var findings []evidence.Finding
	c := newChecker(claims, records, newVocabulary(tools))
	for i, claim := range claims {
		if c.isAboutCode(claim) {
			continue
		}
		ruling := c.rule(i)
		if claim.Unsure && ruling.status != evidence.Supported {
			if claim.Kind == facts.SaysNamedPasses {
				continue // The name was not a test's after all.
			}
			ruling.status, ruling.unproved = evidence.Unsupported, false
		}
		if listed := ruling.listing(claim); !slices.Contains(checked, listed) {
			checked = append(checked, listed)
		}
		finding, found := ruling.finding(claim)
		if found && !slices.Contains(findings, finding) && len(findings) < maxFindings {
			findings = append(findings, finding)
		}
	}
	return checked, findings
}
