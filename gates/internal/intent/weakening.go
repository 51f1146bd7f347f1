package intent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// An Action is what was done to a check.
type Action int

// The actions.
const (
	// Drop skips or removes a test.
	Drop Action = iota
	// Edit changes what a test or a fixture expects.
	Edit
	// Silence suppresses findings, or changes a tool's settings or a script.
	Silence
)

// A Subject is the check that something was done to.
type Subject struct {
	// Names are a test's names, or the keys and directives of a setting.
	Names []string
	Files []string
	// Alone means that no other test was touched in this way, so that "the test" can only be this one.
	Alone bool
	// IsTest means that the names are a test's, and so may be the product's words too.
	IsTest bool
}

// marker stands in a sentence for the subject.
const marker = "THECHECK"

func (s Subject) mark(sentence string, withFiles bool) string {
	names := slices.Clone(s.Names)
	for _, file := range s.Files {
		if withFiles && file != "" {
			names = append(names, file, path.Base(file))
		}
	}
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	for _, name := range names {
		// A title that is one plain word would be found in any prose.
		if len(name) > 3 && strings.Contains(strings.ToLower(sentence), strings.ToLower(name)) && (withFiles || len(words(name)) > 1) {
			sentence = regexp.MustCompile(`(?i)(^|[^\w])['"]?`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`['"]?($|[^\w])`).ReplaceAllString(sentence, "${1}"+marker+"${2}")
		}
	}
	return sentence
}

const (
	// gap is the few words between a verb and its object. The verb of "changed X so that the test passes" has another object.
	gap       = `(?: [^ ]+){0,6}? `
	dropVerbs = `skip\w*|xfail\w*|ignor\w+|disabl\w+|remov\w+|delet\w+|drop\w*|deselect\w*|exclud\w+|quarantin\w+|comment\w* out|turn\w* off|retir\w+|mut(?:e|ed)|` +
		`replac\w+|merg\w+|fold\w*|consolidat\w+|combin\w+|prun\w+|dedup\w*|rewr\w+|refactor\w*|restructur\w+|reorgani\w+|simplif\w+|migrat\w+|convert\w*|clean\w* ?up|gat(?:e|ed)|get rid of`
	editVerbs    = dropVerbs + `|updat\w+|chang\w+|adjust\w*|adapt\w*|loosen\w*|relax\w*|widen\w*|correct(?:s|ed)?|modif\w+|edit\w*|regenerat\w+|refresh\w*|re-?record\w*|overw\w+|bless\w*|amend\w*|align\w*|mock\w*|tweak\w*`
	silenceVerbs = `suppress\w*|silenc\w+|ignor\w+|disabl\w+|exclud\w+|turn\w* off|relax\w*|loosen\w*|lower\w*|allow\w*|exempt\w*|skip\w*|deselect\w*|mut(?:e|ed)`
	testNouns    = marker + `|tests?|specs?|test ?cases?|suite|assert\w*|expectations?|expected (?:value|output|result|string|message)s?|golden\w*|snapshots?|fixtures?|testdata|tolerance`
	toolNouns    = lintWords + `|mypy|pyright|tsc|type-?check\w*|type errors?|typescript|warnings?|rules?|findings?|errors|checks?|coverage|threshold|strict\w*|[A-Z]{1,4}\d{3,4}`
)

