package claims

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/reading"
)

// addReading adds what a model has read and this reader has not. A quote counts only in the author's own prose.
func (f *finder) addReading(blocks []block, read []reading.Claim) {
	if len(read) == 0 {
		return
	}
	own := slices.Clone(f.claims)
	blocks = lists.Filter(blocks, func(b block) bool { return !b.code })
	texts := lists.Map(blocks, func(b block) string { return squeeze(b.text) })
	for _, said := range read {
		quote := squeeze(unmasked(said.Quote))
		at := slices.IndexFunc(texts, func(text string) bool { return quote != "" && strings.Contains(text, quote) })
		if at < 0 {
			continue
		}
		isAdmission := slices.Contains([]string{reading.Fails, reading.Skips, reading.NotDone}, said.Kind)
		doubted := !isAdmission && f.doubts(blocks[at], said) || strings.Contains(said.Name+said.Path+said.From+said.To, mask.Marker)
		f.admitsSkips = f.admitsSkips || said.Kind == reading.Skips
		for _, claim := range f.typed(said) {
			claim.Unsure = claim.Unsure || doubted
			if !slices.ContainsFunc(own, func(other facts.Claim) bool { return isSameClaim(claim, quote, other) }) {
				f.add(claim)
			}
		}
	}
}

// unmasked is the longest part of a quote that has no secret masked in it.
func unmasked(quote string) string {
	return strings.TrimSpace(slices.MaxFunc(strings.Split(quote, mask.Marker), func(a, b string) int { return len(a) - len(b) }))
}

// isSameClaim reports whether this reader has already taken the same thing from a model's quote.
func isSameClaim(claim facts.Claim, quote string, own facts.Claim) bool {
	text := squeeze(own.Text)
	if !strings.Contains(quote, text) && !strings.Contains(text, quote) {
		return false
	}
	isPass := func(c facts.Claim) bool { return c.Kind == facts.SaysPasses || c.Kind == facts.SaysNamedPasses }
	if isPass(claim) && isPass(own) && (claim.Kind != own.Kind || claim.Check == checkAll) {
		return true
	}
	sameCheck := claim.Check == own.Check || claim.Check == "" || own.Check == "" || own.Check == checkAll
	return claim.Kind == own.Kind && sameCheck && (claim.Name == own.Name || claim.Name == "" || own.Name == "")
}

// doubts reports whether the words around a quote make it a plan, history, a denial, a question or somebody else's.
func (f *finder) doubts(b block, said reading.Claim) (doubted bool) {
	isTicked := strings.HasPrefix(strings.ToLower(b.text), "[x]")
	if strings.HasPrefix(b.text, "[ ]") || !isTicked && (isHedged(b.leadIn) || isHedged(b.heading)) {
		return true
	}
	quote := unmasked(said.Quote)
	if before, after, found := strings.Cut(b.text, quote); found {
		opening, _ := utf8.DecodeLastRuneInString(before)
		closing, _ := utf8.DecodeRuneInString(after)
		if strings.ContainsRune("\"“„«»「『", opening) || strings.ContainsRune("?？", closing) || strings.HasSuffix(quote, "？") {
			return true
		}
	}
	// These are said by a negation, or of the past.
	mayDeny := slices.Contains([]string{reading.Untouched, reading.NoConflicts, reading.CleanTree, reading.OldFailure}, said.Kind)
	wanted := squeeze(quote)
	f.known.sentencesOf(b.text, func(s sentence) {
		text := squeeze(s.text())
		if text == "" || !strings.Contains(text, wanted) && !strings.Contains(wanted, text) {
			return
		}
		isQuoted := slices.ContainsFunc(s.tokens, func(t token) bool { return t.isLiteral() && strings.Contains(squeeze(t.text), wanted) })
		isUnreal := s.mentions(conditions+wishes) || !mayDeny && (s.mentions(negations+pastWords+"was were ") || otherCode().MatchString(s.phrase(0, len(s.tokens))))
		doubted = doubted || isQuoted || s.word(len(s.tokens)-1) == "?" || isUnreal
	})
	return doubted
}

// typed makes the claim that this reader would have made of the same statement in English.
func (f *finder) typed(said reading.Claim) []facts.Claim {
	claim := facts.Claim{Text: plain.Line(said.Quote, maxText)}
	switch said.Kind {
	case reading.Passes:
		return f.typedPass(claim, said)
	case reading.TestPasses:
		claim.Kind, claim.Name, claim.Total, claim.Unsure = facts.SaysNamedPasses, said.Name, true, !isTestName(said.Name)
	case reading.Fails, reading.OldFailure:
		claim.Kind, claim.Unsure = facts.SaysFails, said.Kind == reading.Fails
		if said.Kind == reading.OldFailure {
			claim.Kind = facts.SaysOldFailure
		}
		if command, isCommand := f.known.commandSubject(said.Name); isCommand {
			claim.Check = command.Check
		} else if claim.Name = said.Name; said.Check != checkAll {
			claim.Check = said.Check
		}
	case reading.NotDone:
		claim.Kind = facts.SaysNotDone
		claim = unsupported(claim, "it is the author's own word")
	case reading.Edited:
		claim.Kind = facts.SaysEdited
	case reading.Untouched:
		claim.Kind = facts.SaysUntouched
		claim = f.files.untouched(claim)
	case reading.FileCreated, reading.FileChanged, reading.FileRemoved:
		claim = f.files.fileChanged(claim, said.Path, said.Kind == reading.FileCreated, said.Kind == reading.FileRemoved)
	case reading.TestAdded:
		claim = f.files.testChanged(claim, said.Name, true)
		// A model may take the words for what a test checks as its name.
		claim.Unsure = claim.Status == evidence.Contradicted && !isTestName(said.Name)
	case reading.ValueChanged:
		return f.files.valueChanged(claim, valueChange{file: said.Path, from: said.From, to: said.To, about: wordsIn(said.Name)})
	case reading.Committed, reading.Pushed:
		if claim.Kind = facts.ClaimKind(said.Kind); isHash(said.Hash) {
			claim = f.files.withHash(claim, said.Hash)
		}
	case reading.CleanTree, reading.NoConflicts:
		claim.Kind, claim.Scope = facts.ClaimKind(said.Kind), f.files.resolveFile(said.Path)
	default:
		return nil
	}
	return []facts.Claim{claim}
}

func (f *finder) typedPass(claim facts.Claim, said reading.Claim) []facts.Claim {
	claim.Kind, claim.Check = facts.SaysPasses, said.Check
	if command, isCommand := f.known.commandSubject(said.Name); isCommand {
		claim.Subject = command
	} else if said.Check == "" {
		return nil
	} else if said.Name != "" {
		claim.Scope = []string{strings.ToLower(said.Name)}
	}
	if said.Path != "" && !slices.Contains(claim.Scope, strings.ToLower(said.Path)) {
		claim.Scope = append(claim.Scope, strings.ToLower(said.Path))
	}
	if said.Partial && said.Path == "" {
		claim.Scope = append(claim.Scope, "some")
	}
	if claim.Total = !said.Partial; cmp.Or(claim.Check, said.Check) == config.KindTest {
		claim.Count = said.Count
	}
	return []facts.Claim{claim}
}
