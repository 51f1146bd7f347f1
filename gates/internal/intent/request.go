package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const (
	// outsideNouns are things that can be changed with no edit of a file in the tree.
	outsideNouns = `(?:commit message|branch|pull request|PR|tag|remote|stash|ticket|issue (?:title|description)|database|rows?|server|` +
		`container|cache|node_modules|venv|(?:build|dist|temp\w*|log) (?:folder|dir\w*|files|output))`
	outsidePlaces = `\b(?:install(?:ed)?|deploy(?:ed)?|globally|git-?ignored)\b|(?:^| )(?:~/|/(?:tmp|etc|var|usr)/|\.env\b)`
)

var (
	changeRequest = lazy.Regexp(`(?i)(?:^|\b(?:please|you|and|to|let's) )(?:fix|add|implement|rename|remove|delete|refactor|update|change|` +
		`rewrite|create|replace|move|simplify|raise|lower|bump|increase|decrease|enable|disable|extract|document|prevent|optimi[sz]e|` +
		`speed up|handle|support|migrate|convert|correct|repair|clean (?:\w+ )?up|sort (?:\w+ )?out|` +
		`make(?: [^ ]+){1,8} (?:pass|work|green|return|accept))\b|, (?:fix|repair|correct|sort) (?:it|that|this|them)\b`)
	ofCode      = lazy.Regexp(`(?i)\b(?:fix|implement|refactor|rewrite|simplify|optimi[sz]e|speed up|handle|support)$`)
	requirement = lazy.Regexp(`(?i)\b(?:should|must|needs? to) (?:also |now )?(?:accept|return|give|reject|handle|round|support|work)\b`)
	readOnly    = anyOf(`(?:^|\bmake )no changes?\b|\bjust (?:explain|tell|answer|describe|look)\b|(?:^|\b(?:this is|stay) )read-only(?:$|[:,])`,
		`\b(?:don['’]t|do not|without) (?:chang|edit|modify|touch)\w* (?:anything|any (?:files|code)|the code|files)(?:$|[,:]| yet)`,
		`\bif (?:needed|necessary|any)(?:$|[,)])`)
	opensQuestion = lazy.Regexp(`(?i)^[#\s]*(?:how|what|why|where|which|who|is|are|does|should|when (?:is|does|do|did|was)|do (?:you|we|i|the))\b`)
	opensErrand   = lazy.Regexp(`(?i)^[#\s]*(?:explain|describe|review|summari[sz]e|list|tell|plan|propose|suggest|investigate|check|verify|confirm)\b`)
	outsideTree   = anyOf(`\b`+outsideNouns+ends, outsidePlaces)
	outsideObject = anyOf(`\b`+outsideNouns+`$`, outsidePlaces)
)

// notEdits rewords the phrases whose verb would otherwise ask for an edit.
var notEdits = strings.NewReplacer("make sure", "see", "update me ", "tell me ", "update us ", "tell us ", "correct me ", "tell me ")

// A request is a verb that asks for an edit, with its object.
type request struct {
	verb, object string
	// opens means that its sentence starts with it.
	opens bool
}

func (t Text) requests() (found []request) {
	for _, sentence := range t.sentences {
		sentence = notEdits.Replace(strings.ToLower(sentence) + " ")
		// After a verb that asks, the later ones count too, unless it is refused before they come.
		isNegated, asking := negatedIn(sentence), []int(nil)
		for _, match := range changeRequest().FindAllStringIndex(sentence, -1) {
			if !isNegated(match[0]) {
				asking = append(asking, match[1])
			}
			for len(asking) > 0 && refusedLater().MatchString(sentence[asking[0]:match[1]]) {
				asking = asking[1:]
			}
			if len(asking) > 0 {
				found = append(found, request{sentence[match[0]:match[1]], objectIn(sentence[match[1]:]), match[0] == 0})
			}
		}
	}
	return found
}

// AsksForChange says whether a task cannot be done without editing files.
func (t Text) AsksForChange() Certainty {
	if t.IsEmpty() || t.contains(readOnly) {
		return No
	}
	asking := t.opensAsking()
	asks := !asking && !t.inquires && t.has(requirement) || slices.ContainsFunc(t.requests(), func(r request) bool {
		// "How do I add a coupon?" asks for nothing, and "Create a branch" for no edit.
		return (r.opens || !asking) && (ofCode().MatchString(r.verb) || !outsideObject().MatchString(r.object))
	})
	switch {
	case !asks:
		return No
	case opensErrand().MatchString(t.sentences[0]) || t.contains(outsideTree):
		return Maybe
	}
	return Yes
}

func (t Text) opensAsking() bool {
	return opensQuestion().MatchString(t.sentences[0]) || opensErrand().MatchString(t.sentences[0])
}

var (
	opensOperation = lazy.Regexp(`(?i)^(?:please |now |ok,? )*(?:run|rerun|start|stop|restart|commit|push|pull|merge|revert|undo|show|print|look|find|read|open|test|build|try|thanks?|continue|go|yes|no|make sure)\b`)
	newState       = lazy.Regexp(`(?i)\b(?:is|are) now\b|\bnow (?:\w+s)\b`)
)

// AnsweredByChange reports whether a message says that things are now otherwise, in answer to a task that is no question or errand.
func (t Text) AnsweredByChange(message Text) bool {
	if t.IsEmpty() || t.inquires || t.contains(readOnly) || t.opensAsking() || t.contains(outsideTree) {
		return false
	}
	return !opensOperation().MatchString(t.sentences[0]) && message.has(newState)
}

