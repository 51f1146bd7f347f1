package claims

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

const (
	passWords words = " pass passes passed passing "
	goodWords words = passWords + "green clean cleanly succeed succeeds succeeded successful successfully success ok okay fine happy good " + tick + " "
	faults    words = " failures failure failed failing errors error warnings warning issues findings problems violations complaints diagnostics "
	// links may stand between a subject and what is said of it.
	links words = " is are all both now still also again remain remains stay stays continue continues to have has been do does come comes came back run runs ran completes completed finishes finished " +
		" exits exited reports reported report shows showed prints printed gives gave finds found returns returned says with fully completely finally currently already look looks went turned they it which : - " + tick + " "
	// afterPass may follow the verb without being its object, unlike in "the test passes a nil map".
	afterPass words = clauseBreaks + "now again too as locally cleanly successfully here with without on in under using after for except apart aside other along including unchanged unmodified " +
		" consistently reliably fine across at via against before both still this "
	listBreaks words = " , and plus "
	// repetitions make a number something other than a count of the project's tests.
	repetitions words = foreignWords + "times runs iterations repeats seeds manual manually hand inputs samples examples scenarios script harness benchmark benchmarks fuzz fuzzing conformance corpus " +
		" assertions jobs platforms versions matrix requests rows records files "
)

var (
	compiles  = lazy.Regexp(`^(?:it|everything|(?:the|this) (?:code|crate|project|package|module|app|workspace))(?: still| now| also| all)* (?:compiles|builds|type-checks|typechecks)$`)
	elsewhere = lazy.Regexp(`\b(?:except|apart|aside|other than|save for|excluding|besides|bar|in isolation|individually|alone|only|on (?:windows|macos|mac|linux|ci|my|python|node|go|_|(?:the |that |this |those |these )?(?:files?|changed|touched|modified|edited|new|lines|diff))|in (?:ci|docker)|with _|with -\S+|for|under|in _)(?: |$)`)
	// totalAside is the end of "the suite (10 tests) is".
	totalAside = lazy.Regexp(` \( (?:all |now )?(\S+) tests(?: total| in total)? \)(?: [a-z]+){0,2}$`)
	testTotal  = lazy.Regexp(`^(?:[(:,-] )?(?:all |with )?(\d[\d,/]*)(?: tests?(?: total)?)?(?: [),]|$)`)
)

// passes finds what a sentence says has passed.
func (s sentence) passes() []facts.Claim {
	var found []facts.Claim
	for i := 0; i < len(s.tokens); i++ {
		end, ok := s.praiseAt(i)
		if !ok {
			continue
		}
		for _, subject := range s.subjectsOf(i, &end) {
			from := min(subject.start, i)
			// The "no" of "no failures" and the "make" of "make test" do not hedge.
			if s.asserts(from, max(i, from)) && !s.isPast(from, end) && !s.any(end, s.forward(end, clauseBreaks), " if when unless once until whether ") {
				found = append(found, s.passClaim(subject, i, end))
			}
		}
		i = end - 1
	}
	return found
}

// praiseAt recognises "pass", "clean", "no warnings" and the like, and says where the words end.
func (s sentence) praiseAt(i int) (end int, ok bool) {
	word, next := s.word(i), s.word(i+1)
	switch {
	case word == tick || word == "[x]":
		return i + 1, true
	case words(" no 0 zero without ").Has(word):
		if kindOfNoun(next) != "" || s.known.kindOf(next) != "" || next == "type" || next == "any" {
			i++
		}
		return i + 2, faults.Has(s.word(i+1)) && (s.endsAt(i+2) || (afterPass + "found reported remain or ").Has(s.word(i+2)))
	case words(" compiles builds type-checks typechecks ").Has(word) && compiles().MatchString(s.phrase(s.back(i, clauseBreaks), i+1)):
		return i + 1, s.endsAt(i+1) || afterPass.Has(next)
	case words(" exits exited exit ").Has(word):
		return i + 2, next == "0"
	case !goodWords.Has(word):
		return 0, false
	case next == "in" || next == "on" || next == "along":
		return i + 1, !words(" a an their its ").Has(s.word(i + 2))
	}
	_, _, isCount := countOf(next)
	return i + 1, s.endsAt(i+1) || afterPass.Has(next) || passWords.Has(word) && (kindOfNoun(next) != "" || next == "all" || isCount && strings.Contains(next, "/"))
}

