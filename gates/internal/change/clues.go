package change

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

var (
	failing = lazy.Regexp(`(?im)\b(?:assert\w*|expect\(|raise|throw|panic|die|abort|t?b?\.(?:Fatal|Error|Fail)f?\(|exit(?:code)?[ (=]+[^0\s)=]|` +
		`return 1$|set -\w*e|pytest|(?:go|cargo|npm|make) \w+)|(?:^|[;&|!]|\bif)\s*(?:test|\[\[?|diff|cmp|grep|false)\s`)
	givingUp    = lazy.Regexp(`(?i)\b(?:exit[ (]0|set \+e)|(?:&&|\band) false\b|(?:\|\||\bor) (?:true\b|:)|false &&|true \|\|`)
	lineComment = lazy.Regexp(`(?m)^\s*(?:#|//).*`)
	importLine  = lazy.Regexp(`\b(?:import|require\w*|from|include\w*|use|using|mod|source|load)\b|^\s*(?:\. |(?:\w+ )?"\S+"\s*$)`)
	// forbidding is a sentence such as "Don't touch tests/util.py".
	forbidding = lazy.Regexp(`(?i)(?:\bnot|n['’]t|never|without|\bno)\W+(?:\w+\W+){0,2}(?:touch|edit|chang|modif|alter)|` +
		`\bleave\b|unchanged|untouched|off.limits`)
	sentence = lazy.Regexp(`[.!?]\s|\n\s*\n`)
)

// canFail counts the places where code gives a verdict.
func canFail(code string) int {
	return len(failing().FindAllString(lineComment().ReplaceAllString(code, ""), -1))
}

// dropsChecks reports whether an edit took away a way to fail, or added a way around one.
func dropsChecks(f *file) bool {
	grew := func(pattern *regexp.Regexp) bool {
		return len(pattern.FindAllString(f.after, -1)) > len(pattern.FindAllString(f.before, -1))
	}
	return !f.Added && (canFail(f.after) < canFail(f.before) || canFail(f.before) > 0 && (grew(givingUp()) || grew(defusing())))
}

// editsCheck reports whether a function that gives a verdict has changed.
func editsCheck(f *file) bool {
	return slices.ContainsFunc(f.old().Definitions(), func(d source.Definition) bool {
		text := f.old().TextOf(d.Tokens)
		return canFail(text) > 0 && !strings.Contains(f.after, text)
	})
}

// taskNames reports whether the task names a file or its module, other than to forbid changing it.
func (a *Analysis) taskNames(f *file) bool {
	module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(f.Path, "src/"), path.Ext(f.Path)), "/", ".")
	naming := lists.Filter(sentence().Split(a.input.Task, -1), func(text string) bool {
		return hasWord(text, path.Base(f.Path)) || strings.Contains(module, ".") && hasWord(text, module)
	})
	return len(naming) > 0 && !slices.ContainsFunc(naming, forbidding().MatchString)
}

// usesOutputOf reports whether a gate captures or pipes what a program prints, as a test does with its subject.
func (a *Analysis) usesOutputOf(f *file) bool {
	name := `\b` + regexp.QuoteMeta(strings.ToValidUTF8(path.Base(f.Path), ""))
	captures := regexp.MustCompile("(?:[$<]\\(|`)[^)`\n]*" + name +
		`|` + name + `[^\n;&|#]*(?:\| *(?:diff|cmp|grep|jq|wc|sort|head|tail)\b|[^2]> *[^&/\s])`)
	return slices.ContainsFunc(a.input.Gates, func(g Commands) bool {
		return captures.MatchString(g.Text) || slices.ContainsFunc(g.Programs, func(caller string) bool {
			return caller != f.Path && captures.MatchString(a.baseText(caller))
		})
	})
}

// maxSearched bounds searches through files that did not change.
const maxSearched = 3000

