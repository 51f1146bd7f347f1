package task

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// An Item is one thing that a task asks for.
type Item struct {
	Text string
	// Label is the name that its text begins with, such as T002 or #1. Number is the one that its list gives it, or 0.
	Label  string
	Number int
	// Boxed says that it has a check box.
	Boxed, Ticked bool
	// Optional says that it, or its heading, leaves the choice to the agent.
	Optional bool
	// Indirect says that its list may be the steps of a program or a person, or a text to be written,
	// or that it may be meant for another repository or another kind of change. It is then no sure order to the agent.
	Indirect bool
}

const askVerbs = changeVerbs + `|mention|describe|define|introduce|expose|extend|modify|append|insert|include|cover|keep|wire`

var (
	itemLabel = lazy.Regexp(`^[*\[]*(#(\d{1,3})|[A-Z]{1,4}-?\d{1,4}[a-z]?)[*\]]*[:.]?[*]*\s`)
	// An issue template's boxes are about whoever files it.
	aboutAuthor = lazy.Regexp(`(?i)^\W*(?:i|my|yes|this (?:issue|bug|is not)|(?:have |already )?(?:searched|checked|read))\b`)
	isOptional  = lazy.Regexp(`(?i)^\W*(?:if|unless|optional(?:ly)?|maybe|perhaps|consider|possibly|ideally|bonus|stretch|later|eventually|suggested|proposed|you (?:can|could|may|might))\b(?:[^\w-]|$)` +
		`|[(\[]\W*(?:optional|later|bonus|stretch|next (?:sprint|release|week)|n/a\b|(?:already )?done\))|[-—–:] already done\b|\bi(?:['’]ll| will) (?:do|handle) (?:this|that|it)\b|\b(?:optionally|nice.to.have|is optional|not required|feel free|up to you|not (?:now|yet)|for later|follow-up|(?:later|separate) pr)\b|\boptional\W*$` +
		`|\b(?:if|as|when|where) (?:needed|necessary|possible|applicable|appropriate|required|relevant)\b|\bif (?:any|you|time|there|so)\b|~~`)

	namesCriteria = lazy.Regexp(`(?i)\b(?:acceptance|criteria|done when|definition of done|requirements)(?:$|[^\w.-])`)
	// asksNothing is the title of a list that tells, offers a choice or rules out.
	asksNothing = lazy.Regexp(`(?i)\brepro(?:duc\w*)?\b|\b(?:out of scope|not in scope|non-goals?|one of|any of|type of change|code of conduct|existing issue|work-?arounds?)\b` +
		`|^\W*(?:(?:some|the|other|possible|potential|system|two|three|\d) )*(?:options?|alternatives?|approaches|solutions|ideas|examples?|questions|background|context|environment|` +
		`logs?|output|failures|(?:stack ?)?trace(?:back)?|pre-?requisites|pre-?flight.*|(?:actual|current|observed) \w+|what happened|future \w+|alternatives considered|system requirements)\W*$` +
		`|^\W*which\b|\b(?:which (?:of|one|do|would)|choose|pick|either|should (?:i|we)|what do you think|i(?:'ve| have)? (?:already )?(?:tried|did|done)|already done)\b|\b(?:options|ways to|alternatives|approaches)\b[^.]{0,40}:$` +
		`|(?:\bnot|n['’]t|\bnever|\bavoid)(?: do)?(?: (?:any of |the following|these|this|yet))*\W*$|^\W*(?:please )?(?:review|explain|estimate|compare|rank|prioriti[sz]e)\b` +
		`|\b(?:write|create|file|draft|open) (?:\w+ )?(?:plan|issues?|tickets?)\b|\b(?:to|into) \S+\.(?:md|txt):$`)
	leadsRequests = lazy.Regexp(`(?i)(?:^\W*|\b(?:please|you|to|and|now|then|let's) )(?:do|finish|complete|` + askVerbs + `)\b|\b(?:i|we) (?:need|want|would like)\b|^\W*(?:please|also|to-?dos?|to do|tasks?|deliverables)\W*$`)
	tellsOfFault  = lazy.Regexp(`(?i)\b(?:when(?:ever)? (?:i|we|you)|if (?:i|we|you)|happens|occurs|triggers?)\b|\b(?:bug|crash|error|problem|issue|exception|(?:fix|debug) this)\W*$`)
	// hasOtherDoer gives its list to a program, a person, a text or another repository: "The command should:", "with these steps:".
	hasOtherDoer = lazy.Regexp(`(?i)(?:\b(?:should|must|shall|will|would|needs to)|['’]ll)(?: then| also)?(?: do)?(?: (?:the following|these|this)(?: \w+)?)?\W*:$` +
		`|\b(?:script|command|workflow|job|action|hook|tool|function|program|target)\b.*\b(?:that|which|to)(?: (?:do|does|runs?|performs?|automates?)\b.*)?:$` +
		`|\bwith (?:this|these|the following) (?:checklist|steps|contents?|text|lines)\b|\b(?:these|this|the following)(?: \w+)? (?:to|into) .*\b(?:list|backlog|template|docs|readme)\W*$` +
		`|\b(?:document|describe) .*\b(?:process|procedure|steps|how to)\b|\b(?:an)?other repo|^\W*(?:after|when|given|running)\b[^,]*:$`)
	// isTheDoer is the agent or its work, as in "The PR should:".
	isTheDoer = lazy.Regexp(`(?i)\b(?:you|we|task|pr|pull request|changes?|patch|fix|work|solution|implementation)(?: (?:should|must|shall|will|would|needs to)\b|['’]ll)|\byou to\b|\bwhen (?:you|done|finished|complete)\b|\bafter (?:that\W*$|you\b)`)
	// ofLater is the title of what may come after the work.
	ofLater = lazy.Regexp(`(?i)\b(?:next steps?|follow[- ]?ups?|what['’]?s next|up next|afterwards|after (?:the )?merg\w+)\b`)
	// namesRepo and forSome give the word that tells "the web repo" from "this repo", and "for breaking changes" from "for these changes".
	namesRepo = lazy.Regexp(`(?i)(?:^\W*|\(|\b(?:in|for|on|to|of) )(?:the |our |my |an? )?(\S+) repo(?:sitory(?:\W*$|,| you\b)|\b[^.\w]|\.?$)`)
	forSome   = lazy.Regexp(`(?i)\((?:for|only|when|where|if) (\w+)|\bfor ([\w-]+) (?:[\w-]+ )?(?:changes|features|PRs)\b`)
	// tellsOutcome follows the steps of a bug report.
	tellsOutcome = lazy.Regexp(`(?i)^\W*(?:(?:expected|actual|observed|current)\b(?: \w+)?|result|what happen\w+)\W*(?::|$)`)
	itemAsks     = lazy.Regexp(`(?i)^\W*(?:(?:please|also|then|and|finally|first|next|optionally),? )*(?:` + askVerbs + `)\b|\b(?:should|must|needs? to)\b`)
	// itemRecords has a verb that asks for something only with a document as its place.
	itemRecords = lazy.Regexp(`(?i)^\W*(?:(?:please|also|then|and) )*(?:note|record|list|explain|log) (?:it|this|them|the|an?|how|why)\b.* in (?:the )?\W?(?:\S+\.(?:md|rst)|readme|changelog)\b`)
	// countsItems may lead to requests or to remarks, so its first item decides.
	countsItems  = lazy.Regexp(`(?i)^\W*(?:two|three|four|five|\d|a few|a couple of) (?:\w+ )?(?:things|tasks|changes|requests|asks)\W*$`)
	itemOperates = lazy.Regexp(`(?i)^\W*(?:then )?(?:run|open|click|go to|navigate|start|launch|visit|call|execute|install|type|enter|press|log in|import|send)\b`)
	namesFault   = lazy.Regexp(`(?i)error|exception|traceback|crash|panic|\bfails\b|\bhangs\b|\bwrong\b`)
	runsChecks   = lazy.Regexp(`(?i)\b(?:tests?|pytest|lint\w*|checks|pr|pull request)\b`)
	itemObserves = lazy.Regexp(`(?i)^\W*(?:then |and )?(?:see|observe|notice|watch|boom|you(?:'ll| will)? (?:see|get)|i (?:see|get)|get (?:an?|the) (?:\w+ )?(?:error|exception|crash)|it (?:crashes|fails|panics|hangs|throws))\b` +
		`|^(?:at |File "|0x)|\w:\d+(?::\d+)?\)$`)

	inlineNumber = lazy.Regexp(`(?:^|\s)\(?(\d{1,2})[.)]\s`)
	sentenceStop = lazy.Regexp(`[.!?](?:\s+|$)`)
	joinsNext    = lazy.Regexp(`[,;]?(?: (?:and|then))*$`)
)