// subjectsOf finds what the praise at i is about. It moves end over a subject that follows.
func (s sentence) subjectsOf(i int, end *int) []phrase {
	word, next := s.word(i), s.word(i+1)
	switch {
	case words(" compiles builds ").Has(word):
		return []phrase{{Subject: facts.Subject{Check: config.KindBuild}, start: s.back(i, clauseBreaks)}}
	case words(" type-checks typechecks ").Has(word):
		return []phrase{{Subject: facts.Subject{Check: config.KindTypes}, start: s.back(i, clauseBreaks)}}
	case *end == i+3 && next != "any": // "no lint errors"
		subject, ok := s.phraseIn(i+1, i+2)
		if next == "type" {
			subject, ok = phrase{Subject: facts.Subject{Check: config.KindTypes}}, true
		}
		subject.start = i
		return only(subject, ok)
	case (word == tick || word == "[x]") && i == 0: // "✓ go vet"
		*end = s.forward(1, " ( - "+tick+" ")
		subject, ok := s.phraseIn(1, *end)
		if ok = ok && subject.whole && (subject.Command != "" || word == tick && *end == 2) && !s.mentions(failWords+"not skipped "); !ok {
			*end = 1
		}
		return only(subject, ok)
	case word == "[x]":
		return nil
	case passWords.Has(word) && (kindOfNoun(next) != "" || next == "all"): // "12 passing tests", "it passes all tests"
		if subject, ok := s.bareNumberIn(max(0, i-1), i); ok && next == "tests" {
			*end, subject.bare = i+2, false
			subject.unsure = s.any(0, i, " added wrote new ")
			return only(subject, !s.any(i+2, i+3, " remain remained "))
		}
		stop := s.forward(i+1, clauseBreaks)
		subject, ok := s.phraseIn(i+1, stop)
		if ok = ok && subject.whole && word != "passing" && s.any(s.back(i, clauseBreaks), i, " it this code change fix patch branch "); ok {
			subject.start, *end = s.back(i, clauseBreaks), stop
		}
		return only(subject, ok)
	}
	subjects := s.listBefore(i)
	// "The tests pass, as does lint."
	if at := s.forward(*end, " as ; "); len(subjects) > 0 && at <= *end+2 && words(" does do is are ").Has(s.word(at+1)) && s.word(at) == "as" {
		if subject, ok := s.phraseIn(at+2, s.forward(at+2, clauseBreaks)); ok {
			subject.start, *end = subjects[len(subjects)-1].start, s.forward(at+2, clauseBreaks)
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func only(subject phrase, ok bool) []phrase {
	if !ok {
		return nil
	}
	return []phrase{subject}
}

// skipLinks moves left from i over linking words and a parenthesis.
func (s sentence) skipLinks(i int) int {
	for i > 0 {
		switch word := s.word(i - 1); {
		case word == ")" && s.back(i, " ( ") > 0:
			i = s.back(i, " ( ") - 1
		case word == "(" || links.Has(word) || (word == "," || word == "and") && s.any(i, i+1, " all they it both which "):
			i--
		case word == "," && s.word(i-2) == "tests" && s.any(i, i+1, " 0 no zero ") && s.any(i+1, i+2, " failures failed ") && s.any(0, i, " ran run suite "):
			i--
		default:
			return i
		}
	}
	return i
}

// listBefore reads the subjects that stand before i, such as "build, vet and tests are".
func (s sentence) listBefore(i int) []phrase {
	var subjects []phrase
	to := s.skipLinks(i)
	if s.word(i) == tick && to == i && !s.endsAt(i+1) && !clauseBreaks.Has(s.word(i+1)) {
		return nil // The mark opens the next item.
	}
	for joined := false; to > 0; {
		from := s.back(to, clauseBreaks+"reports reported shows gives says ")
		subject, ok := s.phraseIn(from, to)
		isLast := len(subjects) == 0
		if !ok || subject.bare && (!isLast || !passWords.Has(s.word(i)) && subject.outOf == 0 || s.word(i) == "passes") {
			break
		}
		// In "I added tests and lint passes", the tests are an object. So is all before a singular verb.
		if !isLast && (!subject.whole || s.any(to+1, i+1, " is passes succeeds has reports ") || !joined && len(subjects) == 1 && s.word(i) != tick && !s.any(to, i, " all : ")) {
			break
		}
		if subject.bare {
			subject = s.labelled(subject, from)
		}
		if s.word(to) == "(" && s.any(to, i, " ) ") && !s.any(to, to+2, " all ") && subject.Command == "" && s.any(to, i, " except only excluding ") {
			subject.Scope = append(subject.Scope, "except")
		}
		// In "205 tests across `a`, `b` and `c`", the names are places, not more subjects.
		if !isLast && subject.Name == "" && len(subject.Scope) > 0 && s.any(from, to, " across in from under ") {
			subjects = slices.DeleteFunc(subjects, func(p phrase) bool { return p.Name != "" })
			subject.Scope = append(subject.Scope, "and")
		}
		subjects = append(subjects, subject)
		if !subject.whole || !listBreaks.Has(s.word(from-1)) {
			break
		}
		joined = joined || s.word(from-1) != ","
		for to = from; listBreaks.Has(s.word(to - 1)); {
			to--
		}
	}
	return subjects
}

// labelled gives a bare count the subject of its label, as in "pytest: 9 passed".
func (s sentence) labelled(count phrase, from int) phrase {
	to := s.skipLinks(from)
	for to > 0 && goodWords.Has(s.word(to-1)) {
		to = s.skipLinks(to - 1)
	}
	if to == 0 || to == from {
		return count
	}
	start := s.back(to, clauseBreaks)
	label, ok := s.phraseIn(start, to)
	switch {
	case ok && label.Check == config.KindTest:
		label.Scope = append(label.Scope, count.Scope...)
		count.Subject, count.start = label.Subject, label.start
	case ok && label.Name == "" && label.Check != "" && label.Check != checkAll:
		count.unsure = true
	case to-start <= 3 && !s.any(start, to, " result results verification verified testing done after now total summary fixed status output "):
		count.Scope = append(count.Scope, strings.ToLower(s.tokens[to-1].text))
	}
	return count
}

func (s sentence) passClaim(subject phrase, praise, end int) facts.Claim {
	claim := facts.Claim{Kind: facts.SaysPasses, Subject: subject.Subject, Count: subject.count, Unsure: subject.unsure}
	statementEnd := s.forward(end, " ; ")
	if claim.Check == config.KindTest && claim.Count == 0 {
		// "The suite passes (10 tests)."
		if total := testTotal().FindStringSubmatch(s.phrase(end, end+6)); total != nil && (strings.Contains(total[0], "test") || strings.Contains(total[1], "/")) {
			claim.Count, subject.outOf, _ = countOf(total[1])
			subject.all, end = true, s.forward(end+1, " , ) ")
			if s.word(end) == ")" {
				end++
			}
		} else if aside := totalAside().FindStringSubmatch(s.phrase(subject.start, praise)); aside != nil {
			claim.Count, _ = numberOf(aside[1])
			subject.all = true
		}
	}
	claim.Text = s.quote(min(subject.start, praise), end)
	if claim.Name != "" {
		claim.Kind = facts.SaysNamedPasses
		claim.Unsure = claim.Unsure || s.mentions(foreignWords) || !passWords.Has(s.word(praise)) && !words(" green succeeds "+tick+" ").Has(s.word(praise))
	}
	tail := s.phrase(end, s.forward(end, " ; ( - and but so "))
	if narrowing := elsewhere().FindString(tail); narrowing != "" || s.any(end, statementEnd, " except excluding ") || s.any(0, praise, " except apart aside besides otherwise ") {
		claim.Scope = append(slices.Clip(claim.Scope), "except")
		claim.Unsure = claim.Unsure || strings.HasPrefix(narrowing, "on ") || strings.HasPrefix(narrowing, "in c")
	} else if s.word(end) == "in" && !s.endsAt(end+1) && !strings.ContainsAny(s.word(end + 1)[:min(1, len(s.word(end+1)))], "0123456789") {
		stop := s.forward(end+1, clauseBreaks)
		claim.Scope = append(slices.Clip(claim.Scope), strings.ToLower(s.tokens[stop-1].text))
		if next := s.skip(stop, listBreaks); next > stop && !s.endsAt(next) && looksLikePath(s.tokens[next].text) {
			claim.Scope = append(claim.Scope, "and")
		}
	}
	// "Tests passed: admin (34), forms (70)" speaks of those suites only.
	if claim.Check == config.KindTest && s.word(end) == ":" && claim.Count == 0 && !s.endsAt(end+1) && s.any(end+2, end+3, " ( , ") {
		claim.Scope = append(slices.Clip(claim.Scope), "listed")
	}
	saysAll := subject.all || s.any(praise-2, praise, " all ") || s.any(end, end+3, " 0 zero no ") && s.any(end, end+5, " failed failures failing ")
	claim.Total = claim.Count == 0 || subject.outOf == claim.Count || saysAll && subject.outOf == 0
	claim.Unsure = claim.Unsure || s.mentions(" upstream downstream ") || s.any(0, subject.start, " their ") && s.word(0) == "in" || claim.Count > 0 && s.mentions(repetitions) && (subject.bare || s.mentions(" times runs iterations matrix "))
	// "The checks pass" may be about the program's own checks, and "the types are fine" about design.
	vague := claim.Check == checkAll && (len(claim.Scope) > 0 || !subject.all && !s.any(subject.start, praise, " everything "))
	mild := claim.Command == "" && claim.Check != config.KindTest && words(" fine good ok okay ").Has(s.word(praise)) && s.any(subject.start, praise, " everything types look looks ")
	claim.Unsure = claim.Unsure || vague || mild
	return claim
}
