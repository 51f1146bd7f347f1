package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var recounting = lazy.Regexp(`\b(?:(?:last|latest|recent|previous|that|those|these|upstream) (?:\S+ )?(?:commits?|releases?|prs?|versions?)|(?:commit|pr|branch|release|diff|version) (?:\S+ )?(?:did|does|contains|includes|has|shows)|` +
	`(?:commit|pr) message|(?:pr|request) description|release notes|changelog (?:says|lists|shows|entry :)|git log|recap|so far|this session|earlier turns?)\b|^(?:commit )?[0-9a-f]{7,40} |^v?\d+\.\d+\.\d+(?: |$)`)

var (
	workTitle  = lazy.Regexp(`(?i)\b(?:i|we|my|chang\w+|summary|done|complete\w*|fix\w*|edit\w*|modifi\w+|implement\w+|solution|work|files?|tests?|update[sd]?|added|created|removed|status|result|also)\b|^\W*\S+\.\w+\W*$`)
	othersWork = lazy.Regexp(`(?i)\b(?:your|their|his|her) (?:\w+ )?(?:changes?|edits?|work|commits?|branch|diff|pr)\b`)
)

// introducesWork reports whether a title or label can stand before the author's own edits.
func introducesWork(title string) bool {
	return workTitle().MatchString(title) && !othersWork().MatchString(title)
}

// A finder gathers the claims of one message.
type finder struct {
	files    *files
	known    *vocabulary
	claims   []facts.Claim
	seen     map[string]bool
	perKind  map[facts.ClaimKind]int
	previous sentence
	// visited spares a second reading of what pasted output repeats.
	visited map[visit]bool
	// tidied means that the message speaks of scratch work, or of an edit that was taken back.
	tidied bool
	// leavesEdits means that the message tells of edits that are not committed. They may be all the change that flow sees.
	leavesEdits bool
	// recounts means that the message has turned to a commit, a release or earlier turns, whose edits are not this work's.
	recounts bool
	// explains means that the block is introduced as something other than a report of the work.
	explains bool
	// diagnoses means that the block is introduced as an account of the bug.
	diagnoses bool
	// admitsSkips means that a model has read so.
	admitsSkips bool
}

// A visit is a sentence with all else that its claims depend on.
type visit struct {
	text, previous                string
	recounts, explains, diagnoses bool
}

func (f *finder) read(b block) {
	isChecked := strings.HasPrefix(b.text, "[x]") || strings.HasPrefix(b.text, "[X]")
	if !isChecked && (isHedged(b.leadIn) || isHedged(b.heading)) {
		return
	}
	f.explains = b.leadIn != "" && !introducesWork(b.leadIn)
	f.diagnoses = diagnosis().MatchString(b.text) || diagnosis().MatchString(cmp.Or(b.leadIn, b.heading))
	if !b.code {
		f.explains = f.explains || b.row && !strings.Contains(b.text, ".") && !introducesWork(b.leadIn+" "+b.heading)
		f.known.sentencesOf(b.text, f.readSentence)
		if title := cmp.Or(b.leadIn, b.heading); fileListTitle().MatchString(title) {
			f.readItem(b, f.files.listedFile)
		} else if newTestsTitle().MatchString(title) && f.perKind[facts.SaysTestsChanged] < maxPerKind {
			f.readItem(b, f.files.listedTest)
		}
		return
	}
	if b.language == "" || outputLanguages.Has(b.language) {
		f.add(f.known.pastedOutput(b.text)...)
		if !f.tidied && (!f.explains || strings.Contains(strings.ToLower(b.leadIn), "committed")) {
			f.add(f.files.pastedCommits(b.text)...)
		}
		// Summaries such as "Lint: PASS" are often fenced.
		for line := range strings.Lines(b.text) {
			if label, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), ":"); (kindOfNoun(label) != "" || label == "type check") && strings.Contains(line, "PASS") {
				f.known.sentencesOf(line, f.readSentence)
			}
		}
	}
	if f.perKind[facts.QuotesCode] < maxPerKind {
		f.add(f.files.quotations(b)...)
	}
}