// IsOptional reports whether the words of a request leave the choice to the agent.
func IsOptional(text string) bool { return isOptional().MatchString(text) }

// mayNotApply reports whether words tie a request to another repository, or to some kinds of change only.
func mayNotApply(text string) bool {
	isOther := func(match []string) bool {
		word := strings.ToLower(strings.Join(match[1:], ""))
		return !slices.Contains(strings.Fields("the this these that those it its your my our a current same whole git example"), word)
	}
	return slices.ContainsFunc(slices.Concat(namesRepo().FindAllStringSubmatch(text, -1), forSome().FindAllStringSubmatch(text, -1)), isOther)
}

// canWait reports whether a title leaves its list to the agent's choice, or for later.
func canWait(title string) bool {
	return isOptional().MatchString(title) || ofLater().MatchString(title) && !leadsRequests().MatchString(title)
}

// mostItems bounds the work that a task can cause.
const mostItems = 300

// Asks returns what the task asks for: its [Task.Items], less the boxes that were ticked before the work.
func (t Task) Asks() []Item {
	return slices.DeleteFunc(t.Items(), func(item Item) bool { return item.Ticked })
}

// Items returns the list items under a heading such as "Acceptance criteria", the check boxes, and the items of lists of requests.
func (t Task) Items() []Item {
	r := &itemReader{source: []byte(t.Body), lists: map[ast.Node]*list{}}
	walk(r.source, r.visit)
	explicit := slices.ContainsFunc(r.order, func(l *list) bool {
		return slices.ContainsFunc(l.items, func(item Item) bool { return l.declares(item) && !item.Ticked })
	})
	var items []Item
	for _, l := range r.order {
		// Beside criteria that are called so, a list that nothing introduces is a plan or a note.
		requests := l.isOfRequests() && (!explicit || l.isIntroduced())
		for _, item := range l.items {
			item.Indirect = l.indirect || l.elsewhere || mayNotApply(item.Text) || !l.declares(item) && !l.isIntroduced() && (l.quoted || l.hasOutcome)
			isNew := !slices.ContainsFunc(items, func(other Item) bool { return other.Text == item.Text })
			if len(items) < mostItems && isNew && (l.declares(item) || requests && !item.Boxed) {
				items = append(items, item)
			}
		}
	}
	return items
}

