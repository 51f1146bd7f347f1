package source

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Others are the languages that have no ecosystem.
func Others() []*Language {
	php := Curly(".php", Layout{Quotes: `"'`, Expands: `$\`, Markup: [2]string{"<?", "?>"}, Verbatim: Matching("(?:<<<|`)(?s:.*)")})
	php.Comments = append(php.Comments, "# ") // #[ opens an attribute
	script := func(extensions string, layout Layout) *Language {
		return &Language{Extensions: strings.Fields(extensions), Comments: []string{"#"}, Outline: FindEach(scriptTest), Layout: layout}
	}
	// Only their own interpreters can find the end of a heredoc, a pattern or a string with a delimiter of its own.
	const unreadable = "/.*|(?:<<[~-]?[\"'A-Za-z_]|`|/\\s*\n|__END__|__DATA__|"
	return []*Language{
		php,
		Curly(".cs", Layout{Verbatim: Matching(`#.*|@\$?"(?s:.*)`)}),
		Curly(".dart", Layout{Quotes: `"'`}),
		Curly(".swift", Layout{LineEnds: true, Spaces: true, Verbatim: Matching(`/.*|#+["/](?s:.*)`)}),
		script(".sh .bash .bats", Layout{Print: printShell}),
		script(".rb", Layout{Quotes: `"'`, Expands: `#\`, LineEnds: true, Spaces: true,
			Verbatim: Matching(`[?$]#.*|` + unreadable + `%[a-zA-Z]?[^\w\s=]|=begin)(?s:.*)`)}),
		script(".pl .t", Layout{Quotes: `"'`, Expands: `$@\`, Spaces: true,
			Verbatim: Matching(`\$#.*|` + unreadable + `(?:[msy]|tr|q[qwrx]?)\s*[^\w\s,;=)]|=[a-z]|format\b)(?s:.*)`)}),
		script(".ex .exs", Layout{LineEnds: true, Spaces: true, Verbatim: Matching(`\?#.*|(?:~[a-zA-Z]|"""|''')(?s:.*)`)}),
	}
}

func printShell(text string) (string, bool) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBats)).Parse(strings.NewReader(text), "")
	var out strings.Builder
	// The parser overlooks carriage returns, and a shell does not.
	if err != nil || strings.Contains(text, "\r") || syntax.NewPrinter(syntax.SingleLine(true)).Print(&out, file) != nil {
		return "", false
	}
	return out.String(), true
}

// scriptTest finds `def test_x`, `it "x" do` and `@test "x" {`. The block ends at the first line that is indented no deeper.
func scriptTest(f *File, i int) Definition {
	isMethod := f.At(i) == "def" && strings.HasPrefix(f.At(i+1), "test_")
	isTitled := isTestCall(f.At(i)) && strings.HasPrefix(f.At(i+1), `"`)
	name, first := strings.Trim(f.At(i+1), `"`), i
	if f.At(i-1) == "@" {
		first--
	}
	if !isMethod && !isTitled || !f.StartsLine(first) {
		return Definition{}
	}
	last := f.EndOfIndented(i+1, f.Column(first))
	if closer := f.At(last + 1); closer == "end" && f.Column(last+1) == f.Column(first) {
		last++
	} else if f.At(last) != "end" && f.At(last) != "}" {
		return Definition{} // the shell's own `test "$a" = b`
	}
	return f.Define(name, true, first, i+2, last)
}
