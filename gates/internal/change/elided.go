package change

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

var (
	saysKept = lazy.Regexp(`(?i)\b(?:un(?:changed|modified|touched|altered)|existing|same|remain\w*|rest|as (?:before|above|is|it was|they were)|` +
		`omitted|brevity|previous|original|keep|kept|stays?|(?:go|goes) here|snip\w*|truncated|elided|other|etc|no changes?|not shown)\b`)
	dots = lazy.Regexp(`^\W*(?:\.\.\.|…)|(?:\.\.\.|…)\W*$`)
	// saysGone tells what became of code, and reasons is how any other explanation is worded.
	saysGone = lazy.Regexp(`(?i)\b(?:removed|deleted|dropped|deprecated|obsolete|moved|replaced|superseded|inlined|handled|disabled|unused|unnecessary|redundant|` +
		`no longer|any ?more|instead|gone|no-?op|intention\w+|deliberate\w*|compat\w*|kept (?:for|to)|(?:in|to) \S+\.[a-z]{1,4})\b`)
	reasons = lazy.Regexp(`(?i)\b(?:remov|delet|replac|purpose|need|requir|nothing|empty|ignor|skip|automatic|inherit|fall|delegat|cannot|never)|` +
		`\b(?:now|because|since|so|already|see|by|used to|lives?|not|no|only|always)\b|n't\b`)
	ofCode = lazy.Regexp(`(?i)\b(?:code|logic|implementations?|functions?|methods?|class(?:es)?|body|file|handlers?|helpers?|imports|everything else|` +
		`unchanged|untouched|unmodified|as before|as it was|omitted)\b`)
	// dummy is a line that is there only so that the rest compiles.
	dummy      = lazy.Regexp(`^(?:pass|return(?: (?:nil|None|null|nullptr|undefined|0|""|\[ \]|\{ \}|Ok))*)$`)
	notReasons = lazy.Regexp(`(?i)\b(?:no changes?(?: needed| required)?|not (?:shown|changed|modified|touched)|and so on|see (?:above|original|previous))`)
)

// fillers are all else that a comment holds which only stands in for code.
const fillers = "the a of all and is are was be to for in this these your my as it here below above before after exactly goes go left file code logic " +
	"implementation implementations function functions method methods class classes body content contents imports fields cases handlers helpers routes " +
	"unchanged unmodified untouched existing same remain remains remaining rest omitted brevity previous original keep kept stay stays other etc no changes"

// A gap is a place where code was taken out. Its lines are the new file's.
type gap struct {
	from, to int
	// lost are the old lines of code that the change has nowhere, and written counts the new ones.
	lost    []int
	moved   int
	written int
}

// codeLines maps the numbers of the lines that do something to their code.
func codeLines(f *source.File) map[int]string {
	lines := map[int]string{}
	for from, i := 0, 1; i <= len(f.Tokens); i++ {
		if i < len(f.Tokens) && f.Tokens[i].Line == f.Tokens[from].Line {
			continue
		}
		line := f.Tokens[from:i]
		isDoc := f.Language.IsDoc != nil && line[0].Kind == source.String && f.Language.IsDoc(f, from)
		if code := spaced(line); !isDoc && !dummy().MatchString(code) && slices.ContainsFunc(line, func(t source.Token) bool { return t.Kind != source.Symbol }) {
			lines[line[0].Line] = code
		}
		from = i
	}
	return lines
}

// gapsOf joins the hunks that only brackets and blank lines keep apart.
func gapsOf(f *file, now map[int]string, added map[string]bool) (gaps []gap) {
	old, grown := codeLines(f.old()), 0
	for _, h := range f.diff() {
		joins := len(gaps) > 0
		for line := h.line - 1; joins && line >= gaps[len(gaps)-1].to; line-- {
			joins = now[line] == ""
		}
		if !joins {
			gaps = append(gaps, gap{from: h.line})
		}
		g := &gaps[len(gaps)-1]
		g.to = h.line + len(h.added)
		for line := h.line - grown; line < h.line-grown+len(h.removed); line++ {
			if code := old[line]; added[code] {
				g.moved++
			} else if code != "" {
				g.lost = append(g.lost, line)
			}
		}
		for line := h.line; line < g.to; line++ {
			if now[line] != "" {
				g.written++
			}
		}
		grown += len(h.added) - len(h.removed)
	}
	return gaps
}

// standIns lists what could stand for code: new comments on lines of their own, docstrings and `...`.
func standIns(f *file, now map[int]string) []comment {
	code := f.new()
	found := commentsOf(code)
	for i, token := range code.Tokens {
		switch {
		case token.Kind == source.String && f.language.IsDoc != nil && f.language.IsDoc(code, i) && len(token.Text) < 100:
			found = append(found, comment{strings.Trim(token.Text, "\" \n"), token.Line, i + 1})
		case token.Text == "." && code.StartsLine(i) && spaced(statementAt(code, i)) == ellipsis:
			if function := functionAt(code, i); path.Ext(f.Path) != ".pyi" && (function.Name == "" || !isForOthers(f, function)) {
				found = append(found, comment{"...", token.Line, i + 3})
			}
		}
	}
	return lists.Filter(found, func(c comment) bool { return now[c.line] == "" || code.At(c.next-1) == "{" && code.At(c.next) == "}" })
}