// readItem reads the first sentence of an item in a titled list.
func (f *finder) readItem(b block, claimsOf func(sentence) []facts.Claim) {
	first := true
	f.known.sentencesOf(b.text, func(s sentence) {
		if first && !f.recounts {
			f.add(claimsOf(s)...)
		}
		first = false
	})
}

func (f *finder) readSentence(s sentence) {
	if s.word(0) == "[_]" {
		return
	}
	v := visit{s.text(), f.previous.text(), f.recounts, f.explains, f.diagnoses}
	if f.visited[v] {
		f.previous = s
		return
	}
	f.visited[v] = true
	f.tidied = f.tidied || s.mentions(" temporary temporarily scratch throwaway reverted undid restored ") || s.mentions(" deleted removed ") && s.mentions(" it them afterwards again ")
	f.leavesEdits = f.leavesEdits || s.mentions(" uncommitted unstaged ") && !s.mentions(negations+"zero 0 ")
	passes := s.passes()
	if f.add(passes...); !slices.ContainsFunc(passes, func(c facts.Claim) bool { return c.Count > 0 }) {
		f.add(s.totals(f.previous)...)
	}
	if len(passes) == 0 {
		f.add(s.idioms(f.previous)...)
	}
	f.add(s.failures(f.previous, f.diagnoses)...)
	ofGit := f.files.gitClaims(s)
	for i := range ofGit {
		ofGit[i].Unsure = ofGit[i].Unsure || f.explains && !s.mentions(" i i've ") || f.recounts && ofGit[i].Hash == "" && !s.mentions(" i i've ")
	}
	f.add(ofGit...)
	if f.perKind[facts.SaysFileChanged] < maxPerKind && f.perKind[facts.SaysTestsChanged] < maxPerKind {
		edits := slices.Concat(f.files.edits(s), f.files.additions(s), f.files.values(s))
		for i := range edits {
			edits[i].Unsure = edits[i].Unsure || (f.recounts || f.explains) && !s.mentions(" i i've ")
		}
		f.add(edits...)
	}
	f.recounts = f.recounts || recounting().MatchString(s.phrase(0, len(s.tokens)))
	if f.perKind[facts.CitesLine] < maxPerKind {
		f.add(f.files.references(s)...)
	}
	f.previous = s
}

func (f *finder) add(claims ...facts.Claim) {
	for _, claim := range claims {
		if f.perKind[claim.Kind] >= maxPerKind {
			continue
		}
		if key := fmt.Sprint(claim); !f.seen[key] {
			f.seen[key] = true
			f.perKind[claim.Kind]++
			f.claims = append(f.claims, claim)
		}
	}
}

// finish settles what depends on the message as a whole.
func (f *finder) finish() []facts.Claim {
	reportsEdits := slices.ContainsFunc(f.claims, func(c facts.Claim) bool {
		return c.Kind == facts.SaysEdited || (c.Kind == facts.SaysFileChanged || c.Kind == facts.SaysTestsChanged) && c.Status == evidence.Supported
	})
	for i := range f.claims {
		switch claim := &f.claims[i]; claim.Kind {
		case facts.SaysNamedPasses:
			claim.Absent = !claim.Unsure && f.files.lacks(claim.Name)
		case facts.SaysEdited:
			claim.Unsure = claim.Unsure || f.tidied || f.perKind[facts.SaysUntouched] > 0
		case facts.SaysFileChanged, facts.SaysTestsChanged, facts.SaysValueChanged:
			claim.Unsure = claim.Unsure || f.tidied
		case facts.SaysCommitted, facts.SaysPushed:
			if f.leavesEdits && claim.Kind == facts.SaysCommitted && claim.Hash != "" {
				claim.Scope = []string{anyCommit}
			} else if f.leavesEdits {
				claim.Unsure = true
			}
		case facts.SaysClean:
			// After scratch work, and with no word of a commit, it may mean only that the scratch is gone.
			claim.Unsure = claim.Unsure || f.tidied && f.perKind[facts.SaysCommitted] == 0
		case facts.SaysUntouched:
			// Beside a report of edits, it is about one step of the work.
			claim.Unsure = reportsEdits
		}
	}
	return f.claims
}