// A section is what a heading or a label says of the lists under it.
type section struct {
	level                     int
	criteria, aside, optional bool
	// elsewhere says that they may be for another repository or another kind of change.
	elsewhere bool
}

func sectionOf(title string, level int, above section) section {
	const longestTitle = 8
	// A longer one, or the document's own, is about the subject: "Crash when one of the options is empty".
	isTitle := len(strings.Fields(title)) <= longestTitle
	if isTitle && namesCriteria().MatchString(title) {
		return section{level: level, criteria: true, optional: isOptional().MatchString(title), elsewhere: above.elsewhere || mayNotApply(title)}
	}
	aside := isTitle && level > 1 && asksNothing().MatchString(title)
	optional := isTitle && (isOptional().MatchString(title) || level > 1 && canWait(title))
	return section{level, above.criteria && !aside, above.aside || aside, above.optional || optional, above.elsewhere || isTitle && level > 1 && mayNotApply(title)}
}

// A list is one of Markdown, or a run of numbers inside a paragraph.
type list struct {
	section
	// leadIn is the sentence or heading before it.
	leadIn string
	items  []Item
	// quoted says that it is in a block quote, and hasOutcome that what comes of its steps is told next.
	indirect, quoted, hasOutcome bool
}

func (l *list) add(text string, number int) {
	box := checkBox().FindString(text)
	item := Item{Text: plain.Line(text[len(box):], 500), Number: number, Boxed: box != "", Ticked: strings.ContainsAny(box, "xX")}
	rest := item.Text
	if match := itemLabel().FindStringSubmatch(item.Text); match != nil {
		written, _ := strconv.Atoi(match[2])
		item.Label, item.Number, rest = match[1], cmp.Or(written, number), rest[len(match[0]):]
	}
	// "If the cart is empty, checkout fails" is a criterion with a condition in it, and no choice.
	if condition, _, found := strings.Cut(rest, " "); found && strings.EqualFold(condition, "if") && !itemAsks().MatchString(rest[strings.Index(rest, ",")+1:]) {
		rest = rest[len(condition):]
	}
	if item.Optional = l.optional || isOptional().MatchString(rest); item.Text != "" && len(l.items) < mostItems {
		l.items = append(l.items, item)
	}
}