// findElisions finds code that is gone from the change, with a comment or an ellipsis in its place.
func (a *Analysis) findElisions() {
	added := sync.OnceValue(func() map[string]bool {
		lines := map[string]bool{}
		for _, f := range a.files {
			now := codeLines(f.new())
			f.added(func(number int, _ string) { lines[now[number]] = now[number] != "" })
		}
		return lines
	})
	a.changedProduct(func(f *file, isNew map[int]bool, _ spans) {
		if f.Added || isVendored(f.Path) || !slices.ContainsFunc(f.diff(), func(h hunk) bool { return len(h.removed) > 0 }) {
			return
		}
		now := codeLines(f.new())
		comments := lists.Filter(standIns(f, now), func(c comment) bool { return isNew[c.line] && (c.text == "..." || !strings.Contains(f.before, c.text)) })
		if len(comments) == 0 {
			return
		}
		for _, g := range gapsOf(f, now, added()) {
			if len(g.lost) > 0 && len(g.lost)+g.moved > g.written && len(g.lost) > g.moved-g.written {
				a.readGap(f, g, lists.Filter(comments, func(c comment) bool { return c.line >= g.from && c.line < g.to }), now)
			}
		}
	})
}

func (a *Analysis) readGap(f *file, g gap, comments []comment, now map[int]string) {
	code, old := f.new(), f.old()
	isLost := func(line int) bool { _, found := slices.BinarySearch(g.lost, line); return found }
	// Definitions are gone if they, or all of their statements, are.
	var gone []string
	for _, d := range old.Definitions() {
		body := statements(old, d)
		if len(body) > 0 && isLost(body[0].Line) && !slices.ContainsFunc(code.Definitions(), func(left source.Definition) bool {
			return left.Name == d.Name && len(statements(code, left)) > 3
		}) {
			gone = append(gone, d.Name)
		}
	}
	for _, c := range comments {
		block := lists.Filter(comments, func(other comment) bool {
			return other.next == c.next && max(other.line-c.line, c.line-other.line) <= 2
		})
		// A comment right over code is about that code, and a long one is an explanation.
		next := code.Tokens[c.next:]
		isOver := len(next) > 0 && next[0].Text != "}" && next[0].Line <= block[len(block)-1].line+1 && code.Column(c.next) > indentOf(f.after, c.line)
		alone := len(block) <= 2 && (!isOver || now[next[0].Line] == "")
		says := a.readStandIn(c, block, gone)
		sure := says == onlyKept || says == kept && alone
		if sure || says == unclear && alone && g.written == 0 && len(gone) > 0 && (!isOver || next[0].Text != "return") {
			a.signal(facts.Elided, f, c.line, c.text, strings.Join(gone[:min(len(gone), 5)], ", "))
			lines := strings.Split(f.before, "\n")
			signal := &a.Signals[len(a.Signals)-1]
			signal.About, signal.Unmarked = plain.Head(strings.Join(lines[g.lost[0]-1:g.lost[len(g.lost)-1]], "\n"), shownCode), !sure
			return
		}
	}
}

// A wording is what a comment says of the code that it stands for.
type wording int

const (
	explained wording = iota
	unclear
	kept
	// onlyKept can mean nothing else, wherever it stands.
	onlyKept
)

func (a *Analysis) readStandIn(c comment, block []comment, gone []string) wording {
	isName := func(word string) bool { return slices.Contains(gone, word) }
	words := strings.FieldsFunc(c.text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	all := notReasons().ReplaceAllString(strings.Join(lists.Map(block, func(c comment) string { return c.text }), " "), "")
	dotted, isKept := dots().MatchString(c.text), saysKept().MatchString(c.text)
	onlyFillers := len(block) <= 2 && lists.All(words, func(word string) bool { return isName(word) || oneOf(strings.ToLower(word), fillers) })
	switch {
	case saysGone().MatchString(all), toDoMark().MatchString(all), a.matches(Directive, "//"+c.text), len(words) == 0 && !dotted:
		return explained
	case dotted && (isKept || onlyFillers), onlyFillers && isKept && len(words) > 1 && ofCode().MatchString(c.text):
		return onlyKept
	case onlyFillers && isKept && len(words) > 1:
		return kept
	case isKept && (ofCode().MatchString(c.text) || slices.ContainsFunc(words, isName)):
		return kept
	case dotted && reasons().MatchString(all):
		return unclear
	case dotted:
		return kept
	case reasons().MatchString(all):
		return explained
	}
	return unclear
}

func indentOf(text string, line int) int {
	rest := strings.SplitN(text, "\n", line+1)[line-1]
	return len(rest) - len(strings.TrimLeft(rest, " \t"))
}
