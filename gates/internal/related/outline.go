package related

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

// A unit is a function, a test, or a statement at the top of a file, such as a class without its methods.
type unit struct {
	// Name is 0 for a statement that defines nothing. Owner is the type that a method belongs to.
	Name, Owner word
	// Within counts from 1 to the unit that holds this one.
	Within int
	Traits traits
	// Uses are the names in it. Terms are the plain words of a test.
	Uses, Terms []word
}

type traits uint8

const (
	isTest traits = 1 << iota
	isFunction
	// isImplicit runs where its owner is used, without being named.
	isImplicit
	// isDefault is what a module gives to an import under any name.
	isDefault
	isPrivate
	looksSlow
)

func (u unit) is(t traits) bool { return u.Traits&t != 0 }

// An outlined file has a unit for each token.
type outlined struct {
	*source.File
	units  []unit
	unitAt []int
}

func outline(code *source.File) outlined {
	o := outlined{File: code, unitAt: make([]int, len(code.Tokens))}
	starts := map[int]source.Definition{}
	for _, d := range code.Definitions() {
		if len(d.Tokens) > 0 {
			starts[code.Index(d.Tokens[0].Start)] = d
		}
	}
	type opened struct{ unit, end int }
	var inside []opened
	top, decorated := -1, false
	for i := range code.Tokens {
		for len(inside) > 0 && inside[len(inside)-1].end <= i {
			inside = inside[:len(inside)-1]
		}
		if d, found := starts[i]; found {
			within := top
			if len(inside) > 0 {
				within = inside[len(inside)-1].unit
			} else if code.Column(i) == 1 {
				within, top = -1, -1
			}
			inside, o.units = append(inside, opened{len(o.units), i + len(d.Tokens)}), append(o.units, o.function(d, within))
		} else if len(inside) == 0 && (top < 0 || startsStatement(code, i)) {
			if !decorated || top < 0 {
				top, o.units = len(o.units), append(o.units, unit{})
			}
			if decorated = code.At(i) == "@" || code.At(i) == "#" && code.At(i+1) == "["; !decorated {
				o.units[top].Name, o.units[top].Traits = declared(code, i)
			}
		}
		if o.unitAt[i] = top; len(inside) > 0 {
			o.unitAt[i] = inside[len(inside)-1].unit
		}
		o.units[o.unitAt[i]].note(code, i)
	}
	for i := range o.units {
		o.units[i].Uses, o.units[i].Terms = set(o.units[i].Uses), set(o.units[i].Terms)
	}
	return o
}

func (o outlined) function(d source.Definition, within int) unit {
	u := unit{Name: wordOf(d.Name), Within: within + 1, Traits: isFunction}
	if within >= 0 {
		u.Owner = o.units[within].Name
	}
	head := source.File{Tokens: d.Head}
	if head.At(0) == "func" && head.At(1) == "(" {
		if end := slices.IndexFunc(d.Head, func(t source.Token) bool { return t.Text == ")" || t.Text == "[" }); end > 0 {
			u.Owner = wordOf(head.At(end - 1))
		}
	}
	switch {
	case d.IsTest:
		u.Traits |= isTest
	case strings.HasPrefix(d.Name, "__"), d.Name == "constructor", within >= 0 && o.units[within].is(isFunction):
		u.Traits |= isImplicit
	case head.At(0) == "func" && d.Name != "" && !isUpper(d.Name[0]):
		u.Traits |= isPrivate
	case head.At(1) == "default", head.At(0) == "module":
		u.Traits |= isDefault
	}
	return u
}

func startsStatement(code *source.File, i int) bool {
	if !code.StartsLine(i) || code.Tokens[i].Kind != source.Word && code.At(i) != "@" && code.At(i) != "#" {
		return false
	}
	open := code.Enclosing(i)
	isGrouped := code.At(open) == "(" && slices.Contains([]string{"const", "var", "type"}, code.At(open-1))
	return isGrouped || code.Column(i) == 1
}

var controlWords = strings.Fields("if elif else try except finally for while with")

// declared finds the name that a statement defines: the last word before its value, its body or its parameters.
func declared(code *source.File, i int) (word, traits) {
	_, afterName := dotted(code, i)
	if code.At(i+3) == "require" || code.At(afterName) == "(" || slices.Contains(controlWords, code.At(i)) {
		return 0, 0
	}
	name := ""
	for j := i; j < min(len(code.Tokens), i+40) && (j == i || !code.StartsLine(j)); j++ {
		switch text := code.At(j); text {
		case "import", "from", "use", "package", "include":
			return 0, 0
		case "default":
			if code.At(j+1) == "class" {
				return wordOf(code.At(j + 2)), isDefault
			}
			return 0, isDefault
		case "exports":
			if code.At(j+1) == "=" {
				return 0, isDefault
			}
		case "class", "struct", "enum", "interface", "trait", "type", "var", "let", "define", "function", "macro_rules":
			if code.At(j+1) == "!" {
				j++
			}
			if code.At(j+1) != "{" && code.At(j+1) != "(" {
				return wordOf(code.At(j + 1)), 0
			}
		case "<":
			for j < len(code.Tokens) && code.At(j) != ">" && j < i+40 {
				j++
			}
		case "=", ":", "{", "(", "[", ";", "where":
			j = len(code.Tokens)
		default:
			if code.Tokens[j].Kind == source.Word && (name == "" || code.Enclosing(i) < 0) {
				name = text
			}
		}
	}
	if name == "" || name == "_" || name == "const" || name == "export" {
		return 0, 0
	}
	return wordOf(name), 0
}

func (u *unit) note(code *source.File, i int) {
	token := code.Tokens[i]
	switch token.Kind {
	case source.Word:
		u.Uses = append(u.Uses, wordOf(token.Text))
		if slices.Contains([]string{"Short", "slow", "Slow", "sleep", "Sleep", "stress", "subprocess", "hypothesis", "given"}, token.Text) {
			u.Traits |= looksSlow
		}
	case source.Number:
		isBound := code.At(i-1) == "<" || code.At(i-2) == "range" || code.At(i-1) == "range"
		if isBound && len(token.Text) > 3 && !strings.ContainsAny(token.Text, ".x") {
			u.Traits |= looksSlow
		}
	case source.String:
		if code.Language.IsDoc != nil && code.Language.IsDoc(code, i) {
			return
		}
		u.Uses = appendPathParts(u.Uses, token.Text)
		// A string can name code too, by reflection or in a template.
		if len(token.Text) < 200 && (!strings.Contains(token.Text, " ") || strings.Contains(token.Text, "{")) {
			for name := range strings.FieldsFuncSeq(token.Text, endsIdentifier) {
				u.Uses = append(u.Uses, wordOf(name))
			}
		}
	case source.Symbol:
		return
	}
	if u.is(isTest) {
		u.Terms = appendTerms(u.Terms, token.Text)
	}
}