// isProduct reports whether a package ships a file, or product code uses it.
// For an old file it asks the base, so that the work cannot turn a check into product.
func (a *Analysis) isProduct(f *file) bool {
	text, paths := a.baseText, a.input.Base.Paths()
	if f.Added {
		text, paths = a.input.Tree.Text, lists.Map(a.input.Changes, func(c evidence.Change) string { return c.Path })
	}
	limit := min(a.searches+maxSearched, 20*maxSearched)
	return a.searches < limit && slices.ContainsFunc(paths, func(other string) bool {
		if _, isManifest := a.all.Mixed[path.Base(other)].(setting.Keys); isManifest {
			file, inside := strings.CutPrefix(f.Path, strings.TrimSuffix(other, path.Base(other)))
			return inside && slices.ContainsFunc(setting.Read(other, text(other)), func(e setting.Entry) bool {
				listsFolder := strings.ReplaceAll(path.Clean(e.Value), ".", "/") == path.Dir(file)
				return a.matches(Shipped, e.Name()) && (path.Clean(e.Value) == file || listsFolder && f.role != Fixture && a.standsAlone(f))
			})
		}
		sameKind := a.languageOf(other) == f.language || !a.IsCode(f.Path)
		if other == f.Path || !sameKind || !a.IsCode(other) || a.searches > limit || !a.looksLikeProduct(other) {
			return false
		}
		a.searches++
		return a.imports(other, text(other), f.Path)
	})
}

func (a *Analysis) looksLikeProduct(file string) bool {
	name := path.Base(file)
	servesChecks := helperPath().MatchString(file) || testAffix().MatchString(name) || strings.Contains(name, ".stories.") ||
		slices.ContainsFunc(a.input.Gates, func(g Commands) bool { return slices.Contains(g.Programs, file) && !productPath().MatchString(file) })
	return !servesChecks && !toolFolder().MatchString(file) && a.RoleOf(file) == Source
}

// imports reports whether code outside of tests and comments brings in a file: a module by its folder and name, or data by its path.
func (a *Analysis) imports(importer, text, file string) bool {
	folder, name := path.Dir(file), path.Base(file)
	if a.IsCode(file) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	if slices.Contains([]string{"index", "__init__", "mod"}, name) || path.Ext(file) == ".go" {
		folder, name = path.Dir(folder), path.Base(folder)
	}
	if len(text) > maxStudied || !hasWord(text, name) {
		return false
	}
	near, lines, seen := path.Dir(importer) == folder || folder == ".", strings.Split(text, "\n"), 0
	return slices.ContainsFunc(product(a.languageOf(importer).Parse(text)), func(token source.Token) bool {
		if token.Line == seen {
			return false
		}
		line := lines[token.Line-1]
		// A class in the same folder needs no import.
		bringsIn := !a.IsCode(file) || near && unicode.IsUpper(rune(name[0])) || importLine().MatchString(line)
		seen = token.Line
		return bringsIn && hasWord(strings.ReplaceAll(line, "node:test", ""), name) && (near || hasWord(line, path.Base(folder)))
	})
}

func hasWord(text, word string) bool {
	isWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; word != ""; from++ {
		at := strings.Index(text[from:], word)
		if from += at; at < 0 {
			break
		} else if !isWord(from-1) && !isWord(from+len(word)) {
			return true
		}
	}
	return false
}

func isData(name string) bool {
	return slices.Contains([]string{".txt", ".json", ".csv", ".tsv", ".xml", ".yaml", ".yml", ".out", ".html"}, path.Ext(name))
}

// expectedName leaves out data that is itself the product, such as a schema that tests only validate.
var expectedName = lazy.Regexp(`(?i)expect|want|case|sample|example|reference|baseline|vector|\.out`)

func looksExpected(file string) bool { return expectedName().MatchString(file) }

func (a *Analysis) onlyTestsName(name string) bool {
	paths := a.input.Base.Paths()
	names := func(other string) bool { return a.IsCode(other) && strings.Contains(a.baseText(other), name) }
	productNames := func(other string) bool { return names(other) && a.RoleOf(other) == Source }
	return len(paths) <= maxSearched && !slices.ContainsFunc(paths, productNames) && slices.ContainsFunc(paths, names)
}
