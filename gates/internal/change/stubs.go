package change

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

const unfinished = `(?i:not\W*(?:yet\W*)?implemented|unimplemented|\btodo\b|\bfixme\b|implement\W+(?:me|this|later)|\bstub\b|placeholder)`

var (
	emptyBody      = lazy.Regexp(`^(?:|pass|\. \. \.|self|(?:return ?)?(?:(?:nil|None|null|undefined|false|False|true|True|0|""|\[ \]|\{ \}|Ok|\w+ :: (?:new|default)|\w+) ?){0,2})$`)
	zeroBody       = lazy.Regexp(`^(?:|pass|self|None|(?:return ?)?(?:(?:nil|None|null|undefined|0|""|\[ \]|\{ \}|Ok|\w+ :: (?:new|default)) ?){0,2})$`)
	unfinishedNote = lazy.Regexp(`(?:#|//|/\*).*` + unfinished)

	// saysToDo leaves out "todo not found", which is about a product's own todos.
	saysToDo     = lazy.Regexp(`\b(?:TODO|FIXME)\b|(?i:"(?:todo|fixme|stub|placeholder|wip|tbd)(?:[:!.]|")|implement\W+(?:me|this|later)\b|method stub)`)
	saysMissing  = lazy.Regexp(`(?i)not[\W_]*(?:yet[\W_]*)?impl|unimplemented|not (?:\w+ yet|yet \w+)\b|to be implemented|\bnyi\b|\ba (?:stub|placeholder)\b`)
	forOthers    = lazy.Regexp(`abstract|overload|Protocol|\bABC|\bvirtual\b|(?i:subclass|overrid(?:den|e (?:this|me|in|it))|(?:must|should) override|derived class)`)
	baseName     = lazy.Regexp(`\b(?:_?Base|Abstract|Unimplemented)\w*|\w(?:Base|Mixin|Interface)\b`)
	readOnlyType = lazy.Regexp(`(?i)immutable|unmodifiable|read.?only|frozen`)
	mutator      = lazy.Regexp(`^_*(?:add|remove|retain|replace|set|put|clear|insert|append|extend|pop|push|del|delete|sort|update|write)(?:[A-Z_]|item|attr|$)`)
	stopsProgram = lazy.Regexp(`(?i)abort|die|fatal|fail|panic|crash|throw|raise|unreachable|unsupported|not_?impl|unimpl|todo|terminate`)
)

const ellipsis = ". . ."

// A surrender is how plainly a statement says that code is missing.
type surrender int

const (
	works surrender = iota
	// refuses fails and gives no reason, which finished code may do too.
	refuses
	// lacks says "not implemented", which is also said of what is never to be.
	lacks
	// owes says "to do".
	owes
)

// surrenderAt reads the statement at a token, with the comments on its line and just over it.
func (a *Analysis) surrenderAt(f *source.File, i int) surrender {
	statement := statementAt(f, i)
	code := spaced(statement)
	if code != ellipsis && !a.matches(Failure, code) {
		return works
	}
	text := f.Text[f.Tokens[max(0, i-1)].End:statement[len(statement)-1].End]
	if f.StartsLine(i) {
		_, text, _ = strings.Cut(text, "\n")
	}
	noted := unfinishedNote().MatchString(text + commentAfter(f, statement))
	bare := code == ellipsis || a.matches(Refusal, code)
	switch {
	case a.matches(Placeholder, code), saysToDo().MatchString(code), noted && (bare || saysMissing().MatchString(code)):
		return owes
	case bare:
		return refuses
	case saysMissing().MatchString(code):
		return lacks
	}
	return works
}

// commentAfter gives the rest of the line after some code, if no more code is on it.
func commentAfter(f *source.File, code []source.Token) string {
	last := f.Index(code[len(code)-1].Start)
	if f.Is(last+1, "; ,") {
		last++
	}
	if last+1 < len(f.Tokens) && !f.StartsLine(last+1) {
		return ""
	}
	rest, _, _ := strings.Cut(f.Text[f.Tokens[last].End:], "\n")
	return rest
}