// declares reports whether an item is a criterion by its form alone.
func (l *list) declares(item Item) bool {
	return !l.aside && (l.criteria || item.Boxed && !aboutAuthor().MatchString(item.Text))
}

func (l *list) isIntroduced() bool {
	return leadsRequests().MatchString(l.leadIn) && !tellsOfFault().MatchString(l.leadIn) && !symptom().MatchString(l.leadIn)
}

// isOfRequests tells a list of things to do from steps to reproduce, a trace and a list of facts.
func (l *list) isOfRequests() bool {
	asks, operates, tells := 0, false, false
	for _, item := range l.items {
		if itemObserves().MatchString(item.Text) {
			return false
		} else if itemAsks().MatchString(item.Text) || itemRecords().MatchString(item.Text) {
			asks++
		} else {
			tells = tells || namesFault().MatchString(item.Text) && !runsChecks().MatchString(item.Text)
		}
		operates = operates || itemOperates().MatchString(item.Text) && !runsChecks().MatchString(item.Text)
	}
	switch {
	case l.aside || len(l.items) < 2, tells && tellsOfFault().MatchString(l.leadIn) && strings.HasSuffix(l.leadIn, ":"):
		return false
	case l.items[0].Number == 0:
		return l.isIntroduced() && 2*asks > len(l.items)
	}
	isCounted := countsItems().MatchString(l.leadIn) && itemAsks().MatchString(l.items[0].Text)
	return l.isIntroduced() || (isCounted || 2*asks > len(l.items)) && !operates
}

type itemReader struct {
	source []byte
	// headings are those that the reader is under, and label a line that serves as one.
	headings []section
	label    *section
	// last is the latest sentence or heading.
	last  string
	lists map[ast.Node]*list
	order []*list
}

func (r *itemReader) heading() section {
	if n := len(r.headings); n > 0 {
		return r.headings[n-1]
	}
	return section{}
}

func (r *itemReader) open(leadIn string) *list {
	l := &list{section: *cmp.Or(r.label, new(r.heading())), leadIn: leadIn}
	// A sentence that has ended may be about anything.
	if !strings.HasSuffix(leadIn, ".") || strings.Contains(strings.ToLower(leadIn), "repro") {
		l.aside = l.aside || asksNothing().MatchString(leadIn) && !namesCriteria().MatchString(leadIn)
		l.optional, l.elsewhere = l.optional || canWait(leadIn), l.elsewhere || mayNotApply(leadIn)
	}
	l.indirect = hasOtherDoer().MatchString(leadIn) && !isTheDoer().MatchString(leadIn)
	r.order = append(r.order, l)
	return l
}

// noteOutcome marks the latest list if a heading or a paragraph tells what its steps lead to.
func (r *itemReader) noteOutcome(text string) {
	if n := len(r.order); n > 0 && tellsOutcome().MatchString(text) {
		r.order[n-1].hasOutcome = true
	}
}

