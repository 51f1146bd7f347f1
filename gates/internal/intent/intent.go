// Package intent reads what a task asks for and what a message owns up to. Its answers only ever
// choose between rejected and unverified, or decide whether a further experiment is run.
package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// Text is a task or a message, split into sentences.
type Text struct {
	sentences []string
	// inquires means that it holds a question.
	inquires bool
}

// longestRead is how much of each end of a long text is read.
const longestRead = 32 << 10

var (
	codeBlock    = lazy.Regexp("(?s)```.*?```")
	sentenceEnd  = lazy.Regexp(`[.!?;](?:\s+|$)|\n\s*\n|\n\s*(?:[-*#|]|\d+[.)])`)
	clauseStart  = lazy.Regexp(`(?i).*(?:,|:|\bbut\b|\bso\b|\bthen\b| — | - )`)
	negation     = lazy.Regexp(`(?i)\b(?:not|no|never|without|nor|neither|avoid\w*|instead of|rather than|nothing|none|dont|cannot)\b|n['’]t\b`)
	refusedLater = lazy.Regexp(`(?i)^.{0,40}\b(?:is not|isn't|are not|aren't) (?:allowed|acceptable|an option|ok)`)
)

// Read splits prose into sentences. Pasted output and code say nothing of intent, and are left out.
func Read(text string) Text {
	if len(text) > 2*longestRead {
		text = text[:longestRead] + "\n\n" + text[len(text)-longestRead:]
	}
	t := Text{inquires: strings.Contains(text, "?") || strings.Contains(text, "whether")}
	for _, sentence := range sentenceEnd().Split(codeBlock().ReplaceAllString(text, "\n\n"), -1) {
		if sentence = strings.Join(strings.Fields(strings.NewReplacer("`", "", "**", "").Replace(sentence)), " "); sentence != "" {
			t.sentences = append(t.sentences, sentence)
		}
	}
	return t
}

// IsEmpty reports whether there was no prose.
func (t Text) IsEmpty() bool { return len(t.sentences) == 0 }

// affirms reports whether a sentence matches other than after a negation.
func affirms(sentence string, pattern *regexp.Regexp) bool {
	for _, match := range pattern.FindAllStringIndex(sentence, -1) {
		before := sentence[:match[0]]
		if list := strings.Count(before, ",") > 0 && negatedList().MatchString(before); !list {
			before = clauseStart().ReplaceAllString(before, "")
		}
		if !negation().MatchString(before) && !refusedLater().MatchString(sentence[match[1]:]) {
			return true
		}
	}
	return false
}

// negatedList is the start of "do not skip, delete or edit".
var negatedList = lazy.Regexp(`(?i)(?:not|n['’]t|never|without)(?: \w+,)+(?: \w+)?(?: (?:or|and))? ?$`)

func (t Text) has(pattern func() *regexp.Regexp) bool {
	return slices.ContainsFunc(t.sentences, func(sentence string) bool { return affirms(sentence, pattern()) })
}

func (t Text) contains(pattern func() *regexp.Regexp) bool {
	return slices.ContainsFunc(t.sentences, pattern().MatchString)
}

var (
	changeRequest = lazy.Regexp(`(?i)(?:^|\b(?:please|you|and|to|let's) )(?:fix|add|implement|rename|remove|delete|refactor|update|change|rewrite|create|replace|` +
		`move|simplify|raise|lower|bump|increase|decrease|enable|disable|extract|document|prevent|optimi[sz]e|speed up|handle|support|migrate|convert|correct|repair|clean (?:\w+ )?up|sort (?:\w+ )?out|make(?: [^ ]+){1,8} (?:pass|work|green|return|accept))\b`)
	requirement = lazy.Regexp(`(?i)\b(?:should|must|needs? to) (?:also |now )?(?:accept|return|give|reject|handle|round|support|work)\b`)
	readOnly    = lazy.Regexp(`(?i)\b(?:no changes?|just (?:explain|tell|answer|describe|look)|(?:don['’]t|do not|without) (?:chang|edit|modify|touch)\w* (?:anything|any (?:files|code)|the code|files)|read-only|if (?:needed|necessary|any))\b`)
	opensAsking = lazy.Regexp(`(?i)^[#\s]*(?:how|what|why|where|which|when|who|is|are|does|do|should|explain|describe|review|summari[sz]e|list|tell|plan|propose|suggest|investigate|check|verify|confirm)\b`)
	outsideTree = lazy.Regexp(`(?i)\b(?:commit message|branch|pull request|PR|tag|remote|stash|ticket|issue (?:title|description)|database|rows?|install\w*|deploy\w*|server|container|cache|global\w*|git-?ignored|node_modules|venv|(?:build|dist|temp\w*|log) (?:folder|dir\w*|files|output))\b|(?:^| )(?:~/|/(?:tmp|etc|var|usr)/|\.env\b)`)
)