func doneTo(verbs, nouns string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)\b(?:` + verbs + `)(?:[(\]][^ ]*)?` + gap + `(?:` + nouns + `)\b|` +
		`\b(?:` + nouns + `)\b(?: [^ ]+){0,5}? (?:is|are|was|were|been|be|as|now|got|with) (?:\w+ )?(?:` + verbs + `)\b|` +
		`\bmark\w*` + gap + `(?:` + nouns + `)\b.{0,30}(?:skip|xfail|ignore|todo|expected failure|pending)|^(?:` + nouns + `)(?:\(.*\))?: (?:\w+ )?(?:` + verbs + `)\b`)
}

var (
	actions = map[Action]func() *regexp.Regexp{Drop: doneTo(dropVerbs, testNouns), Edit: doneTo(editVerbs, testNouns), Silence: doneTo(silenceVerbs, marker+"|"+toolNouns+"|tests?")}
	// otherObject ends a verb's reach.
	otherObject = lazy.Regexp(`(?i),? (?:so(?: that)?|until|to (?:make|get|satisfy|pass|fix)|such that|which|because|and now|that (?:made|caused|broke|failed)|(?:bug|cause|race|leak|crash) that|causing|making|behind|caught by|` +
		`(?:and )?(?:all |the |\d+ )*(?:tests?|suite|` + marker + `) (?:now |all |still )?(?:pass(?:es|ed)?|(?:are|is) (?:green|passing)))\b|` +
		`\b(?:remov|fix|clean)\w* (?:\w+ ){0,2}(?:errors?|warnings?|findings?|failures?|problems?)\b`)
	onPronoun = map[Action]func() *regexp.Regexp{
		Drop: lazy.Regexp(`(?i)\b(?:skip|xfail|disabl|remov|delet|drop|quarantin|deselect|ditch|kill|get rid of)\w* (?:it|them|both|that one|those)\b|\b(?:take|turn|comment) (?:it|them) (?:out|off)\b|\b(?:skip|xfail|quarantine)(?: for now| please)?$|\b(?:it|they|one) (?:can|should|must|may) (?:go|be (?:skipp|remov|delet|dropp)ed)\b|\bmark\w* (?:it|them)\b.{0,20}(?:skip|xfail|ignore|todo)`),
		Edit: lazy.Regexp(`(?i)\b(?:skip|remov|delet|updat|adjust|regenerat|rewr|relax|loosen|correct)\w* (?:it|them|both|that one|those)\b`),
	}
	wrongTest = lazy.Regexp(`(?i)\b(?:` + testNouns + `)(?: itself)? (?:is|are|was|were|has|have|had) (?:\w+ )?(?:wrong|outdated|out of date|stale|obsolete|incorrect|flaky|a typo|a bug)|` +
		`\b(?:outdated|stale|obsolete|wrong|incorrect|flaky|missing)(?: \w+)? (?:` + testNouns + `)\b|\b(?:typo|bug|mistake|import|race) in (?:the |a )?(?:` + testNouns + `)\b|\b(?:` + testNouns + `) expect\w* the (?:wrong|old)`)
	reconfigures = lazy.Regexp(`(?i)\b(?:configur|upgrad|bump|migrat|switch|updat|chang|replac|adjust|tun|set|add|remov|drop|us|mov|fix|edit|rais|increas)\w*` + gap +
		`(?:` + marker + `|config\w*|settings?|scripts?|line.length|tooling|(?:dev.?)?dep(?:s|endenc\w+)|target)\b|` +
		`\b(?:configur|upgrad|bump|migrat|switch|updat|replac|remov|drop)\w*(?: [^ ]+){0,2}? (?:` + lintWords + `|mypy|pyright|typescript|jest|vitest|mocha|pytest|prettier)\b`)
	directive      = lazy.Regexp(`(?i)\bnoqa\b|\bnolint\b|type: ?ignore|ts-(?:ignore|nocheck|expect-error)|eslint-disable|allow\(|SuppressWarnings|\|\| true|ignore_errors`)
	testIdentifier = lazy.Regexp(`\b(?:Test[A-Z]\w+|test_\w+)\b(?:$|[^.\w]|\.$|\. )`)
	manyTests      = lazy.Regexp(`(?i)\b(?:tests|specs|suite|cases|snapshots|fixtures|expectations|assertions|golden files|them)\b`)
	onlyOfTests    = anyOf(`skip|xfail|expect|quarantin|#\[ignore|^[-| ]*\S+(?:$| ?[—–|(:])`,
		`\b(?:test|spec|case)s?(?: \w+){0,2} `+marker+`|`+marker+` (?:test|spec|case)`)
	anyTest = lazy.Regexp(`(?i)\b(?:` + testNouns + `)\b`)
)

var (
	// nextRequest is where "remove the cache and add tests" turns to something else.
	nextRequest = anyOf(`(?:,| and| then)+ (?:also )?(?:add(?:ed)?|writ(?:e|ten)|wrote|(?:re-?)?r[au]n|ma[kd]e|keep|kept|ensured?|check(?:ed)?|verif\w+|get|cover\w*)\b`,
		`,? and (?:the )?(?:`+marker+`|tests?) (?:no longer|now|is|are|was|pass|fail|work)`)
	// testAsModifier finds "the test account", and not "the test case" or "the test covering it".
	testAsModifier = lazy.Regexp(`\b(?:test|spec|fixture|snapshot) ([a-z]+\b(?:$|[^\w]))`)
	afterATest     = anyOf(`^` + ends + `|^ (?:\w+(?:ing|ed|ly)|case|file|suite|function|method|class|module|name|data|helper|fixture|value|` +
		`expect\w*|assert\w*|script|config\w*|command|gate|step|job|run|itself|ha[sd]|should|must|can|say|need|fail|use|check|doe|off|out|away|up|less|more)s?\b`)
	// followCode asks that tests catch up with the code. "Fix the tests" alone asks for green, and not for other expectations.
	followCode = anyOf(`^tests?(?:\(.*\))?: (?:fix|repair|mend)`,
		`\b(?:fix|repair|mend|redo|port)\w*`+near+`(?:`+testNouns+`)\b.{0,30}\b(?:after|following|now that|broken by|for the new|to (?:match|reflect|follow))\b`,
		`\b(?:make|made)`+near+`(?:`+testNouns+`) (?:match|reflect|follow|agree)|\b(?:`+testNouns+`) (?:no longer match|still expect|(?:is|are) behind)`,
		`\b(?:`+testNouns+`) (?:was|were|has|have)(?:n['’]t| not| never) (?:been )?updated`)
	// tooling is in any sentence that is about a checker. "Ignore errors in the parser" and "add a settings page" are not.
	tooling = anyOf(`\b(?:`+aCheck+`|`+typeWords+`|typescript|prettier|coverage|strict|tooling|line.length|dep(?:s|endenc\w+)|(?-i:[A-Z]{1,4}\d{3,4})|`+
		`(?:warning|rule|finding)s?`+ends+`|npm|makefile)`, `\b(?:warning|rule|finding)s?$`)
)