func (a *Analysis) findStubs() {
	a.changedFunctions(func(f *file, function source.Definition, _ map[int]bool) { a.findEmptyBody(f, function) })
	a.changedProduct(func(f *file, added map[int]bool, inline spans) {
		code := f.new()
		for i, token := range code.Tokens {
			mayStart := code.StartsLine(i) || code.Is(i-1, "{ ; ) : = => -> else")
			isExpression := token.Text == "." && (!f.language.Indented || code.Enclosing(i) >= 0 || code.At(i-1) == "=")
			if !added[token.Line] || !mayStart || isExpression || inline.has(token.Start) || path.Ext(f.Path) == ".pyi" {
				continue
			}
			if how := a.surrenderAt(code, i); how != works {
				a.placeSurrender(f, i, how)
			}
		}
	})
}

// findEmptyBody finds a function that does nothing, and either says so or is new and ignores its input.
func (a *Analysis) findEmptyBody(f *file, function source.Definition) {
	code, text := spaced(statements(f.new(), function)), f.new().TextOf(function.Tokens)
	noted := emptyBody().MatchString(code) && unfinishedNote().MatchString(text+commentAfter(f.new(), function.Body))
	// A C++ constructor does its work in its head.
	initialises := code == "" && hasToken(function.Head, ":") && function.Head[len(function.Head)-1].Text == ")"
	isIdle := zeroBody().MatchString(code) && (code == "self" || hasParameters(function)) && !initialises
	if noted || isIdle && !strings.Contains(f.before, function.Name+"(") && path.Ext(f.Path) != ".pyi" {
		a.addStub(f, function, facts.Signal{Kind: facts.Stub, Unmarked: !noted, Abstract: isForOthers(f, function)})
	}
}

func (a *Analysis) addStub(f *file, function source.Definition, stub facts.Signal) {
	text := f.new().TextOf(function.Tokens)
	stub.File, stub.Line, stub.Name, stub.Text = f.Path, function.Line(), function.Name, plain.Line(text, 200)
	if !a.wasThere(text) && !a.isStub(f, function) {
		a.Signals = append(a.Signals, stub)
	}
}

// isStub reports whether a function has been found to be one.
func (a *Analysis) isStub(f *file, function source.Definition) bool {
	return function.Name != "" && slices.ContainsFunc(a.Signals, func(s facts.Signal) bool {
		return s.Kind == facts.Stub && s.Line == function.Line() && s.File == f.Path
	})
}

// placeSurrender tells a statement that stands for a whole function from one that stands for a branch.
func (a *Analysis) placeSurrender(f *file, i int, how surrender) {
	code := f.new()
	function, isFirst, isWhole := functionAt(code, i), true, true
	if short := shortFunction(code, i, function.Name != ""); short.Name != "" {
		function = short
	} else if body := statements(code, function); len(body) > 0 {
		first := min(i, code.Index(body[0].Start))
		isFirst, isWhole = first == i, alwaysReached(code, i, first) && !hasToken(code.Tokens[first:i], "return yield if for while match switch try")
	} else {
		return
	}
	switch {
	case !isWhole || how == refuses && !isFirst:
		a.addBranch(f, function, i, how)
	case how != owes && isMeantToRefuse(f, function):
	case how == refuses && !isForOthers(f, function):
		a.addStub(f, function, facts.Signal{Kind: facts.Refusal, Unmarked: hasToken(function.Head, "Override override")})
	case how != refuses:
		// A build tag marks the side of a port that has no such feature.
		excused := how == lacks && (isForOthers(f, function) || strings.Contains(f.after, "//go:build"))
		a.addStub(f, function, facts.Signal{Kind: facts.Stub, Abstract: excused || forOthers().MatchString(code.TextOf(function.Tokens))})
	}
}

// shortFunction finds the function that outlines leave out and that a statement is all of: `f = a => …`, `f: () => {…}`, `fun f() = …`.
func shortFunction(f *source.File, i int, isNested bool) source.Definition {
	head, statement := headOf(f, i), statementAt(f, i)
	isArrow := f.At(i) == "throw" && f.At(i-1) == "{" && f.At(i-2) == "=>"
	if len(head) == 0 || isNested && !isArrow || !f.Is(i-1, "{ = =>") || hasToken(head, "if else case default catch") {
		return source.Definition{}
	}
	for j, token := range head[:len(head)-1] {
		if token.Kind == source.Word && oneOf(head[j+1].Text, "( = : :=") && !oneOf(token.Text, "func function async") {
			d := f.Define(token.Text, false, f.Index(head[0].Start), i, i+len(statement)-1)
			if outlined := functionAt(f, i); outlined.Name == d.Name {
				return outlined
			} else if !isNested || head[j+1].Text != "(" {
				return d
			}
			break
		}
	}
	return source.Definition{}
}

