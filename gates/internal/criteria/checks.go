package criteria

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

var (
	codeSpan = lazy.Regexp("`([^`]+)`")
	testName = lazy.Regexp(`\b(?:Test|test_?)[A-Z]\w*|\btest_\w+`)

	// passWords are all that may stand beside a check's name. With any other, a criterion asks for more than that it passes.
	passWords = strings.Fields(`run make sure ensure keep confirm check that the all existing whole full suite gate is are stay stays remain remains still must should to continue continues
		pass passes passing green clean cleanly succeed succeeds successfully exits with without 0 no errors and they it`)
	saysPasses = lazy.Regexp(`(?i)\b(?:run|pass\w*|green|clean\w*|succe\w+|exits|errors)\b`)
	gateKinds  = map[string]string{"test": config.KindTest, "tests": config.KindTest, "lint": config.KindLint, "linter": config.KindLint,
		"linting": config.KindLint, "build": config.KindBuild, "typecheck": config.KindTypes, "types": config.KindTypes}
)

// nameChecks notes what would meet a criterion by passing.
func (c *criterion) nameChecks(edits []facts.TestEdit) {
	text := strings.TrimRight(request(c.Item), ".")
	spans := lists.Map(codeSpan().FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
	bare := codeSpan().ReplaceAllString(text, " ")
	rest := lists.Filter(wordsOf(testName().ReplaceAllString(bare, " ")), func(word string) bool { return !slices.Contains(passWords, word) })
	onlyPasses := lists.All(rest, func(word string) bool { return gateKinds[word] != "" }) && (saysPasses().MatchString(bare) || strings.TrimSpace(bare) == "")
	switch named := append(spans, testName().FindAllString(bare, -1)...); {
	case onlyPasses && len(named) > 0:
		c.found.Checks = named
	case onlyPasses:
		c.found.Kinds = lists.Map(rest, func(word string) string { return gateKinds[word] })
	}

	c.found.Tests = testName().FindAllString(filePath().ReplaceAllString(text, " "), -1)
	added := lists.Filter(edits, func(edit facts.TestEdit) bool { return edit.Fate == facts.Added && !edit.AssertsNothing })
	for _, edit := range added {
		if slices.Contains(spans, edit.NewName) && !slices.Contains(c.found.Tests, edit.NewName) {
			c.found.Tests = append(c.found.Tests, edit.NewName)
		}
	}
	// "Add a test for count in test_cart.py" names the new tests there, if their names have all that it is about.
	if _, aside := mainPart(text); len(c.found.Tests) == 0 && len(c.demands) == 1 && aside == "" && aboutTest().MatchString(c.demands[0].what) {
		there := lists.Filter(added, func(edit facts.TestEdit) bool { return spells(c.demands[0].file, edit.File) })
		names, topic := lists.Map(there, func(edit facts.TestEdit) string { return edit.NewName }), c.topic()
		if traces(strings.Join(names, " "), topic) == len(topic) {
			c.found.Tests = names
		}
	}
}
