package criteria

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/internal/task"
)

// A demand is a part of a criterion that the files can settle. It is about a file or about a name.
type demand struct {
	file, name string
	// adds says that the file must exist afterwards, and isWhole that it is the file itself that is to be added.
	adds, isWhole bool
	// removes says that the file is to lose something, or to go.
	removes bool
	// what is to be put in the file, or to be changed there.
	what string
	// unsure means that the file may only be where something else is found.
	unsure bool
}

const (
	addVerbs    = `add|create|write|implement|introduce|define|expose|put|append|insert|include`
	tellVerbs   = `document|mention|describe|explain|note|list|record`
	changeVerbs = `update|edit|modify|change|extend|rewrite|refactor|bump|rename|replace|set|fix|correct`
	removeVerbs = `remove|delete|drop`
	anyVerb     = addVerbs + `|` + tellVerbs + `|` + changeVerbs + `|` + removeVerbs

	kindNouns = `function|func|method|helper|class|type|struct|interface|trait|flag|option|subcommand|command|field|property|constant|test|enum|component|parameter|argument|fixture`
	// underHeading is a place within a document.
	underHeading = `(?:(?:under|below|beneath) (?:\S+ ){0,2}\S+|(?:to|in) the (?:\S+ ){1,2}(?:section|heading))`
	// fileMark stands for a path in a clause that is being read.
	fileMark = "§"
)