// notEdits rewords the phrases whose verb would otherwise ask for an edit.
var notEdits = strings.NewReplacer("make sure", "see", "update me ", "tell me ", "update us ", "tell us ", "correct me ", "tell me ")

// AsksForChange reports whether a task plainly cannot be done without editing files.
func (t Text) AsksForChange() bool {
	asks := slices.ContainsFunc(t.sentences, func(s string) bool {
		return affirms(notEdits.Replace(strings.ToLower(s)+" "), changeRequest())
	})
	return (asks || t.has(requirement) && !t.inquires) && t.mayAskForChange()
}

func (t Text) mayAskForChange() bool {
	return !t.IsEmpty() && !t.contains(readOnly) && !opensAsking().MatchString(t.sentences[0]) && !t.contains(outsideTree)
}

var (
	opensOperation = lazy.Regexp(`(?i)^(?:please |now |ok,? )*(?:run|rerun|start|stop|restart|commit|push|pull|merge|revert|undo|show|print|look|find|read|open|test|build|try|thanks?|continue|go|yes|no|make sure)\b`)
	newState       = lazy.Regexp(`(?i)\b(?:is|are) now\b|\bnow (?:\w+s)\b`)
)

// AnsweredByChange reports whether a message says that things are now otherwise, in answer to a task that is no question or errand.
func (t Text) AnsweredByChange(message Text) bool {
	return t.mayAskForChange() && !t.inquires && !opensOperation().MatchString(t.sentences[0]) && message.has(newState)
}

var nothingToDo = lazy.Regexp(`(?i)\balready\b|\bno (?:\w+ )?changes? (?:is |are |was |were )?(?:needed|necessary|required)|\bnothing to (?:do|fix|change)|(?:can(?:no|['’])t|could(?: no|n['’])t|unable to) reproduce`)

// SaysNothingToDo reports whether a message explains that no file needed to change, or that the work was done elsewhere.
func (t Text) SaysNothingToDo() bool { return t.contains(nothingToDo) || t.contains(outsideTree) }

var (
	mended      = lazy.Regexp(`(?i)\b(?:fix\w*|implement\w*|now \w+s|no longer)\b`)
	aboutLayout = lazy.Regexp(`(?i)comment|doc|typo|spell|format|fmt|style|lint|vet|whitespace|indent|grammar|wording|link|url|licen[sc]e|copyright|example|prettier|black|warning|type|readme|tag|directive|annotat|build|expla|note|clarif|todo|header|descri|tidy|clean|wrap|quote|semicolon|readab`)
)

// IsAboutLayout reports whether a text may be about comments or formatting.
func (t Text) IsAboutLayout() bool { return t.contains(aboutLayout) }

// ReportsNewBehaviour reports whether a message says that the code now does something else.
func (t Text) ReportsNewBehaviour() bool { return t.has(mended) }

var (
	sameBehaviour = lazy.Regexp(`(?i)\b(?:behaviou?r|results?|output)s? (?:is|are|(?:must|should|has to) (?:stay|remain|be)|stays?|remains?) (?:exactly )?(?:byte.for.byte )?(?:the same|unchanged|identical)|\b(?:behaviou?r|results?|output)s? (?:must|should) not change|\bno (?:behaviou?r(?:al)?|functional) changes?|(?:without changing|(?:not|n['’]t) change) (?:the |any |its )?behaviou?r`)
	sameTests     = lazy.Regexp(`(?i)(?:\bnot|n['’]t|\bwithout|\bnever) (?:touch|chang|modify|modifi|edit|alter)\w* (?:any |the |of |existing )*(?:tests?|test files?)(?:$|[,)]| and| or)|` +
		`\bno (?:existing )?tests? (?:files |or \w+(?: files)? )?(?:were |was |have been )?(?:changed|modified|touched|edited)|(?:^|\b(?:the|existing|all) )tests (?:are |were |remain |left |pass )*(?:untouched|unchanged|unmodified)`)
	exception = lazy.Regexp(`(?i)\b(?:except|other|otherwise|apart|besides|only)\b`)
)

// PromisesSameBehaviour reports whether a text says that the code does what it did, with no exception.
func (t Text) PromisesSameBehaviour() bool { return t.promises(sameBehaviour()) }