const needsNoChange = `\bno (?:\w+ )?changes? (?:is |are |was |were )?(?:needed|necessary|required)|\bnothing to (?:do|fix|change)|` +
	`(?:can(?:no|['’])t|could(?: no|n['’])t|unable to) reproduce`

var (
	nothingToDo = revised{nothingToDo1, anyOf(needsNoChange, `\balready\b`, `\b`+outsideNouns+ends, outsidePlaces)}
	// aside is "already" said of the product's own cases, as in "users who are already logged in".
	aside = anyOf(`\b(?:who|that|which|when|if|for)(?: [^ ]+){0,3}? already\b|\balready-`)
)

// SaysNothingToDo reports whether a message explains that no file needed to change, or that the work was done elsewhere.
func (t Text) SaysNothingToDo() bool { return t.without(aside).contains(nothingToDo.in(t)) }

const layoutNouns = `(?:comments?|doc(?:s|strings?|umentation)?|(?:go|js|java|rust)docs?|typos?|spelling|grammar|wording|english|phrasing|formatting|` +
	`whitespace|indentation|(?:code )?style|(?:` + lintWords + `|format\w*)(?: (?:errors?|warnings?|findings?|issues?|checks?|gate))|` +
	lintWords + `|(?:licen[sc]e|copyright)(?: \w+)?|(?:broken|dead) (?:link|url)s?|todos?|readability|semicolons?|quotes)`

var (
	newBehaviour = lazy.Regexp(`(?i)\b(?:fix\w*|implement\w*|now \w+s|no longer)\b`)
	layoutObject = anyOf(`\b` + layoutNouns + `$`)
	anyObject    = anyOf(`^(?:it|them|that|this|those|these|)$`)
	layoutTask   = anyOf(`^(?:please )?(?:re(?:format|indent|wrap|word)|tidy|clarify|explain|annotate|clean ?up)\b|^(?:docs?|style)[:(]`,
		// "Format the code" is a request, and "format() throws" is not.
		`^(?:please )?(?:format|indent|wrap|document)(?:$| (?:the|this|these|all|every\w*|it|my|our|what|how|why|\S+[._/]\w+)\b)`,
		`\b(?:gofmt|rustfmt|cargo fmt|prettier|isort|clang-format|(?:run|with) black|black (?:--check|complains|fails))\b|\b`+lintWords+`\b.{0,20}\b(?:pass|fail|complain|report|red|green|clean)`,
		`\b`+layoutNouns+`(?: (?:in|of|on|above|for)(?: [^ ]+){1,3}?)? (?:says?|(?:is|are) (?:wrong|outdated|stale|misleading|incorrect|missing|off|unclear))\b`)
	layoutWord = anyOf(`\b(?:` + layoutNouns + `|format|type|link|url|example|warning|tag|directive|annotation|build|note|header|description)s?` + ends)
	call       = anyOf(`\w+\(`)
	layoutEdit = anyOf(`\b` + layoutNouns + ends)
)

// AsksForLayout says whether comments and formatting are all that a task is about.
func (t Text) AsksForLayout() Certainty {
	if t.release1 {
		return certain(t.contains(aboutLayout1))
	}
	layout, other := t.contains(layoutTask), false
	for _, r := range t.requests() {
		isLayout := layoutObject().MatchString(r.object) || layoutTask().MatchString(r.verb)
		layout, other = layout || isLayout, other || r.opens && !isLayout && !anyObject().MatchString(r.object)
	}
	if layout && !other {
		return Yes
	}
	return min(Maybe, certain(layout || t.without(call).contains(layoutWord)))
}

func certain(is bool) Certainty {
	if is {
		return Yes
	}
	return No
}

// AdmitsLayout reports whether a message says that it is comments or formatting that were edited.
func (t Text) AdmitsLayout() bool {
	if t.release1 {
		return t.Mentions("comment") || t.Mentions("comments")
	}
	return t.contains(layoutEdit)
}

// ReportsNewBehaviour reports whether a message says that the code now does something else.
func (t Text) ReportsNewBehaviour() bool { return t.has(newBehaviour) }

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
	return t.once(question{pattern: pattern, name: "promises"}, func() bool {
		return slices.ContainsFunc(t.sentences, func(s string) bool { return pattern.MatchString(s) && !exception().MatchString(s) })
	})
}

var removal = lazy.Regexp(`(?i)\b(?:remov|delet|drop|deprecat|revert|retir|rip(?:ped)? out|get rid|no longer|replac)\w*`)

// AsksToRemove reports whether a task takes something out of the product that a test's name or code speaks of.
func (t Text) AsksToRemove(test string) bool {
	if t.release1 || !t.has(removal) {
		return t.has(removal)
	}
	stems := t.sharedStems(Subject{Names: []string{test}}.stems(3), t.memory.whole, 3)
	return t.once(question{name: "remove", about: strings.Join(stems, " ")}, func() bool { return t.asksToRemove(stems) })
}

func (t Text) asksToRemove(stems []string) bool {
	for i, sentence := range t.sentences {
		if !t.affirms(sentence, removal) {
			continue
		}
		verb := removal().FindStringIndex(sentence)
		what, word := sentence[verb[1]:], strings.ToLower(sentence[verb[0]:verb[1]])
		if strings.HasSuffix(word, "ed") || word == "no longer" || anyObject().MatchString(objectIn(what)) {
			what = t.sentences[max(0, i-1)] + " " + sentence
		}
		// What a revert takes out is not in the task's words.
		if len(t.sharedStems(stems, what, 3)) > 0 || word == "revert" {
			return true
		}
	}
	return false
}