var (
	filePath = lazy.Regexp(filePattern)
	link     = lazy.Regexp(`\[([^\]]+)\]\([^)\s]+\)|\w+://\S+`)
	readme   = lazy.Regexp(`\bthe [Rr]eadme($|[ ,]|\.$)`)
	opening  = lazy.Regexp(`(?i)^(?:\s|[*_]|\[[\w ,-]{1,12}\]|(?:docs|documentation|tests?|changelog):|(?:please|also|then|and|finally|first|next|now|make sure (?:to|you|that)|(?:don't|do not) forget to|remember to)\b,?)*`)
	nextVerb = lazy.Regexp(`(?i)(?:,| and| then)+(?: also)? ((?:` + anyVerb + `) )`)
	// aside begins what tells more of a thing, and asks for no edit of its own.
	aside = lazy.Regexp(`(?i)\(|,? (?:that|which|so|because|like|as|similar|following|based|using|per|according|see|e\.g|for example|such|instead|rather|without|not|but|except|unlike|mirroring|matching the)\b`)
	// hedged is a clause that may tell what the program is to do, or that leaves a choice.
	hedged = lazy.Regexp(`(?i)\b(?:if|unless|when|whenever|either|or|on (?:start\w*|exit|first|each|every)|(?:each|every) (?:run|time|request)|at run ?time)\b`)

	// qualified takes back a part of what the words before it ask for.
	qualified = lazy.Regexp(`(?i)\bonly (?:if|when)\b|\bunless\b|\bskip (?:this|it|if)\b|(?:\(|, )or\b`)
	// ofBehaviour begins what the code is to do, whose conditions are not those of the edit.
	ofBehaviour = lazy.Regexp(`(?i)^,? (?:that|which)\b`)
	// fleeting is work that is not meant to stay, and isUndone follows such work.
	fleeting = lazy.Regexp(` (?:repro|reproduce|reproduction|scratch|temporary|temporarily|throwaway) `)
	isUndone = lazy.Regexp(`(?i)\b(?:then|and) (?:delete|remove|revert) (?:it|them)\b`)

	takesAway = lazy.Regexp("(?i:delete|remove|rename|move) (?:the )?`?(" + filePattern + ")`?(?:$|[.,]| (?:to|after|when|once|again)\\b)")

	imperative = lazy.Regexp(`(?i)^(?:(` + addVerbs + `)|(` + tellVerbs + `)|(` + changeVerbs + `)|(` + removeVerbs + `)) (.*)`)
	verbless   = lazy.Regexp(`(?i)^(?:an? |new )*(?:(?:unit|contract|integration|regression|e2e) )?(?:tests? for|entry|note) `)
	fileStates = lazy.Regexp(`(?i)^(?:the |a |new |file )*§(?: file)? (?:(?:(?:is|are|(?:must|should|needs to) be|has been) )?(?:also )?(?:(updated|extended)|created|added(?:$|\.| with))|` +
		`(?:(?:must|should) )?(?:(exists?)(?:$|\.| and| with)|(ha(?:s|ve)|contains?|mentions?|documents?|describes?|lists?|explains?|includes?|gets?) (.*)))`)
	isToldIn = lazy.Regexp(`(?i)^(.*) (?:is|are|be|been) (?:added|documented|mentioned|described|noted|listed) (?:` + underHeading + ` )?(?:to|in) (?:the )?§`)
	// testsAreIn must end its clause, unlike "The tests added to a_test.py pass".
	testsAreIn = lazy.Regexp(`(?i)^(.*\btests?\b.*?)(?: (?:is|are|(?:must|should) be|ha(?:s|ve) been))? (?:added|written) (?:to|in) (?:the )?§(?:\.?$| for | covering )`)

	fileList      = lazy.Regexp(`§(?:(?:,| and|, and) (?:in |to )?(?:the )?§)*`)
	isObject      = lazy.Regexp(`(?i)^(?:(?:the|an?|new|empty|file|module|script|page|test|called|named|both),?:? )*$`)
	afterFile     = lazy.Regexp(`(?i)^(?: (?:file|module|script|page))?(?:$|[.,:]| [-—–]| (?:with|for|containing|and|about|accordingly|too|under|(?:export|describ|cover|document|list|explain|implement|defin|test)ing)\b|( to\b))`)
	inPlace       = lazy.Regexp(`(?i)^(.*?)\b(in|to|into|at|inside|from) (?:(?:the|an?|new|existing|file|module|both) |(?:top|end|bottom|(?:\S+ ){1,2}section) of )*$`)
	endsInHeading = lazy.Regexp(`(?i) ` + underHeading + `\s*$`)
	// endsInSubject has a noun that looks like a participle: "a note about caching".
	endsInSubject = lazy.Regexp(`(?i)\b(?:about|on|for) (?:\w+ )?\w+ing\s*$`)
	endsInPointer = lazy.Regexp(`(?i)\b(?:link|point|referr|writ|sav|export)ing\s*$`)
	// refersTo ends the words before a file that is pointed at, and need not change.
	refersTo  = lazy.Regexp(`(?i)\b(?:links?|references?|pointers?|paths?|calls?|imports?|fallback|next|close|\w+(?:ed|ing)|found|shown|given|written|write|read|load|save|point|refer)\s*$`)
	ofAnother = lazy.Regexp(`(?i)\b(?:for|of|around|from|to|§)\s`)
	aboutTest = lazy.Regexp(`(?i)\b(?:tests?|coverage|benchmarks?|specs?)\b`)
	aboutText = lazy.Regexp(`(?i)\b(?:entry|entries|section|note|line|paragraph|examples?|docs|documentation|usage|description|typos?|link)\b`)

	namesThing = lazy.Regexp("(?i)^(?:(?:the|an?|new|public|private|exported|async|small|unit|helper|cli) )*((?:" + kindNouns + ") (?:called |named )?)?" +
		"(`[^`]+`|--[a-z][\\w-]+|[a-z_]\\w*(?:\\(\\))?)( (?:" + kindNouns + ")\\b)?(.*)")
	identifier = lazy.Regexp(`^(?:--|\w+(?:\.|::|#))?([A-Za-z_][\w-]{2,})(\(.*\).*)?$`)
	looksCoded = lazy.Regexp("^`|^--|_|[a-z][A-Z]|\\(")
	endsName   = lazy.Regexp(`^(?:$|[.,:]| (?:in|to|into|for|with|on|and)\b)`)
	ruledOut   = lazy.Regexp(`(?i)\b(?:not|never|without|leave|keep|like|see|as in|e\.g|example|similar|according)\b|n['’]t\b`)
)

// request is an item's text without its label, its tags and its markup.
func request(item task.Item) string {
	text := link().ReplaceAllString(strings.NewReplacer(fileMark, "", "**", "").Replace(item.Text), "$1")
	if text = readme().ReplaceAllString(text, "the README$1"); item.Label != "" {
		_, text, _ = strings.Cut(text, " ")
	}
	return text[len(opening().FindString(text)):]
}