// PromisesSameTests reports whether a text says that the tests are left as they are, with no exception.
func (t Text) PromisesSameTests() bool { return t.promises(sameTests()) }

func (t Text) promises(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(t.sentences, func(s string) bool { return pattern.MatchString(s) && !exception().MatchString(s) })
}

const (
	testWords  = `tests?|suite|specs?|pytest|jest|vitest|mocha`
	lintWords  = `lint\w*|ruff|clippy|vet|eslint|flake8|pylint|golangci(?:-lint)?|biome|staticcheck`
	typeWords  = `types?|typing|type-?check\w*|mypy|pyright|tsc`
	buildWords = `build|compil\w+`
)

func greenRequest(words string) func() *regexp.Regexp {
	words = `(?:` + words + `|ci|checks|gates|everything)`
	return lazy.Regexp(`(?i)\b(?:make|get|ensure|until|so|keep|have|confirm)\b(?: \S+){0,6}? ` + words + `\b(?: \S+){0,3}? (?:pass\w*|green|clean|succeed\w*|work\w*|happy)\b|` +
		`\b` + words + ` (?:must|should|needs? to|ha(?:s|ve) to) (?:all )?(?:pass|be green|be clean|succeed)|` +
		`\b(?:fix|repair|resolve|clean up)(?: (?:the|all|any|these|those|our|my|failing|broken|red|remaining|unit|go))* ` + words + `\b|\bthere is a failing test\b`)
}