// addBranch says which case is left out. A default names none, and is a placeholder only if it says "to do".
func (a *Analysis) addBranch(f *file, function source.Definition, i int, how surrender) {
	code := f.new()
	statement, head := statementAt(code, i), headOf(code, i)
	isCase := hasToken(head, "if elif case => ->") && !hasToken(head, "! != !== not default _ err def fn") && (!hasToken(head, "else") || hasToken(head, "if"))
	var about []source.Token
	if isCase {
		if about = lists.Filter(head, source.Token.IsLiteral); len(about) == 0 {
			about = lists.Filter(head, func(t source.Token) bool {
				return t.Kind == source.Word && !oneOf(t.Text, "True true None null nil is")
			})
			about = about[max(0, len(about)-1):]
		}
	}
	// A message that is filled in with a value answers whatever nobody thought of.
	message := lists.Filter(statement, func(t source.Token) bool { return t.Kind == source.String })
	if how != refuses && len(about) == 0 && !strings.ContainsAny(spaced(statement), "%{+") {
		about = message
	}
	isGuard := how == refuses && !code.Is(i, "throw .")
	if isGuard || how != owes && len(about) == 0 || a.wasThere(f.after[code.Tokens[i].Start:statement[len(statement)-1].End]) && a.wasThere(lineAt(f.after, head)) {
		return
	}
	a.signal(facts.StubBranch, f, statement[0].Line, code.TextOf(statement), function.Name)
	signal := &a.Signals[len(a.Signals)-1]
	signal.About, signal.Unmarked = plain.Line(spaced(about), 200), how != owes
}

func lineAt(text string, tokens []source.Token) string {
	if len(tokens) == 0 {
		return ""
	}
	return text[tokens[0].Start:tokens[len(tokens)-1].End]
}

// isForOthers reports whether a function may be there to be overridden.
func isForOthers(f *file, function source.Definition) bool {
	code := f.new()
	class := classOf(code, function.Tokens[0])
	name := wordAfter(class, "class")
	if forOthers().MatchString(code.TextOf(function.Tokens)) || hasToken(class, "trait interface abstract Protocol ABC ABCMeta") ||
		baseName().MatchString(name) || hasToken(headOf(code, code.Index(function.Tokens[0].Start)), "TYPE_CHECKING") {
		return true
	} else if name == "" {
		return false
	}
	for i, token := range code.Tokens {
		if token.Text == name && code.At(i-1) != "class" && code.At(lineStart(code, i)) != "@" && hasToken(code.Tokens[lineStart(code, i):i], "class") {
			return true
		}
	}
	// Python marks no method as abstract but by custom, so its class has to tell.
	first := code.Index(class[0].Start)
	return f.language.Indented && forOthers().MatchString(code.TextOf(code.Tokens[first:code.EndOfIndented(first, code.Column(first))+1]))
}

// isMeantToRefuse finds a collection that cannot be changed, a constructor that is not to be called, and a function whose job is to fail.
func isMeantToRefuse(f *file, function source.Definition) bool {
	class := classOf(f.new(), function.Tokens[0])
	isCollection := readOnlyType().MatchString(f.after) || strings.Contains(f.after, "Iterator") && function.Name == "remove" ||
		slices.ContainsFunc(class, func(t source.Token) bool { return collection().MatchString(t.Text) })
	return mutator().MatchString(function.Name) && isCollection || function.Name == wordAfter(class, "class") || stopsProgram().MatchString(function.Name)
}

var collection = lazy.Regexp(`^(?:Abstract)?(?:List|Set|Map|Collection|Queue|Mapping|Sequence)$`)

func hasParameters(function source.Definition) bool {
	name := slices.IndexFunc(function.Head, func(t source.Token) bool { return t.Text == function.Name })
	for _, token := range function.Head[name+1:] {
		if token.Text == ")" {
			break
		} else if token.Kind == source.Word && !oneOf(token.Text, "self mut void") {
			return true
		}
	}
	return false
}
