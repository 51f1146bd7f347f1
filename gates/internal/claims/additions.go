package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

const (
	// placeVerbs put something into the file that a preposition names.
	placeVerbs words = " added wrote written documented noted moved extracted "
	// otherPlace makes that file the place of something else, as in "added the rounding that is specified in a.md".
	otherPlace words = clauseBreaks + "as that which for from like about described specified defined listed mentioned shown used found missing link links reference references pointer " +
		" fallback support call calls import path similar analogous equivalent according next close compared "
	documents words = " readme changelog "
)

var (
	newTestsTitle = lazy.Regexp(`(?i)^\W*(?:(?:(?:the|\d+|two|three|four|five) )?new (?:\w+ )?tests?(?: added)?|tests? added|(?:i(?:['’]ve)? )?(?:also )?added (?:\w+ ){0,3}tests?)(?: (?:to|in) \S+| \(.*\))?\W*$`)
	// testTitle is a test's name in words, with spaces or underscores between them.
	testTitle  = lazy.Regexp(`^[\w'’,-]+(?:[ _][\w'’,-]+){2,}$`)
	wasAdded   = lazy.Regexp(`^(?:(?:was|were|has been|have been)(?: also)? added|\( new \))`)
	wasUpdated = lazy.Regexp(`^(?:(has been|have been)|is|are|was|were)(?: now| also)* (updated|created|added)(?: too| as well| accordingly| to match| now)?(?:( with| to)|$| [,;]| and)`)
)

// additions finds edits that are told of in other ways than by a verb with its object.
func (f *files) additions(s sentence) []facts.Claim {
	if len(f.Changes) == 0 || s.mentions(foreignWords+pastWords+" already since last later ") {
		return nil
	}
	var found []facts.Claim
	for i, t := range s.tokens {
		switch {
		case t.delimiter == '`' && (isTestName(t.text) || testTitle().MatchString(t.text)):
			if from, isNew := s.callsNew(i); isNew && (isTestName(t.text) || s.any(from, i, " test tests ")) {
				found = append(found, f.inventedTest(s, from, i)...)
			}
		case looksLikePath(t.text) || documents.Has(t.word):
			found = append(found, f.editedPlace(s, i)...)
		}
	}
	return found
}

// callsNew reports whether the name at i stands in a list after "new" or "added", or before "was added".
func (s sentence) callsNew(i int) (from int, ok bool) {
	for from = i; from > 0; from-- {
		if word := s.word(from - 1); word == ")" && s.back(from, " ( ") > 0 {
			from = s.back(from, " ( ")
		} else if word == "new" || addVerbs.Has(word) {
			from--
			ok = true
			break
		} else if !isTestName(s.tokens[from-1].text) && !testTitle().MatchString(s.tokens[from-1].text) && !(listBreaks + testAdjectives + "test tests case cases called named : - ( ").Has(word) {
			break
		}
	}
	if !ok {
		from, ok = i, wasAdded().MatchString(s.phrase(i+1, i+5))
	}
	return from, ok && s.asserts(from, max(i+1, s.forward(i+1, clauseBreaks))) && !s.any(s.back(from, statementBreaks), from, wishes+"suggest recommend consider add ")
}

// inventedTest holds only a name that neither tree has against the author, who may call an old test new to the reader.
func (f *files) inventedTest(s sentence, from, name int) []facts.Claim {
	written := s.tokens[name].text
	if f.seenOnBase(ownName(written)) || !f.lacks(written) {
		return nil
	}
	return []facts.Claim{f.testChanged(facts.Claim{Text: s.quote(from, name+1)}, written, true)}
}

// listedTest reads an item under "New tests".
func (f *files) listedTest(s sentence) []facts.Claim {
	isTitle := !s.endsAt(0) && s.tokens[0].delimiter == '`' && testTitle().MatchString(s.tokens[0].text)
	if s.endsAt(0) || !isTitle && !isTestName(s.tokens[0].text) || s.mentions(removeVerbs+"temporary scratch ") {
		return nil
	}
	return f.inventedTest(s, 0, 0)
}

// editedPlace reads "added a note to FILE", "a new file, FILE" and "FILE has been updated", for the file at i.
func (f *files) editedPlace(s sentence, i int) []facts.Claim {
	written, at := s.tokens[i].text, i
	if s.word(at-1) == "the" {
		at--
	}
	isProse := documents.Has(s.word(i)) || path.Ext(written) == ".md"
	isProduct := !s.tokens[i].isLiteral() && strings.HasSuffix(written, ".js") && !strings.Contains(written, "/")
	from, to, adds := at, i+1, false
	passive := wasUpdated().FindStringSubmatch(s.phrase(i+1, i+8))
	switch {
	case isProduct:
		return nil
	case passive != nil && s.back(at, clauseBreaks) == at:
		// "The index is updated" may tell what the program does.
		if passive[1] == "" && (!isProse || passive[3] != "") || s.mentions(" by ") {
			return nil
		}
		to, adds = s.forward(i+1, " updated created added ")+1, passive[2] != "updated"
	case !s.endsAt(i+1) && !afterPath.Has(s.word(i+1)):
		return nil
	case slices.Contains([]string{"new file ,", "new module ,", "new file :"}, s.phrase(at-3, at)) && isSource(written):
		from, adds = at-3, true
	case words(" to in into ").Has(s.word(at - 1)):
		from = s.back(at, placeVerbs) - 1
		aboutTests := s.any(from, at, " test tests coverage ") && !testPath().MatchString(written)
		if from < 0 || at-from > 7 || s.any(from+1, at-1, otherPlace+"to in ") || aboutTests || !s.isOwnDeed(from) {
			return nil
		}
	default:
		return nil
	}
	if !s.asserts(from, to) {
		return nil
	}
	// New code that names the file may refer to it, and leave it as it is.
	refers := !adds && passive == nil && f.addsText(strings.TrimSuffix(path.Base(written), path.Ext(written)))
	return []facts.Claim{f.fileChanged(facts.Claim{Text: s.quote(from, to), Unsure: refers}, written, adds, false)}
}