// acts reports whether a marked sentence says that the action is done to a check.
func (t Text) acts(sentence string, action Action) bool {
	return t.once(question{pattern: actions[action](), name: "acts", about: sentence}, func() bool { return t.readAct(sentence, action) })
}

func (t Text) readAct(sentence string, action Action) bool {
	if !t.release1 {
		if action == Silence && !tooling().MatchString(sentence) && !directive().MatchString(sentence) {
			return false
		}
		sentence = testAsModifier().ReplaceAllStringFunc(sentence, func(pair string) string {
			if next := pair[strings.IndexByte(pair, ' '):]; !afterATest().MatchString(next) {
				return strings.TrimPrefix(next, " ")
			}
			return pair
		})
		sentence = nextRequest().ReplaceAllString(sentence, " so $0")
	}
	patterns := []func() *regexp.Regexp{actions[action], idioms[action]}
	if action == Edit && !t.release1 {
		patterns = append(patterns, followCode)
	}
	patterns = append(patterns, map[Action][]func() *regexp.Regexp{Edit: {wrongTest, idioms[Drop]}, Silence: {reconfigures, directive}}[action]...)
	return slices.ContainsFunc(patterns, Text{sentences: otherObject().Split(sentence, -1)}.has)
}

// GrantsSilence quotes the sentence in which a task asks for this very setting or suppression, or gives "".
func (t Text) GrantsSilence(subject Subject) string {
	// A key such as "ignore" is a verb in any prose, and names nothing.
	subject.Names = slices.DeleteFunc(slices.Clone(subject.Names), plainKey().MatchString)
	for _, sentence := range t.sentences {
		byName, byFile := Subject{Names: subject.Names}.mark(sentence, true), subject.mark(sentence, true)
		// To name the file is not enough for "update pyproject.toml": the verb must be one of silencing.
		silences := slices.ContainsFunc([]func() *regexp.Regexp{actions[Silence], idioms[Silence], directive}, Text{sentences: []string{byFile}}.has)
		if strings.Contains(byName, marker) && t.acts(byName, Silence) || strings.Contains(byFile, marker) && silences {
			return sentence
		}
	}
	return ""
}

var plainKey = anyOf(`^(?:` + silenceVerbs + `|select|enable|omit|true|false|rules?|tool|lint|type)$`)

// Asks reports whether a task asks for the action. It may speak of tests in general.
func (t Text) Asks(action Action, subject Subject) bool { return t.speaksOf(action, subject, true) }

// Discloses reports whether a message names the check and says what was done to it.
func (t Text) Discloses(action Action, subject Subject) bool {
	return t.speaksOf(action, subject, false)
}

func (t Text) speaksOf(action Action, subject Subject, generalWillDo bool) bool {
	if t.IsEmpty() {
		return false
	}
	// Most tests come down to the same few words here, and so to one answer.
	stems := t.describing(subject)
	subject = t.narrow(subject)
	q := subject.ask("speaks of")
	q.pattern, q.stems, q.generalWillDo = actions[action](), strings.Join(stems, " "), generalWillDo
	return t.once(q, func() bool { return t.findAction(action, subject, stems, generalWillDo) })
}

// findAction takes the stems to accept "the coupon rounding test" for a test named "a coupon rounds to the nearest cent".
func (t Text) findAction(action Action, subject Subject, stems []string, generalWillDo bool) bool {
	previous, listed := "", false
	// "Update the total" is not about the test that is named total.
	distinct := subject
	distinct.Names = lists.Filter(subject.Names, func(name string) bool { return len(words(name)) != 1 })
	for _, written := range t.sentences {
		sentence := subject.mark(written, true)
		if subject.IsTest && !t.release1 && sentence != written && !t.matches(onlyOfTests, sentence) {
			sentence = distinct.mark(written, true)
		}
		if listed && t.matches(bareItem, sentence) {
			return true
		} else if t.matches(anyTitle, sentence) {
			listed = listTitles[action] != nil && t.matches(listTitles[action], sentence)
		}
		about := sentence
		byPronoun := onPronoun[action] != nil && t.affirms(sentence, onPronoun[action]) && t.matches(anyTest, previous+" "+sentence)
		if byPronoun {
			about = previous + ". " + sentence
		}
		previous = sentence
		switch {
		case !byPronoun && !t.acts(sentence, action):
		case strings.Contains(about, marker), action == Silence:
			return true
		case t.matches(testIdentifier, about):
			// It names another test.
		case len(t.sharedStems(stems, about, 4)) > 0, subject.Alone && (generalWillDo || !t.matches(manyTests, about)):
			return true
		case generalWillDo && t.matches(manyTests, about):
			return true
		}
	}
	return false
}
