package claims

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	addVerbs    words = " added created wrote written "
	removeVerbs words = " removed deleted "
	editVerbs   words = addVerbs + removeVerbs + "updated modified edited changed fixed implemented patched rewrote rewritten refactored renamed replaced corrected resolved "
	// entryVerbs report an edit only where they follow a file's name in a list.
	entryVerbs words = "documented noted mentioned described adjusted extended bumped switched simplified reworded tweaked introduced dropped extracted wired exported "
	// beyondFiles are things that can be changed while the tree stays the same.
	beyondFiles words = " pr pull branch commit tag release ticket database db row rows record records table container cache environment env venv virtualenv node_modules installed installing " +
		" reinstalling remote stash server service plan memory permissions github jira comment config settings global globally locally ignored gitignored mind restarting running deployment bucket "
	// spoken are things that an author writes in the message, not in a file.
	spoken words = " answer reply findings summary draft snippet explanation outline analysis overview sentence understanding estimate recommendation below "
	// afterPath may follow a file that is the verb's own object, unlike in "added `a.json` support".
	afterPath words = clauseBreaks + "with for which that containing file files to as in too accordingly "
	// testAdjectives may stand between a verb and "test".
	testAdjectives words = " a an the new more additional extra unit regression integration failing focused dedicated corresponding matching table-driven some several " +
		" round-trip smoke end-to-end property parametrized parameterized quick small simple short negative edge-case golden snapshot second targeted "
)

var (
	saysUntouched = lazy.Regexp(`(?:^|\b(?:i|i've|i have|and|but) )(?:(?:changed|modified|edited|touched) (?:no files|nothing)|made no (?:changes|edits)|(?:didn't|did not|haven't|have not) (?:change|modify|edit|touch|make|made|changed|modified|touched) (?:anything|any (?:files?|changes|edits)))(?:$| [,;-])` +
		`|^no (?:files (?:were |have been )?(?:changed|modified|edited|touched)|changes (?:were |have been )?made)(?:$| [,;-])`)
	emptyLabel     = lazy.Regexp(`^(?:[a-z]+ ){0,2}: (?:none|nothing|no|n/a|0|\d{4}-\S+)(?: |$)`)
	adjectival     = lazy.Regexp(`^(?:(?:files|issues|bugs|items|tests|features|lines)(?: :)?$|[a-z]+s (?:are|were|can|will|have|get|go|stay|appear)(?: |$)|as an? )`)
	fileListTitle  = lazy.Regexp(`(?i)^\W*(?:files (?:changed|modified|updated|created|added)|(?:changed|modified|updated|new) files)\W*$`)
	saysFixed      = lazy.Regexp(`^(?:the|this|that) (?:\S+ ){0,3}(?:is|are|has been|have been)(?: now)? (?:fixed|implemented)(?: now)?(?:$| [,;:-]| and)`)
	testDefinition = lazy.Regexp(`^(?:func (?:\(.*\) )?(?:Test|Fuzz|Example|Benchmark)|(?:async )?def test|#\[(?:\w+::)?(?:test|rstest)|@(?:\w*Test|test)|\[(?:Fact|Test|Theory)|TEST\w*\(|(?:public )?(?:function|void|func) test)|\b(?:it|test|specify|t\.Run)(?:\.\w+)*(?:\(| ['"])`)
	// testGenerator marks lines from which a runner may make any number of tests.
	testGenerator = lazy.Regexp(`(?i)parametri|\.each|foreach|subtest|test_?case|rstest|#\[case|macro_rules|\brange\b|^for\b|^[{(\["]|^\w+!\s*[({]$|>>>|` + "```")
	testContent   = lazy.Regexp(`(?i)assert|expect|test|>>>|` + "```")
)