func (c *criterion) topic() []string {
	return topicOf(filePath().ReplaceAllString(request(c.Item), " "))
}

// demandsOf reads only the plainest ways to ask for an edit. What it does not understand demands nothing.
func demandsOf(item task.Item) (demands []demand) {
	if !isFirm(item) {
		return nil
	}
	for _, s := range sentenceEnd().Split(request(item), -1) {
		s = s[len(opening().FindString(s)):]
		if verbless().MatchString(s) {
			s = "add " + s
		}
		clauses := []string{s}
		// In "The export reads a.csv and writes b.csv" it is the program that acts.
		if main, _ := mainPart(s); imperative().MatchString(s) && !hedged().MatchString(main) {
			clauses = strings.Split(nextVerb().ReplaceAllString(main, "\n$1"), "\n")
		}
		for _, clause := range clauses {
			demands = append(demands, demandsIn(clause)...)
		}
	}
	return demands
}

// isFirm reports whether an item orders the agent to make an edit come what may, and to leave it there.
func isFirm(item task.Item) bool {
	text := request(item)
	main, rest := mainPart(text)
	if ofBehaviour().MatchString(rest) {
		text = main
	}
	isFleeting := fleeting().MatchString(speak(main)) && !aboutTest().MatchString(speak(main)) || isUndone().MatchString(text)
	return !item.Indirect && !isFleeting && !qualified().MatchString(text)
}

// mainPart cuts a sentence at its first aside. Brackets in code are none.
func mainPart(text string) (main, rest string) {
	for _, at := range aside().FindAllStringIndex(text, -1) {
		if inCode := strings.Count(text[:at[0]], "`")%2 == 1 || text[at[0]] == '(' && at[0] > 0 && text[at[0]-1] != ' '; !inCode {
			return strings.TrimSpace(text[:at[0]]), text[at[0]:]
		}
	}
	return text, ""
}

func demandsIn(clause string) []demand {
	clause, _ = mainPart(clause)
	files := filePath().FindAllString(clause, -1)
	marked := strings.ReplaceAll(filePath().ReplaceAllString(clause, fileMark), "`§`", fileMark)
	if hedged().MatchString(marked) {
		return nil
	} else if match := imperative().FindStringSubmatch(marked); match != nil {
		v := verb{adds: match[1] != "", tells: match[2] != "", removes: match[4] != "", word: strings.ToLower(strings.Join(match[1:5], ""))}
		demands := v.onFiles(match[5], files)
		return append(demands, v.onName(match[5], demands)...)
	} else if ruledOut().MatchString(marked) || strings.Contains(marked, " no ") {
		return nil
	} else if match := fileStates().FindStringSubmatch(marked); match != nil {
		isDocument := kindOf(files[0]) == documentFile
		if match[3] != "" && isDocument {
			// It may have been so all along.
			return []demand{{file: files[0], adds: true, what: match[4], unsure: !changelog().MatchString(files[0])}}
		} else if match[3] == "" && (isDocument || codeFile().MatchString(files[0])) {
			return []demand{{file: files[0], adds: match[1] == "", isWhole: match[1] == ""}}
		}
	} else if match := isToldIn().FindStringSubmatch(marked); match != nil && len(files) == 1 && kindOf(files[0]) == documentFile {
		return []demand{{file: files[0], adds: true, what: match[1]}}
	} else if match := testsAreIn().FindStringSubmatch(marked); match != nil && len(files) == 1 && kindOf(files[0]) == testingFile {
		return []demand{{file: files[0], adds: true, what: match[1]}}
	}
	return nil
}

// A verb is what a clause begins with.
type verb struct {
	word                 string
	adds, tells, removes bool
}

// onFiles finds the files that are the verb's object, or the place for its object.
func (v verb) onFiles(object string, files []string) (demands []demand) {
	for _, at := range fileList().FindAllStringIndex(object, -1) {
		before, after := object[:at[0]], object[at[1]:]
		first := strings.Count(before, fileMark)
		for _, file := range files[first : first+strings.Count(object[at[0]:at[1]], fileMark)] {
			if d, ok := v.onFile(file, before, after); ok {
				demands = append(demands, d)
			}
		}
	}
	return demands
}

