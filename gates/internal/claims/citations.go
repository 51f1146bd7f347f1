package claims

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

const (
	// maxCandidates bounds the files that one short name, such as index.js, is tried against.
	maxCandidates = 30
	maxQuoted     = 60
	// shortestQuoted is how many letters and digits a line needs to be told from others.
	shortestQuoted = 8
	callsNothing   = "the quoted code calls "
	// proposals mark code that is wished for or reported, and so need not be in the file.
	proposals words = " add use call consider suggest should missing instead raises throws raised error exception no "
)

var (
	citedLine   = lazy.Regexp(`^(.+?)(?::L?|#L)(\d{1,7})(?:[-–]L?\d+|(:\d+))?$`)
	symbol      = lazy.Regexp(`^[A-Za-z_][\w.:]{3,}(?:\(\))?$`)
	called      = lazy.Regexp(`([A-Za-z_]\w{3,})\(`)
	looseLeadIn = lazy.Regexp(`(?i)\b(?:simplified|roughly|essentially|pseudo\w*|sketch|equivalent|effectively|call\w*|use|using|prints?|output|error|fails?|gives|returns|generates|produces|run|try|change|replace|add|fix|was|instead)\b`)
	// shownAsWritten introduces code as what a file now has, and sketched as less than its very text.
	shownAsWritten = lazy.Regexp(`(?i)\bnow (?:reads|looks|has|contains|is)\b|\bis now\b|\b(?:i|i['’]ve) (?:also )?(?:added|wrote|changed|updated|rewrote)\b|\b(?:new|updated|final|fixed) (?:code|version|function|implementation|contents?)\b`)
	sketched       = lazy.Regexp(`(?i)\b(?:simplified|roughly|essentially|pseudo\w*|sketch|equivalent|effectively|something|abridged|so|can|may|might|call\w*|us(?:e|ed|ing|age)|prints?|outputs?|gives|generates|produces|run|try|from|instead|supports?|handles?|accepts?)\b`)
	// declares marks code as a definition, or a piece of one.
	declares    = lazy.Regexp(`\b(?:def|func|fn|function|class|return)\b|=>`)
	definedName = lazy.Regexp(`\b(?:def|func(?: \([^)]*\))?|fn|function|class|export const) (\w+)`)
	anyCall     = lazy.Regexp(`\w+\(`)
	appliedDiff = lazy.Regexp(`(?i)\b(?:final|applied|committed|i made|i changed)\b`)
)

// citationIn splits "src/a.go:12-14" into its path and first line.
func citationIn(text string) (file string, line int, hasColumn bool) {
	if !strings.ContainsAny(text, ":#") {
		return "", 0, false
	}
	match := citedLine().FindStringSubmatch(text)
	if match == nil || !looksLikePath(match[1]) {
		return "", 0, false
	}
	line, _ = strconv.Atoi(match[2])
	return match[1], line, match[3] != ""
}

// references finds the citations and paths in a sentence.
func (f *files) references(s sentence) []facts.Claim {
	var found []facts.Claim
	for i, t := range s.tokens {
		if t.isLiteral() && t.delimiter != '`' {
			continue
		}
		file, line, hasColumn := citationIn(t.text)
		text := plain.Line(t.text, maxText)
		if file == "" && looksLikePath(t.text) {
			file = t.text
			if line = s.lineBeside(i); line > 0 {
				text = fmt.Sprintf("%s:%d", text, line)
			}
		}
		switch {
		case line > 0:
			// A column, or a colon after the line, marks a tool's output, which may be of any version.
			isPasted := hasColumn || !t.isLiteral() && (s.word(i+1) == ":" || i == 0 || i == 1 && s.word(0) == "at")
			unsure := isPasted || s.mentions(foreignWords+pastWords+"e.g example like would could if was were old panicked error warning format form such ")
			claim := f.citation(facts.Claim{Kind: facts.CitesLine, Text: text, Unsure: unsure}, file, line)
			if name := s.symbolBefore(i); claim.Status == evidence.Supported && name != "" && f.lacks(name) && !f.hadText(ownName(name)) {
				// What follows the citation, such as "before it appends", does not put it in the past.
				claim.Unsure = s.any(0, i, foreignWords+pastWords+"was were old example ")
				claim = contradicted(claim, "no file contains "+name)
			}
			found = append(append(found, claim), f.inlineQuotation(s, i, file, unsure)...)
		case file != "":
			if matches := f.resolve(file); len(matches) > 0 && !f.changes[matches[0]].Deleted {
				found = append(found, settled(facts.Claim{Kind: facts.NamesPath, Text: text}, evidence.Supported, evidence.LevelPath, matches[0]+" exists"))
			}
		}
	}
	return found
}

// symbolBefore reads the name in "`name` (FILE:12)" and "`name` at FILE:12", unless it is only proposed.
func (s sentence) symbolBefore(i int) string {
	if i < 2 || !words(" ( at in ").Has(s.word(i-1)) || s.tokens[i-2].delimiter != '`' || !symbol().MatchString(s.tokens[i-2].text) || looksLikePath(s.tokens[i-2].text) ||
		!s.asserts(0, i) || s.mentions(proposals) {
		return ""
	}
	return s.tokens[i-2].text
}