// edits finds what a sentence says was done to files and tests.
func (f *files) edits(s sentence) []facts.Claim {
	if s.mentions(" no nothing anything any ") && saysUntouched().MatchString(s.phrase(0, len(s.tokens))) {
		return []facts.Claim{f.untouched(facts.Claim{Kind: facts.SaysUntouched, Text: s.whole()})}
	}
	found := f.fileEntry(s)
	for i, t := range s.tokens {
		if count, isCount := numberOf(t.word); isCount && count > 0 && s.word(i+1) == "new" && !s.any(i-2, i, addVerbs) {
			if noun := s.skip(i+1, testAdjectives); kindOfNoun(s.word(noun)) == kindOfNoun("test") && s.asserts(i, noun) && !s.isPast(i, noun) {
				found = append(found, f.testsAdded(s, i, noun, count))
			}
		}
		if noun := s.skip(i+1, testAdjectives); words(" there's with plus includes including ").Has(t.word) && s.any(i+1, noun, " new regression ") && s.word(i+1) != "the" &&
			words(" test tests ").Has(s.word(noun)) && s.asserts(i, noun) && !s.isPast(i, noun) && s.word(len(s.tokens)-1) != "?" && len(f.Changes) > 0 {
			found = append(found, f.testsAdded(s, i, noun, 1))
		}
		if !editVerbs.Has(t.word) {
			continue
		}
		if !s.isOwnDeed(i) {
			if words(" fixed implemented ").Has(t.word) && saysFixed().MatchString(s.phrase(0, i+3)) && !s.mentions(pastWords+"already in by since ") {
				found = append(found, facts.Claim{Kind: facts.SaysEdited, Text: s.whole(), Unsure: s.mentions(beyondFiles) || t.word == "implemented" && !s.mentions(" now been ")})
			}
			continue
		}
		objects := f.objectsOf(s, i)
		if len(objects) == 0 {
			unseen := slices.ContainsFunc(s.tokens, func(t token) bool {
				isFile := looksLikePath(t.text) || strings.HasPrefix(t.text, ".") || strings.HasPrefix(t.text, "/") || strings.HasPrefix(t.text, "~")
				return isFile && len(f.resolve(t.text)) == 0 && f.isUnseen(t.text)
			})
			objects = []facts.Claim{{Kind: facts.SaysEdited, Text: s.quote(i, s.forward(i+1, " , ; - ( ")), Unsure: unseen || s.mentions(beyondFiles) || s.isTalk(i)}}
		}
		found = append(found, objects...)
	}
	return found
}

// fileEntry reads an entry in a list of files, where the verb follows: "`a.go`: added X", "`a.go` (new)", or "New file: `a.go`".
func (f *files) fileEntry(s sentence) []facts.Claim {
	file, verb := 0, 2
	if s.word(0) == "new" {
		file, verb = s.forward(1, " : ")+1, 0
		if file > 3 || s.endsAt(file) {
			return nil
		}
	} else if !words(" : - ( ").Has(s.word(1)) {
		return nil
	}
	isNew := s.word(verb) == "new" && (file > 0 || s.endsAt(verb+1) || words(" file module , ) ").Has(s.word(verb+1)))
	// "Node.js: updated" is about no file.
	isProduct := strings.HasSuffix(s.word(file), ".js") && !strings.Contains(s.word(file), "/")
	if isProduct || !looksLikePath(s.tokens[file].text) || !isNew && (!(editVerbs+entryVerbs).Has(s.word(verb)) || s.describes(verb)) || s.mentions(pastWords+" earlier already last by since ") {
		return nil
	}
	claim := facts.Claim{Text: s.whole(), Unsure: s.mentions(foreignWords)}
	return []facts.Claim{f.fileChanged(claim, s.tokens[file].text, isNew || s.word(verb) == "created", removeVerbs.Has(s.word(verb)) && (s.endsAt(verb+1) || s.word(verb+1) == ")"))}
}

// isOwnDeed reports whether the verb at i tells of something that the author has just done.
func (s sentence) isOwnDeed(i int) bool {
	start := i
	for words(" have also just then now successfully finally ").Has(s.word(start - 1)) {
		start--
	}
	isOwn := start == 0 || words(" i i've we we've : - [x] "+tick+" ").Has(s.word(start-1)) ||
		words(" and , ").Has(s.word(start-1)) && (s.any(0, 1, editVerbs) || s.any(0, start, " i i've "))
	end := s.forward(i+1, clauseBreaks)
	return isOwn && (start > 0 && !words(" : - ").Has(s.word(start-1)) || !s.describes(i)) && !words(" in by upstream nothing no none ").Has(s.word(i+1)) && s.asserts(i, i+1) && !s.any(0, i, pastWords) && !s.any(i, end, " earlier previously yesterday already last upstream ")
}

// describes reports whether an opening verb is a label or an adjective, as in "Changed files: none",
// "Renamed files are followed" or "Implemented as a closure".
func (s sentence) describes(i int) bool {
	rest := s.phrase(i+1, i+6)
	return emptyLabel().MatchString(rest) || adjectival().MatchString(rest)
}

// isTalk reports whether the verb at i is about the message itself, or is a word that the sentence explains.
func (s sentence) isTalk(i int) bool {
	if s.any(i-2, s.forward(i+1, clauseBreaks), spoken) || s.any(i+1, i+2, " up into size ") || s.word(i) == "added" && s.any(i+1, i+5, " up ") {
		return true
	}
	colon := s.forward(0, " : ")
	return colon < i && !s.any(0, i, " i i've ") && !introducesWork(s.phrase(0, colon))
}