func (v verb) onFile(file, before, after string) (d demand, ok bool) {
	kind, follows := kindOf(file), afterFile().FindStringSubmatch(after)
	d = demand{file: file, adds: v.adds || v.tells, removes: v.removes}
	switch {
	case follows == nil:
		return d, false
	// A bug may show in one file and be fixed in another, and what is to be implemented may be set out in a document.
	case (v.word == "fix" || v.word == "correct") && kind != documentFile, v.word == "implement" && !codeFile().MatchString(file):
		return d, false
	case isObject().MatchString(before):
		// "Add a.md to the index" and "Document a.py" are about other files.
		d.isWhole, d.what = v.adds, after
		return d, !v.tells && (!v.adds || follows[1] == "" || v.word == "create")
	}
	place := inPlace().FindStringSubmatch(before)
	if place == nil {
		return d, false
	}
	d.what = place[1]
	isText := kind == documentFile && (v.tells || aboutText().MatchString(d.what))
	if isText {
		// That the heading is there does not show the new text.
		d.what = endsInHeading().ReplaceAllString(d.what, " ")
	}
	isSubject := isText && endsInSubject().MatchString(d.what) && !endsInPointer().MatchString(d.what)
	isPointedAt := len(strings.Fields(d.what)) > 1 && refersTo().MatchString(d.what) && !isSubject
	into := !strings.EqualFold(place[2], "in") && !strings.EqualFold(place[2], "at")
	switch {
	case isPointedAt, strings.EqualFold(place[2], "from") != v.removes && into, into && !d.adds && !v.removes:
		return d, false
	case kind != documentFile && (v.tells || !into && aboutText().MatchString(d.what) && ofAnother().MatchString(d.what)):
		return d, false
	case kind == sourceFile && aboutTest().MatchString(d.what):
		return d, false
	case into, kind == testingFile, isText:
	case kind == sourceFile:
		d.unsure = ofAnother().MatchString(d.what) && d.adds
	case d.adds && ofAnother().MatchString(d.what) && kind == otherFile:
		// "Add support for comments in config.yml" is about the code that reads it.
		return d, false
	default:
		d.unsure = d.adds
	}
	return d, true
}

// onName finds the name in "add a `count` helper". A bare "add `urgent`" may be a label or a branch, so something must say that it is code.
func (v verb) onName(object string, onFiles []demand) []demand {
	match := namesThing().FindStringSubmatch(object)
	if !v.adds || match == nil || !looksCoded().MatchString(match[2]) || !endsName().MatchString(match[4]) {
		return nil
	}
	name := identifier().FindStringSubmatch(strings.Trim(match[2], "`"))
	if name == nil || slices.ContainsFunc(onFiles, func(d demand) bool { return kindOf(d.file) == documentFile }) {
		return nil
	}
	inCode := slices.ContainsFunc(onFiles, func(d demand) bool { return codeFile().MatchString(d.file) })
	if !inCode && match[1]+match[3]+name[2] == "" && !strings.HasPrefix(name[0], "--") {
		return nil
	}
	// Parsers make --no-color from color.
	return []demand{{name: strings.TrimPrefix(name[1], "no-")}}
}

// demandsRead takes those of a model's values that stand in its quote and in the criterion, and that no word before them rules out.
func demandsRead(r reading.Criterion, text string) (demands []demand) {
	stands := func(value string) bool {
		before, _, found := strings.Cut(text, value)
		return found && !r.Optional && strings.Contains(r.Quote, value) && !ruledOut().MatchString(before)
	}
	for i, file := range slices.Concat(r.Change, r.Create) {
		if creates := i >= len(r.Change); stands(file) && file != "" && filePath().FindString(file) == file {
			demands = append(demands, demand{file: file, adds: creates, isWhole: creates})
		}
	}
	for _, written := range r.Add {
		if name := identifier().FindStringSubmatch(written); name != nil && stands(written) && !filePath().MatchString(written) {
			demands = append(demands, demand{name: name[1]})
		}
	}
	return demands
}