// inlineQuotation reads "FILE:12 has `code`" and "`code` (FILE:12)". Prose shortens code freely, so
// only a call of something that the file never mentions counts against it.
func (f *files) inlineQuotation(s sentence, i int, file string, unsure bool) []facts.Claim {
	at := i + 2
	if !words(" has reads says contains does is : - ").Has(s.word(i + 1)) {
		if at = i - 2; !words(" ( at in ").Has(s.word(i - 1)) {
			return nil
		}
	}
	cited := f.resolve(file)
	if at < 0 || s.endsAt(at) || s.tokens[at].delimiter != '`' || !strings.Contains(s.tokens[at].text, " ") || len(cited) != 1 {
		return nil
	}
	code := s.tokens[at].text
	invents := slices.ContainsFunc(called().FindAllStringSubmatch(code, -1), func(call []string) bool {
		return !strings.Contains(f.now(cited[0])+f.before(cited[0]), call[1])
	})
	return f.quotation([]string{code}, cited, unsure || !invents || !s.asserts(0, max(i, at)) || s.mentions(proposals))
}

// hadText reports whether a changed file held the text on the base.
func (f *files) hadText(text string) bool {
	return len(f.Changes) > maxSearchFiles || f.seenOnBase(text)
}

// seenOnBase searches the old text of as many changed files as the bound allows.
func (f *files) seenOnBase(text string) bool {
	searched := f.Changes[:min(len(f.Changes), maxSearchFiles)]
	return slices.ContainsFunc(searched, func(c evidence.Change) bool { return strings.Contains(f.before(c.Path), text) })
}

// lineBeside reads "line 11 of FILE" and "FILE, line 11" around the file at i.
func (s sentence) lineBeside(i int) int {
	at := i + 1
	if words(" , ( at on ").Has(s.word(at)) {
		at++
	}
	if words(" of in ").Has(s.word(i-1)) && words(" line lines ").Has(s.word(i-3)) {
		at = i - 3
	}
	if number, isShort := strings.CutPrefix(s.word(at), "l"); isShort && at > i {
		if line, isNumber := numberOf(number); isNumber {
			return line
		}
	}
	if !words(" line lines ").Has(s.word(at)) || at > i && words(" of in ").Has(s.word(at+2)) {
		return 0
	}
	first, _, _ := strings.Cut(s.word(at+1), "-")
	line, _ := numberOf(first)
	return line
}