// listedFile reads an item under "Files changed". Such a list may cover earlier turns too, so only an invented file is held against it.
func (f *files) listedFile(s sentence) []facts.Claim {
	if s.endsAt(0) || !looksLikePath(s.tokens[0].text) || !s.endsAt(1) && !words(" - : ( ").Has(s.word(1)) || s.mentions(removeVerbs+"renamed moved unchanged not ") {
		return nil
	}
	written := s.tokens[0].text
	claim := facts.Claim{Text: s.quote(0, 1), Unsure: len(f.resolve(written)) > 0}
	return []facts.Claim{f.fileChanged(claim, written, false, false)}
}

// objectsOf reads the list of files and tests after a verb.
func (f *files) objectsOf(s sentence, verb int) []facts.Claim {
	var found []facts.Claim
	adds, removes := addVerbs.Has(s.word(verb)), removeVerbs.Has(s.word(verb))
	for at := verb + 1; !s.endsAt(at); at++ {
		at = s.skip(at, testAdjectives)
		count, isCount := numberOf(s.word(at))
		if isCount {
			at = s.skip(at+1, testAdjectives)
		}
		isTest := words(" test tests ").Has(s.word(at))
		if words(" file files module ").Has(s.word(at)) || isTest && s.word(at+1) == "file" {
			at, isTest = s.forward(at, " file files module ")+1, false
		}
		noun := at
		if isTest && !s.endsAt(at+2) && words(" , : ( called named ").Has(s.word(at+1)) && s.tokens[at+2].isLiteral() {
			at += 2
		} else if isTest && !s.endsAt(at+1) && (s.tokens[at+1].isLiteral() || isTestName(s.tokens[at+1].text)) {
			at++
		}
		if s.endsAt(at) {
			break
		}
		object, claim := s.tokens[at], facts.Claim{Text: s.quote(verb, at+1), Unsure: s.mentions(foreignWords)}
		standsAlone := s.endsAt(at+1) || afterPath.Has(s.word(at+1))
		switch {
		case (looksLikePath(object.text) || words(" readme changelog makefile dockerfile ").Has(strings.ToLower(object.text))) && standsAlone:
			// "Added `a.txt` to the ignore list" makes no file, and "updated Node.js" edits none.
			claim.Unsure = claim.Unsure || adds && s.any(at+1, at+2, " to as in ") && s.word(verb) == "added" || !object.isLiteral() && strings.HasSuffix(object.word, ".js") && !strings.Contains(object.word, "/")
			found = append(found, f.fileChanged(claim, object.text, adds, removes))
		case (adds || removes) && (isTestName(object.text) && (standsAlone || s.word(at+1) == "test") || isTest && object.isLiteral()):
			claim.Unsure = claim.Unsure || !isTest && !strings.HasPrefix(ownName(object.text), "test_") && !strings.HasPrefix(object.text, "Test")
			found = append(found, f.testChanged(claim, object.text, adds))
		case adds && isTest && (standsAlone || words(" covering case cases ").Has(s.word(at+1))):
			found = append(found, f.testsAdded(s, verb, noun, max(count, 1)))
		case (adds || s.word(verb) == "implemented") && standsAlone && object.delimiter == '`' && symbol().MatchString(object.text) && !s.mentions(beyondFiles+" env ") && f.neverWritten(object.text):
			claim.Kind = facts.SaysFileChanged
			found = append(found, contradicted(claim, "no file contains "+ownName(object.text)))
		case len(found) == 0 && object.isLiteral() && s.word(at+1) == "and":
		default:
			return found
		}
		if at++; !listBreaks.Has(s.word(at)) {
			break
		}
		if s.word(at+1) == "and" {
			at++
		}
		// In "I updated a.go, and b.go is unchanged", the second file opens a new clause.
		if s.word(at-1) == "," && s.word(at) == "and" && len(found) == 1 {
			break
		}
	}
	return found
}

func (f *files) fileChanged(claim facts.Claim, written string, adds, removes bool) facts.Claim {
	claim.Kind = facts.SaysFileChanged
	matches := f.resolve(written)
	if !looksLikePath(written) {
		matches = slices.Concat(matches, f.resolve(written+".md"), f.resolve(written+".rst"), f.resolve(written+".txt"))
	}
	for _, file := range matches {
		if change, changed := f.changes[file]; changed && removes && !change.Deleted {
			return unsupported(claim, file+" was edited, and still exists")
		} else if changed {
			return settled(claim, evidence.Supported, evidence.LevelPath, file+" is among the changed files")
		}
	}
	if slices.ContainsFunc(f.Changes, func(c evidence.Change) bool { return strings.HasPrefix(stem(c.Path), stem(written)) }) && len(matches) == 0 {
		return unsupported(claim, "a file of a similar name was changed")
	}
	switch {
	case len(matches) > 0 && removes:
		claim.Unsure = claim.Unsure || !slices.Contains(matches, path.Clean(written))
		return contradicted(claim, matches[0]+" still exists")
	case len(matches) > 0:
		return contradicted(claim, matches[0]+" is the same as in the base")
	case removes || !looksLikePath(written) || len(f.paths()) == 0 || f.isUnseen(written):
		return unsupported(claim, written+" is not among the files that git sees")
	}
	// A name that the new code spells out may be of a file that the program makes.
	claim.Unsure = claim.Unsure || !adds && !strings.Contains(written, "/") || !isSource(written) && f.addsText(path.Base(written))
	return contradicted(claim, "there is no file "+written)
}

