package examine

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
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
	return hasWord(strings.ToLower(s.Case.Task.Body), strings.ToLower(name))
}

// guessed finds a name that a test needs, and that neither the task nor the base has.
func (s *session) guessed(ctx context.Context, one *sheet, got answer) string {
	for _, name := range missingNames(got.text) {
		if s.isAsked(name) || !hasWord(one.Content, name) {
			continue
		} else if _, err := plumbing.Of(s.Case.Workspace).Git(ctx, "grep", "-q", "-w", "-F", "-e", name, string(s.Case.Base.ID)); err != nil {
			return name
		}
	}
	return ""
}

// lacksOnlyWhatIsAsked is the one fair reason for a file not to load.
func (s *session) lacksOnlyWhatIsAsked(got answer) bool {
	names := missingNames(got.text)
	return len(names) > 0 && lists.All(names, s.isAsked)
}

var missingKey = lazy.Regexp(`KeyError: '([^']+)'`)

// isOwnError reports whether a test that ran alone broke by itself, and not on what the product did or lacks.
func (s *session) isOwnError(ctx context.Context, alone answer) bool {
	key := missingKey().FindStringSubmatch(alone.text)
	lacksResult := key != nil && s.isAsked(key[1]) || strings.Contains(alone.text, "'NoneType' object")
	return results.IsCrash(alone.text) && !lacksResult && !s.lacksOnlyWhatIsAsked(alone) && !s.passesThroughProduct(ctx, alone.record)
}

// doubtOfName spares work that has the thing which a test lacks, in another place or under another name than the test took for granted.
func (s *session) doubtOfName(now answer) (evidence.ExamStatus, string) {
	added := s.addedFunctions()
	for _, name := range lists.Filter(missingNames(now.text), s.isAsked) {
		isAsCode := regexp.MustCompile("[`.]"+regexp.QuoteMeta(name)+`\b|\b`+regexp.QuoteMeta(name)+"[`(=]").MatchString(s.Case.Task.Body) ||
			strings.Contains(name, "_") || strings.ToLower(name[1:]) != name[1:]
		isLike := func(other string) bool { return strings.Contains(strings.ToLower(other), strings.ToLower(name)) }
		switch {
		case slices.Contains(added, name) && now.ending == unloaded:
			return evidence.ExamDropped, "it guesses where " + name + " is"
		case slices.Contains(added, name):
			return evidence.ExamDoubtful, "the work has " + name + ", but not where the test looks for it"
		case !isAsCode && slices.ContainsFunc(added, isLike):
			return evidence.ExamDropped, guesses(name)
		case !isAsCode && !lists.All(added, s.isAsked):
			return evidence.ExamDoubtful, "there is no " + name + ", though the work may have it under another name"
		}
	}
	return "", ""
}

func (s *session) addedFunctions() (names []string) {
	for _, program := range s.Case.Programs() {
		before := s.Case.Diff.LanguageOf(program.Path).Parse(s.Case.Base.Text(program.Path)).Definitions()
		count := func(in []source.Definition, name string) int {
			return len(lists.Filter(in, func(d source.Definition) bool { return d.Name == name }))
		}
		for _, d := range program.Code.Definitions() {
			if count(program.Code.Definitions(), d.Name) > count(before, d.Name) {
				names = append(names, d.Name)
			}
		}
	}
	return names
}

var frame = lazy.Regexp(`([\w.-]+\.\w+)(?::\d+|", line \d+)`)

// passesThroughProduct reports whether a run's output has a stack with a file of the product in it.
func (s *session) passesThroughProduct(ctx context.Context, id evidence.RecordID) bool {
	store := s.Case.Workspace.Store
	record, err := store.Record(ctx, id)
	if err != nil {
		return false
	}
	output, _ := store.Excerpt(ctx, record, 200_000)
	named := map[string]bool{}
	for _, match := range frame().FindAllStringSubmatch(plain.Text(output), -1) {
		named[match[1]] = true
	}
	return slices.ContainsFunc(s.Case.Tree.Paths(), func(file string) bool {
		return named[path.Base(file)] && s.Case.Diff.RoleOf(file) == change.Source
	})
}

// ofTheRunner is the shape of the words that a test has even if it calls nothing.
var ofTheRunner = lazy.Regexp(`(?i)assert|expect|fail|fatal|error|exception|equal|^(?:t|to[A-Z]?be\w*|self|pytest|raise|throw|new|panic|true|false|none|nil|null|ok|if|not|is|pass)$`)

func triesNothing(body []source.Token) bool {
	return body != nil && lists.All(body, func(token source.Token) bool {
		return token.Kind != source.Word || ofTheRunner().MatchString(token.Text)
	})
}