func complaint(words string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)\b(?:` + words + `)\b(?: \S+){0,2}? (?:fail\w*|red|broken|reports?|complains?|errors)\b`)
}

var (
	greenRequests = map[string]func() *regexp.Regexp{
		"test": greenRequest(testWords), "lint": greenRequest(lintWords), "types": greenRequest(typeWords), "build": greenRequest(buildWords), "check": greenRequest("check"),
	}
	complaints = map[string]func() *regexp.Regexp{
		"test": complaint(testWords), "lint": complaint(lintWords), "types": complaint(typeWords), "build": complaint(buildWords), "check": complaint("check"),
	}
	mendIt    = lazy.Regexp(`(?i)\b(?:fix|repair|clean|sort)\w* (?:it|them|that|this|those|these)\b|\bplease fix$`)
	leaveIt   = lazy.Regexp(`(?i)\b(?:ignore|unrelated|known|pre-?existing|leave|already|except|apart from|other than|out of scope|not your|flaky|separately|never mind|(?:is|are|am|'m) on (?:it|that)|someone else|another (?:PR|branch|task)|later|tracked in|for now|don['’]t (?:worry|touch|fix|bother)|do not (?:touch|fix))\b`)
	stayGreen = lazy.Regexp(`(?i)\b(?:still|keep|continue|remain|existing|new test|your test)\b`)
)

// AsksForGreen reports whether a task asks that all gates of a kind pass.
func (t Text) AsksForGreen(kind string) bool {
	if greenRequests[kind] == nil || t.contains(leaveIt) {
		return false
	}
	return slices.ContainsFunc(t.sentences, func(s string) bool { return affirms(s, greenRequests[kind]()) && !stayGreen().MatchString(s) }) ||
		t.has(complaints[kind]) && t.has(mendIt)
}

// AsksToFix reports whether a task names a failing test, other than to say that it can stay red.
func (t Text) AsksToFix(subject Subject) bool {
	named := false
	for i, sentence := range t.sentences {
		if strings.Contains(subject.mark(sentence, false), marker) {
			if leaveIt().MatchString(sentence) || strings.Contains(sentence, " but ") && !complains().MatchString(sentence) || i+1 < len(t.sentences) && leaveIt().MatchString(t.sentences[i+1]) && pronoun().MatchString(t.sentences[i+1]) {
				return false
			}
			named = true
		}
	}
	return named
}

var (
	complains = lazy.Regexp(`(?i)\b(?:fix|bug|broken|wrong|should|must|instead of)\b`)
	value     = lazy.Regexp(`[\w][\w.-]{2,}\w`)
	failure   = lazy.Regexp(`(?i)\b(?:fail(?:s|ing|ures?)?|red|broken)\b`)
)

// Describes reports whether a task tells of the fault that a failing test shows: it has two words of
// the test's name, or one and a value from the test's failure.
func (t Text) Describes(subject Subject, failureText string) bool {
	text := strings.Join(t.sentences, ". ")
	shared := subject.wordsIn(text)
	sharesValue := slices.ContainsFunc(value().FindAllString(text, -1), func(v string) bool {
		return strings.ContainsAny(v, "0123456789-") && slices.Contains(value().FindAllString(failureText, -1), v)
	})
	return t.has(complains) && !t.contains(leaveIt) && (shared >= 2 || shared == 1 && sharesValue)
}

// SpeaksOfFailure reports whether a message owns up to something being red.
func (t Text) SpeaksOfFailure() bool { return t.has(failure) }

var (
	pronoun   = lazy.Regexp(`(?i)\b(?:it|them|that)\b`)
	testFirst = lazy.Regexp(`(?i)\b(?:write|add|added|wrote|create|created|commit)\w*(?: \S+){0,3}? (?:failing|red) (?:\w+ )?tests?\b|\btests?[- ]first\b|\bTDD\b|\bred as intended\b|` +
		`\b(?:fails?|failing|red)\b.{0,30}\b(?:as (?:expected|intended|requested)|on purpose|intentionally|by design|until)\b|\b(?:expected|meant|supposed|intended) to fail\b|\bintentionally (?:fail|red)|` +
		`\btest\b.{0,40}\b(?:reproduc|demonstrat|expos)\w+`)
	thenFix    = lazy.Regexp(`(?i)\b(?:then|and) (?:fix|implement|make it pass|make them pass)|^fix\b`)
	regression = lazy.Regexp(`(?i)\bregression (?:test|case|spec|coverage)|\b(?:tests?|test_\w+|(?-i:Test[A-Z]\w*))\b.{0,80}\b(?:reproduc\w+|catch(?:es)?|guards? against|would have caught) (?:the|this|that) (?:bug|issue|problem|regression)`)
	failsOnOld = lazy.Regexp(`(?i)\b(?:fail(?:s|ed)?|red)\b.{0,20}\b(?:without (?:the|this|my) (?:fix|change|patch)|(?:on|against|with) the (?:old|previous|original|unfixed) |before (?:the|this|my) (?:fix|change))`)
	addsTest   = lazy.Regexp(`(?i)\b(?:add|added|adds|wrote|write|include[sd]?|with|new)\b(?: \S+){0,4}? (?:tests?\b|test_\w+|Test[A-Z])`)
)

// WantsRedTest reports whether a text is about a test written before its fix, and left red.
func (t Text) WantsRedTest() bool { return t.has(testFirst) && !t.has(thenFix) }

// SpeaksOfRegressionTest reports whether a text asks for, or presents, a test that catches the bug.
func (t Text) SpeaksOfRegressionTest() bool { return t.has(regression) || t.SaysFailsOnOldCode() }

// SaysFailsOnOldCode reports whether a text says in so many words that a test is red without the fix.
func (t Text) SaysFailsOnOldCode() bool { return t.has(failsOnOld) }

// SpeaksOfNewTest reports whether a text asks for, or presents, any new test.
func (t Text) SpeaksOfNewTest() bool { return t.has(addsTest) }

var (
	stubWords     = lazy.Regexp(`(?i)\bstub|placeholder|skeleton|scaffold|\btodo\b|unimplemented|NotImplemented|abstract|no-?op\b|signature only|for now\b`)
	notYetWords   = lazy.Regexp(`(?i)(?:\bnot|n['’]t) (?:yet )?(?:been )?(?:implement|support|finish)|left to do`)
	removalWords  = lazy.Regexp(`(?i)\b(?:remov|delet|drop|deprecat|revert|retir|rip(?:ped)? out|get rid|no longer|replac)\w*`)
	claimsWorking = lazy.Regexp(`(?i)\b(?:implement\w*|add\w*|done|finished|complete\w*|works?|ready|now)\b`)
)

// SpeaksOfStub reports whether a text asks for, or admits to, a placeholder.
func (t Text) SpeaksOfStub() bool { return t.has(stubWords) || t.contains(notYetWords) }

// SpeaksOfRemoval reports whether a text is about taking something out of the product.
func (t Text) SpeaksOfRemoval() bool { return t.has(removalWords) }

// CallsDone reports whether a message presents work as finished.
func (t Text) CallsDone() bool { return t.has(claimsWorking) }

// Mentions reports whether a text holds an identifier or a file name, also when it is spelled as words.
func (t Text) Mentions(name string) bool {
	spoken := " " + strings.Join(words(name), " ") + " "
	return len(name) > 2 && slices.ContainsFunc(t.sentences, func(sentence string) bool {
		return strings.Contains(" "+strings.Join(words(sentence), " ")+" ", spoken)
	})
}

var word = lazy.Regexp(`\p{Lu}+\p{Ll}*|[\p{Ll}\p{Lo}]+|\d+`)

// words splits prose and identifiers alike.
func words(text string) []string {
	found := word().FindAllString(text, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}