// neverWritten reports whether an identifier is in no file, in any spelling.
func (f *files) neverWritten(name string) bool {
	return f.lacks(name) && !slices.ContainsFunc(f.added(), func(line addedLine) bool { return strings.Contains(squeeze(line.text), squeeze(ownName(name))) })
}

func stem(file string) string {
	return squeeze(strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

func (f *files) addsText(text string) bool {
	return slices.ContainsFunc(f.added(), func(line addedLine) bool { return strings.Contains(line.text, text) })
}

func (f *files) testChanged(claim facts.Claim, written string, adds bool) facts.Claim {
	claim.Kind, claim.Name = facts.SaysTestsChanged, written
	name := ownName(written)
	for _, change := range f.Changes[:min(len(f.Changes), maxSearchFiles)] {
		isThere, wasThere := strings.Contains(f.now(change.Path), name), strings.Contains(f.before(change.Path), name)
		if adds && (isThere || strings.Contains(change.Path, name)) || !adds && wasThere && !isThere {
			return settled(claim, evidence.Supported, evidence.LevelContent, change.Path+" bears it out")
		}
		if !adds && wasThere {
			return unsupported(claim, change.Path+" was edited, and still has the name")
		}
	}
	isLoose := adds && slices.ContainsFunc(f.added(), func(line addedLine) bool { return strings.Contains(squeeze(line.text), squeeze(name)) })
	switch {
	case isLoose || strings.ContainsAny(written, "*{<…") || len(f.paths()) == 0 || len(f.Changes) > maxSearchFiles:
		return unsupported(claim, "no changed file has exactly that name")
	case adds:
		return contradicted(claim, "no changed file contains "+name)
	case f.lacks(name):
		return unsupported(claim, "the base has no "+name)
	}
	return contradicted(claim, "no changed file had "+name)
}

// testsAdded holds "added 3 tests" against the most that the new lines can amount to.
func (f *files) testsAdded(s sentence, from, noun, count int) facts.Claim {
	claim := facts.Claim{Kind: facts.SaysTestsChanged, Text: s.quote(from, noun+1), Unsure: s.mentions(foreignWords + "manual manually ")}
	defined, related, open := 0, 0, len(f.Changes) > maxSearchFiles
	for _, line := range f.added() {
		isDefinition := testDefinition().MatchString(line.text)
		if isDefinition {
			defined++
		}
		if inTests := testPath().MatchString(line.path); inTests || isDefinition || testContent().MatchString(line.text) {
			related++
			open = open || testGenerator().MatchString(line.text) || inTests && !isSource(line.path)
		}
	}
	touchesTests := related > 0 || slices.ContainsFunc(f.Changes, func(c evidence.Change) bool {
		return testPath().MatchString(c.Path) || strings.Contains(f.now(c.Path), "#[cfg(test)]") && f.addsText("\",")
	})
	switch {
	case defined >= count:
		return settled(claim, evidence.Supported, evidence.LevelContent, "the change defines "+plain.Count(defined, "test"))
	case !touchesTests && len(f.paths()) > 0:
		return contradicted(claim, "the change adds no test")
	case open || defined == 0 || s.any(noun+1, noun+2, " case cases "):
		return unsupported(claim, "the new tests cannot be counted from the files")
	}
	return contradicted(claim, fmt.Sprintf("the change defines %s, not %d", plain.Count(defined, "new test"), count))
}

func (f *files) untouched(claim facts.Claim) facts.Claim {
	var edited []string
	for _, change := range f.Changes {
		// Running the project can leave new files that nobody wrote.
		if !change.Added || isSource(change.Path) {
			edited = append(edited, change.Path)
		}
	}
	if len(edited) > 0 {
		return contradicted(claim, "the tree differs from the base in "+plain.List(edited, 3))
	}
	return settled(claim, evidence.Supported, evidence.LevelContent, "no source file differs from the base")
}