func (f *files) citation(claim facts.Claim, written string, line int) facts.Claim {
	matches := f.resolve(written)
	if len(matches) == 0 {
		if f.isUnseen(written) || !f.wouldBelong(written) {
			return unsupported(claim, written+" is not among the files that git sees")
		}
		return contradicted(claim, "there is no file "+written)
	}
	longest := 0
	for _, file := range matches[:min(len(matches), maxCandidates)] {
		length := max(lineCount(f.now(file)), lineCount(f.before(file)))
		if line <= length {
			return settled(claim, evidence.Supported, evidence.LevelContent, fmt.Sprintf("%s has a line %d", file, line))
		}
		longest = max(longest, length)
	}
	reason := fmt.Sprintf("%s has %s", matches[0], plain.Count(longest, "line"))
	if longest == 0 || len(matches) > maxCandidates || line <= longest+max(10, longest/5) {
		return unsupported(claim, reason)
	}
	return contradicted(claim, reason)
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

// wouldBelong reports whether a missing file is spelled like one of the repository's own: its folder has others of its kind.
func (f *files) wouldBelong(written string) bool {
	file, _ := f.relative(written)
	// A bare name in a report of work is too often a dependency's, out of a stack trace.
	if !strings.Contains(file, "/") && len(f.Changes) > 0 || len(f.resolve(path.Base(file))) > 0 {
		return false
	}
	return slices.ContainsFunc(f.paths(), func(other string) bool {
		return path.Ext(other) == path.Ext(file) && (path.Dir(other) == path.Dir(file) || path.Dir(file) == ".")
	})
}

// quotations holds a block of code against the file that its lead-in or its diff header names.
func (f *files) quotations(b block) []facts.Claim {
	if b.language == "diff" || b.language == "patch" || strings.HasPrefix(b.text, "diff --git") {
		return f.diffQuotations(b)
	}
	if outputLanguages.Has(b.language) || strings.HasPrefix(b.text, "$ ") {
		return nil
	}
	var cited []string
	hasLine := false
	new(vocabulary).sentencesOf(b.leadIn, func(s sentence) {
		for i, t := range s.tokens {
			if file, _, _ := citationIn(t.text); file != "" {
				cited, hasLine = append(cited, f.resolve(file)...), true
			} else if looksLikePath(t.text) {
				cited, hasLine = append(cited, f.resolve(t.text)...), hasLine || s.lineBeside(i) > 0
			}
		}
	})
	lines := strings.Split(b.text, "\n")
	if len(cited) == 1 && isWrittenIn(cited[0], b.language) && shownAsWritten().MatchString(b.leadIn) && !sketched().MatchString(b.leadIn) && !f.showsUse(b.text, cited[0]) {
		return f.newCode(lines, cited[0])
	}
	return f.quotation(lines, cited, !hasLine || b.language == "" || looseLeadIn().MatchString(b.leadIn))
}

// isWrittenIn tells a file's own text from the data or the commands that go with it.
func isWrittenIn(file, language string) bool {
	extension := strings.TrimPrefix(path.Ext(file), ".")
	return language == extension || words(" python:py javascript:js javascript:mjs js:mjs typescript:ts typescript:tsx rust:rs golang:go ruby:rb yaml:yml kotlin:kt csharp:cs ").Has(language+":"+extension)
}

// showsUse reports whether code defines nothing and calls what a file defines, as an example of its use does.
func (f *files) showsUse(code, file string) bool {
	if declares().MatchString(code) {
		return false
	}
	calls := anyCall().FindAllString(code, maxQuoted)
	for line := range strings.Lines(f.now(file)) {
		if match := definedName().FindStringSubmatch(line); match != nil && slices.Contains(calls, match[1]+"(") {
			return true
		}
	}
	return false
}

// newCode holds code that is shown as the work against a file. Old lines around it do not bear it out.
func (f *files) newCode(lines []string, file string) []facts.Claim {
	found := f.quotation(lines, []string{file}, false)
	if len(found) == 0 || found[0].Status == evidence.Supported {
		return found
	}
	quoted := squeeze(strings.Join(lines, ""))
	showsWork := slices.ContainsFunc(f.added(), func(line addedLine) bool {
		code := squeeze(line.text)
		return len(code) >= shortestQuoted && strings.Contains(quoted, code)
	})
	if showsWork {
		// It may be in another file of the change, or be shortened.
		found[0].Unsure = !strings.HasPrefix(found[0].Reason, callsNothing)
	} else if found[0].Status == evidence.Unsupported {
		found[0] = contradicted(found[0], found[0].Reason+", and none of it is new there")
	}
	return found
}

func (f *files) diffQuotations(b block) []facts.Claim {
	var found []facts.Claim
	sections := strings.Split("\n"+b.text, "\n+++ ")[1:]
	for _, section := range sections[:min(len(sections), maxCandidates)] {
		header, body, _ := strings.Cut(section, "\n")
		var added []string
		for line := range strings.Lines(body) {
			if code, isAdded := strings.CutPrefix(line, "+"); isAdded {
				added = append(added, code)
			}
		}
		cited := f.resolve(strings.TrimPrefix(strings.TrimSpace(header), "b/"))
		// What git itself printed of a file that has changed is no proposal.
		isPrinted := strings.Contains(b.text, "\nindex ") && len(cited) == 1 && f.changes[cited[0]].Path != "" && !sketched().MatchString(b.leadIn)
		found = append(found, f.quotation(added, cited, !isPrinted && !appliedDiff().MatchString(b.leadIn))...)
	}
	return found
}

func (f *files) quotation(lines, cited []string, unsure bool) []facts.Claim {
	var quoted, calls []string
	first := ""
	for _, line := range lines {
		line = strings.TrimSpace(line)
		code := " " + line
		if !slices.ContainsFunc(cited, func(file string) bool { return path.Ext(file) == ".py" }) {
			code, _, _ = strings.Cut(code, " //")
		}
		uncommented, _, _ := strings.Cut(code, " # ")
		// Line numbers and elisions are the author's.
		if code = strings.TrimLeft(squeeze(uncommented), "0123456789"); len(code) >= shortestQuoted && !strings.Contains(line, "...") && !strings.Contains(line, "…") && len(quoted) < maxQuoted {
			for _, call := range called().FindAllStringSubmatch(uncommented, -1) {
				calls = append(calls, call[1])
			}
			if quoted = append(quoted, code); first == "" {
				first = line
			}
		}
	}
	if len(quoted) == 0 || len(cited) == 0 || len(cited) > maxCandidates {
		return nil
	}
	var content strings.Builder
	for _, file := range cited {
		content.WriteString(squeeze(f.now(file)) + " " + squeeze(f.before(file)))
	}
	present := len(lists.Filter(quoted, func(code string) bool { return strings.Contains(content.String(), code) }))
	claim := facts.Claim{Kind: facts.QuotesCode, Text: plain.Line(cited[0]+": "+first, maxText), Unsure: unsure}
	invented := -1
	if !unsure && present > 0 && present < len(quoted) {
		invented = slices.IndexFunc(calls, func(name string) bool { return f.lacks(name) && !f.hadText(name) })
	}
	switch {
	case invented >= 0:
		claim = contradicted(claim, callsNothing+calls[invented]+", which is in no file")
	case present == len(quoted):
		claim = settled(claim, evidence.Supported, evidence.LevelContent, "the quoted code is in "+cited[0])
	case present > 0 || content.Len() <= len(cited):
		claim = unsupported(claim, "not all of the quoted code is in "+cited[0])
	default:
		claim = contradicted(claim, "none of the quoted code is in "+cited[0])
	}
	return []facts.Claim{claim}
}
