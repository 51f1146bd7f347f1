package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

const (
	checkAll    = "all"
	checkFormat = "format"

	// plainArguments do not narrow what a command checks.
	plainArguments words = " . ./... ./ check run test discover -- -q -qq -v -vv -x -s -ra -race -cover --all --workspace --quiet --verbose --silent --noemit --run --ci --all-targets --all-features --locked --offline --no-fail-fast -d warnings 2>&1 "
)

var testIdentifier = lazy.Regexp(`^(?:[\w./-]+(?:::|\.))*(?:Test[A-Z_0-9]\w*(?:/\S+|::\w+|\.\w+)?|test_\w+|test[A-Z]\w+)(?:\[.*\]|\(\))?$`)

func isTestName(text string) bool {
	return (strings.Contains(text, "test") || strings.Contains(text, "Test")) && testIdentifier().MatchString(text) && !looksLikePath(text)
}

func kindOfNoun(word string) string {
	switch {
	case words(" tests test suite suites specs testsuite ").Has(word):
		return config.KindTest
	case words(" lint lints linter linters linting ").Has(word):
		return config.KindLint
	case words(" types typecheck typechecks typechecking typechecker type-check type-checks type-checking type-checker typing ").Has(word):
		return config.KindTypes
	case words(" build builds compile compilation ").Has(word):
		return config.KindBuild
	case words(" fmt formatter ").Has(word):
		return checkFormat
	case words(" everything checks gates ").Has(word):
		return checkAll
	}
	return ""
}

// commandSubject reads a shell command. It reports false for text that is no known way to run a check.
func (v *vocabulary) commandSubject(command string) (facts.Subject, bool) {
	fields := strings.Fields(strings.ToLower(command))
	for len(fields) > 1 && (v.launches(path.Base(fields[0])) || strings.Contains(fields[0], "=")) {
		fields = fields[1:]
	}
	if len(fields) == 0 {
		return facts.Subject{}, false
	}
	subject := facts.Subject{Command: strings.TrimPrefix(command, "$ ")}
	program, arguments := path.Base(fields[0]), fields[1:]
	if len(arguments) > 0 && v.starts(program, arguments[0]) {
		program, arguments = arguments[0], arguments[1:]
	}
	switch {
	case len(arguments) > 0 && v.kindOf(program+" "+arguments[0]) != "":
		subject.Tool, arguments = program+" "+arguments[0], arguments[1:]
		subject.Check = v.kindOf(subject.Tool)
	case v.kindOf(program) != "":
		subject.Tool, subject.Check = program, v.kindOf(program)
	case v.programs[program].Any(shell.RunsScripts):
		at := slices.IndexFunc(arguments, func(a string) bool { return a != "run" && a != "clean" && !strings.HasPrefix(a, "-") })
		if at < 0 {
			return facts.Subject{}, false
		}
		subject.Script, arguments = arguments[at], arguments[at+1:]
		subject.Check = kindOfNoun(subject.Script)
		if subject.Check == "" && !namesCheck(subject.Script) {
			return facts.Subject{}, false
		}
	case (strings.HasPrefix(fields[0], "./") || strings.HasSuffix(program, ".sh")) && namesCheck(program):
		subject.Script = program
	default:
		return facts.Subject{}, false
	}
	for _, argument := range arguments {
		if !plainArguments.Has(argument) && !strings.HasPrefix(argument, "-count") && !strings.HasPrefix(argument, "--tb") {
			subject.Scope = append(subject.Scope, argument)
		}
	}
	return subject, true
}

func namesCheck(script string) bool {
	return slices.ContainsFunc([]string{"test", "lint", "check", "verify", "build", "vet", "e2e", "smoke", "types"}, func(part string) bool { return strings.Contains(script, part) })
}

const (
	determiners words = " the all both every each our my your its these those this a an that "
	// wholeWords may stand by a check's noun without narrowing it.
	wholeWords words = determiners + "full whole entire complete of test project project's repo repo's repository codebase crate workspace total automated now still also finally again in across type " +
		" run runs check checks checking checker step gate results result status "
	// introducers may stand before a subject: "I confirmed tests pass".
	introducers  words = " i we verified confirmed checked ran reran re-ran made got with that means and "
	prepositions words = " in for across under of from on that which i we covering around except besides apart other related touching "
)

// A phrase is a subject as it stands in a sentence.
type phrase struct {
	facts.Subject
	start int
	// count and outOf are the numbers of "9 tests" and "9/10".
	count, outOf int
	// bare means that there was only a number, with no noun.
	bare   bool
	all    bool
	unsure bool
	// whole means that no other words stand before it in its clause, so that a list may go on leftwards.
	whole bool
}

