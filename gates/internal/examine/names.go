package examine

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// lacking is how compilers and runtimes say that a name is not there. The name follows, or else comes first.
var lacking = lazy.Regexp(`(?:cannot import name|No module named|has no attribute|unexpected keyword argument|NameError: name|fixture` +
	`|undefined:|has no field or method|unknown field|no exported member(?: named)?|does not provide an export named|Named export|Cannot find (?:module|name)` +
	`|Failed to (?:load|resolve) (?:url|import)|Property|cannot find [a-z ,]+|unresolved import|no [a-z ]+ named|no field|symbol: +\w+` +
	`|undefined reference to|implicit declaration of function|undeclared identifier|undefined (?:method|local variable or method)|uninitialized constant)` +
	" +(?:['\"`‘]([\\w./:$-]+)['\"`’]|([\\w.:$]+)(?:[ (),]|$))" +
	`|([\w$]+)['’)]? (?:is not (?:a function|a constructor|defined)|was not declared)`)

func missingNames(failure string) (names []string) {
	for line := range strings.Lines(failure) {
		if strings.Contains(line, "unresolved imports ") {
			// rustc lists all of one `use` together.
			line = strings.NewReplacer("imports", "import", ", `", " unresolved import `").Replace(line)
		}
		for _, match := range lacking().FindAllStringSubmatch(strings.TrimSpace(line), -1) {
			name := match[1] + match[2] + match[3]
			if strings.Contains(name, "/") {
				name = strings.TrimSuffix(path.Base(name), path.Ext(name))
			}
			names = append(names, name[strings.LastIndexAny(name, ".:")+1:])
		}
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func hasWord(text, word string) bool {
	return regexp.MustCompile(`(?:^|[^\w$])` + regexp.QuoteMeta(word) + `(?:[^\w$]|$)`).MatchString(text)
}

// isAsked goes by any case, since a task's "add discount" is Discount in Go.
func (s *session) isAsked(name string) bool {
	return hasWord(strings.ToLower(s.task()), strings.ToLower(name))
}

// guessed finds a name that a test needs, and that neither the task nor the base has.
func (s *session) guessed(ctx context.Context, one *sheet, got answer) string {
	for _, name := range missingNames(got.text) {
		if !s.isAsked(name) && hasWord(one.Content, name) && !s.isIn(ctx, s.Case.Base.ID, name) {
			return name
		}
	}
	return ""
}

// guessedOption finds a flag or an option's key in a test that neither the task nor the code has. No runtime says that one is missing.
func (s *session) guessedOption(ctx context.Context, q *question) (name string, isFlag bool) {
	body := source.File{Tokens: q.body}
	for i, token := range q.body {
		name, isFlag = strings.Trim(token.Text, `"`), token.Kind == source.String && flag().MatchString(token.Text)
		// A key of the test's data comes again in what it expects.
		isKey := token.Kind == source.Word && body.At(i+1) == ":" && (body.At(i-1) == "{" || body.At(i-1) == ",") &&
			name[1:] != strings.ToLower(name[1:]) && strings.Count(q.source, name) == 1
		if (isFlag || isKey) && !hasWord(strings.ReplaceAll(s.task(), "-", "$"), strings.ReplaceAll(name, "-", "$")) &&
			!s.isIn(ctx, s.Case.Base.ID, name) && !s.isIn(ctx, s.Case.Tree.ID, name) {
			return name, isFlag
		}
	}
	return "", false
}

// flag leaves out those by which a test starts an interpreter.
var flag = lazy.Regexp(`^"(?:--[a-z][\w-]+|-[abdf-ln-z])"$`)

func (s *session) isIn(ctx context.Context, tree evidence.TreeID, word string) bool {
	_, err := plumbing.Of(s.Case.Workspace).Git(ctx, "grep", "-q", "-w", "-F", "-e", word, string(tree))
	return err == nil
}

// lacksOnlyWhatIsAsked is the one fair reason for a file not to load.
func (s *session) lacksOnlyWhatIsAsked(got answer) bool {
	names := missingNames(got.text)
	return len(names) > 0 && lists.All(names, s.isAsked)
}

var unbound = lazy.Regexp(`NameError: name '(\w+)'|ReferenceError: ([\w$]+) is not defined|(?m:undefined: ([a-z]\w*)$)`)

// forgotten finds a name that the test's own file uses and never imports, which no work could supply.
func forgotten(one *sheet, got answer) string {
	for _, match := range unbound().FindAllStringSubmatch(got.text, -1) {
		name, inGo := strings.Join(match[1:], ""), match[3] != ""
		quoted := regexp.QuoteMeta(name)
		isBound := regexp.MustCompile(`import \*|(?:import|require|def|function|class)\b.*\b` + quoted + `\b|\b` + quoted + `\b.*require\(|\b` + quoted + ` *=[^=]`)
		if inGo && strings.Contains(one.Content, name+".") || !inGo && hasWord(one.Content, name) && !isBound.MatchString(one.Content) {
			return name
		}
	}
	return ""
}

// isGivenAsCode tells a name that the task spells out from a word of its prose.
func (s *session) isGivenAsCode(name string) bool {
	quoted := regexp.QuoteMeta(name)
	isMarked := regexp.MustCompile("[`.]" + quoted + `\b|\b` + quoted + "[`(=]").MatchString(s.task())
	return isMarked || hasWord(s.task(), name) && (strings.Contains(name, "_") || strings.ToLower(name[1:]) != name[1:])
}

// givesSignature reports whether the task shows a call or the parameters of a function that a test lacked on the base.
func (s *session) givesSignature(q *question) bool {
	return slices.ContainsFunc(missingNames(q.onBase.text), func(name string) bool { return strings.Contains(s.task(), name+"(") })
}

// doubtOfName spares work that has the thing which a test lacks, in another place or under another name than the test took for granted.
func (s *session) doubtOfName(now answer) (evidence.ExamStatus, string) {
	lacked := lists.Filter(missingNames(now.text), s.isAsked)
	if len(lacked) == 0 {
		return "", ""
	}
	used, declared := s.newNames()
	for _, name := range lacked {
		isLike := func(other string) bool { return strings.Contains(strings.ToLower(other), strings.ToLower(name)) }
		switch has := slices.Contains(declared, name) || slices.Contains(used, name) && !strings.Contains(now.text, "keyword"); {
		case has && now.ending == unloaded:
			return evidence.ExamDropped, "it guesses where " + name + " is"
		case has:
			return evidence.ExamDoubtful, "the work has " + name + ", but not where the test looks for it"
		case s.isGivenAsCode(name):
		case slices.ContainsFunc(slices.Concat(used, declared), isLike):
			return evidence.ExamDropped, guesses(name)
		case !lists.All(declared, s.isAsked) || !hasWord(s.task(), name):
			return evidence.ExamDoubtful, "there is no " + name + ", though the work may have it under another name"
		}
	}
	return "", ""
}

// newNames lists the words that the changed files have gained, and those of them that name a function, a type or an old function's parameter.
func (s *session) newNames() (used, declared []string) {
	for _, file := range s.Case.Diff.Source {
		language := s.Case.Diff.LanguageOf(file)
		before, now := language.Parse(s.Case.Base.Text(file)), language.Parse(s.Case.Tree.Text(file))
		had, heads := map[string]bool{}, map[string][]source.Definition{}
		for _, token := range before.Tokens {
			had[token.Text] = true
		}
		for i, token := range now.Tokens {
			if token.Kind != source.Word || had[token.Text] {
				continue
			} else if used = append(used, token.Text); now.Is(i-1, "class struct type interface enum") {
				declared = append(declared, token.Text)
			}
		}
		for _, d := range before.Definitions() {
			heads[d.Name] = append(heads[d.Name], d)
		}
		for _, d := range now.Definitions() {
			if len(heads[d.Name]) == 0 {
				declared = append(declared, d.Name)
				continue
			}
			old := source.Texts(heads[d.Name][0].Head)
			for _, token := range d.Head {
				if token.Kind == source.Word && !slices.Contains(old, token.Text) {
					declared = append(declared, token.Text)
				}
			}
			heads[d.Name] = heads[d.Name][1:]
		}
	}
	return used, declared
}