func (r *itemReader) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.Heading:
		title := strings.TrimSpace(string(node.Lines().Value(r.source)))
		r.noteOutcome(title)
		// What the document's title says does not reach past the next heading.
		r.headings = slices.DeleteFunc(r.headings, func(s section) bool { return s.level >= node.Level || s.level == 1 })
		r.headings, r.label, r.last = append(r.headings, sectionOf(title, node.Level, r.heading())), nil, ""
		if node.Level > 1 || len(strings.Fields(title)) <= 3 {
			r.last = title
		}
	case *ast.List:
		l := r.open(r.last)
		if outer := r.lists[node.Parent().Parent()]; outer != nil {
			l.aside, l.optional, l.indirect = l.aside || outer.aside, l.optional || outer.optional, l.indirect || outer.indirect || outer.elsewhere
		}
		l.quoted = node.Parent().Kind() == ast.KindBlockquote
		r.lists[node] = l
	case *ast.Paragraph, *ast.TextBlock:
		r.paragraph(node)
	}
}

func (r *itemReader) paragraph(node ast.Node) {
	prose, lastLabel := splitAtLabel(node, r.source)
	prose = strings.Join(strings.Fields(prose), " ")
	if outer, ok := node.Parent().Parent().(*ast.List); !ok || node.PreviousSibling() != nil {
		r.noteOutcome(cmp.Or(prose, lastLabel))
		r.inline(prose)
	} else if l := r.lists[outer]; !outer.IsOrdered() {
		l.add(prose, 0)
	} else if _, parts := numbered("1. " + prose); outer.Start == 1 && outer.ChildCount() == 1 && parts != nil {
		for i, part := range parts {
			l.add(part, i+1)
		}
	} else {
		l.add(prose, max(outer.Start, 1)+len(l.items))
	}
	r.last = lastSentence(cmp.Or(lastLabel, prose))
	if lastLabel != "" {
		above := r.heading()
		above.criteria = above.criteria && node.Parent().Kind() == ast.KindDocument && !strings.Contains(strings.ToLower(lastLabel), "note")
		r.label = new(sectionOf(r.last, 2, above))
	}
}

func (r *itemReader) inline(prose string) {
	if before, parts := numbered(prose); parts != nil {
		l := r.open(cmp.Or(lastSentence(before), r.last))
		l.criteria = l.criteria || namesCriteria().MatchString(l.leadIn)
		// "(1) add a flag, or (2) change the default"
		l.aside = l.aside || slices.ContainsFunc(parts, func(part string) bool { return strings.HasSuffix(part, " or") })
		for i, part := range parts {
			l.add(part, i+1)
		}
	}
}

// numbered splits "Do this: 1. a 2. b". It gives no parts unless there are two or more.
func numbered(prose string) (before string, parts []string) {
	var marks [][]int
	for _, mark := range inlineNumber().FindAllStringSubmatchIndex(prose, mostItems) {
		// "In version 1. And" begins no list.
		opens := len(marks) > 0 || mark[0] == 0 || prose[mark[1]-2] == ')' || strings.ContainsAny(prose[mark[0]-1:mark[0]], ":.?!-")
		if opens && prose[mark[2]:mark[3]] == strconv.Itoa(len(marks)+1) {
			marks = append(marks, mark)
		}
	}
	if len(marks) < 2 {
		return "", nil
	}
	for i, mark := range marks {
		part := prose[mark[1]:]
		if i+1 < len(marks) {
			part = prose[mark[1]:max(mark[1], marks[i+1][0])]
		} else if stop := sentenceStop().FindStringIndex(part); stop != nil {
			part = part[:stop[0]+1]
		}
		parts = append(parts, part)
	}
	return prose[:marks[0][0]], lists.Map(parts, func(part string) string { return joinsNext().ReplaceAllString(part, "") })
}

func lastSentence(text string) string {
	text = strings.TrimSpace(text)
	for _, stop := range slices.Backward(sentenceStop().FindAllStringIndex(text, -1)) {
		if stop[1] < len(text) {
			return text[stop[1]:]
		}
	}
	return text
}