// phraseIn reads tokens[from:to] as the name of a check.
func (s sentence) phraseIn(from, to int) (phrase, bool) {
	head, found := s.headIn(from, to)
	if head < 0 {
		return s.bareNumberIn(from, to)
	}
	found.start = head
	for found.start > from && !introducers.Has(s.word(found.start-1)) {
		found.start--
		if determiners.Has(s.word(found.start)) && !words(" all of ").Has(s.word(found.start-1)) {
			break
		}
	}
	found.whole = found.start == from
	if head-found.start > 6 {
		return phrase{}, false
	}
	for i := found.start; i < head; i++ {
		found.modify(s, i)
	}
	if s.word(head) == "test" && head+1 == to && head > from && found.count == 0 && !s.any(found.start, head, " every each ") {
		found.Scope = append(found.Scope, "one")
	}
	if found.Command != "" && !s.tokens[head].isLiteral() {
		return found, true
	}
	for i := head + 1; i < to; i++ {
		word := s.word(i)
		switch {
		case wholeWords.Has(word) || kindOfNoun(word) == found.Check && found.Check != "" || word == "command":
		case passWords.Has(word):
			return phrase{}, false
		case i == head+1 && words(" cases files ").Has(word):
			found.Scope, found.count = append(found.Scope, word), 0
		case s.any(head+1, i+1, prepositions) || s.tokens[i].isLiteral() && i == head+1:
			if !prepositions.Has(word) || words(" except besides apart other i we ").Has(word) {
				found.Scope = append(found.Scope, strings.ToLower(s.tokens[i].text))
			}
		default:
			return phrase{}, false
		}
	}
	if found.Check != config.KindTest || s.any(head, to, " suites ") {
		found.count, found.outOf = 0, 0
	}
	return found, true
}

// headIn finds the word that names a check, or gives -1.
func (s sentence) headIn(from, to int) (int, phrase) {
	for i := from; i < to; i++ {
		t, next := s.tokens[i], s.word(i+1)
		if isTestName(t.text) && !words(" tests suite ").Has(next) {
			return i, phrase{Subject: facts.Subject{Name: t.text}}
		}
		if t.delimiter == '`' {
			if subject, ok := s.known.commandSubject(t.text); ok {
				return i, phrase{Subject: subject}
			}
		}
		if t.isLiteral() {
			if i+1 == to || i+2 == to && words(" test check gate ").Has(next) {
				return i, phrase{Subject: facts.Subject{Name: t.text}, unsure: next != "test"}
			}
			continue
		}
		if s.known.tool(t.word).Does != 0 || s.known.kindOf(t.word+" "+next) != "" {
			if subject, ok := s.known.commandSubject(s.phrase(i, to)); ok && (to-i <= 4 || s.any(i, to, " tests ")) {
				subject.Scope = slices.DeleteFunc(subject.Scope, func(word string) bool { return wholeWords.Has(word) || kindOfNoun(word) != "" })
				return i, phrase{Subject: subject}
			}
		}
		kind := kindOfNoun(t.word)
		if t.word == "type" && words(" check checks checking checker ").Has(next) {
			kind = config.KindTypes
		}
		if t.word == "test" && i+2 == to && s.tokens[i+1].isLiteral() {
			return i + 1, phrase{Subject: facts.Subject{Name: s.tokens[i+1].text}}
		}
		if kind != "" && (kind == config.KindTest || kindOfNoun(next) != config.KindTest || i+1 == to) {
			return i, phrase{Subject: facts.Subject{Check: kind}}
		}
		if i+2 == to && words(" check gate ").Has(next) && !determiners.Has(t.word) {
			return i, phrase{Subject: facts.Subject{Name: t.text}, unsure: true}
		}
	}
	return -1, phrase{}
}

// modify takes in the word at i, which stands before the noun.
func (p *phrase) modify(s sentence, i int) {
	word := s.word(i)
	count, outOf, isCount := countOf(word)
	switch {
	case isCount && p.count > 0 && s.any(i-2, i, " of "):
		p.outOf = count
	case isCount:
		p.count, p.outOf = count, outOf
		p.unsure = p.unsure || count == 0
	case word == "all" || word == "every" || word == "100%":
		p.all = true
	case words(" about around roughly nearly approximately over ").Has(word):
		p.unsure = true
	case words(" these those both my this that a an ").Has(word) && p.Check == config.KindTest && p.Command == "":
		p.Scope = append(p.Scope, word)
	case !wholeWords.Has(word) && word != "out" && p.Command == "" && p.Name == "":
		p.Scope = append(p.Scope, strings.ToLower(s.tokens[i].text))
	}
}

// countOf reads "9", "9/10" and "1750+".
func countOf(word string) (count, outOf int, ok bool) {
	first, second, isRatio := strings.Cut(strings.TrimSuffix(word, "+"), "/")
	count, ok = numberOf(first)
	if ok && isRatio {
		outOf, ok = numberOf(second)
	}
	return count, outOf, ok
}

// bareNumberIn reads "9", "all 9", "the other 8" and "9 of 10".
func (s sentence) bareNumberIn(from, to int) (phrase, bool) {
	found := phrase{Subject: facts.Subject{Check: config.KindTest}, start: from, bare: true}
	for i := from; i < to; i++ {
		if _, _, isCount := countOf(s.word(i)); !isCount && !words(" all the still now of out other remaining existing new only with ").Has(s.word(i)) {
			return phrase{}, false
		}
		if !words(" only with ").Has(s.word(i)) {
			found.modify(s, i)
		}
	}
	return found, found.count > 0
}
