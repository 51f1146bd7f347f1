package change

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

const entryNames = `(?:^|/)(?:main|__main__|app|cli|index|server|manage)\.\w+$`

var (
	checkerName = lazy.Regexp(`(?i)(?:^|[/._-])(?:(?:run|type|code|self)?(?:test|check|lint|style\.|audit|smoke|verif|valid|assert)|` +
		`(?:specs?|gates?|ci)(?:$|[/._-]))`)
	toolFolder  = lazy.Regexp(`^\.|/\.|(?:^|/)(?:scripts?|tools?|tooling|hack|ci|dev|docs?|build|vendor|third_party|examples?|bench\w*)/`)
	productPath = lazy.Regexp(`^(?:src|lib|app|pkg|cmd|internal|bin)/|` + entryNames)
	entryPoint  = lazy.Regexp(entryNames)
	// holdsRules leaves out plain data, which a checker may be there to check.
	holdsRules = lazy.Regexp(`(?i)^\.\w+rc(?:\.|$)|lint|style(?:rc|[._-]?(?:config|rules))|ignore|allow[_-]?list|whitelist|baseline|threshold|` +
		`budget|exempt|suppress|known[_-]`)
	helperPath = lazy.Regexp(`(?i)(?:^|[/_])(?:testing|testkit|testlib|test_?(?:support|helpers?|utils?)|support|matchers?|assert\w*)[/._]`)
	testAffix  = lazy.Regexp(`(?:Tests?|Spec|IT|TestCase|_tests)\.\w+$|^[Tt]est`)
	// logic is a line of shell that is not an assignment.
	logic = lazy.Regexp(`(?m)^\s*(?:[^\s#=]+(?:\s+[^\s=]+)?|[^\s#=]+\s+[^\s=]+\s.*)$`)
)

// roleByUse corrects the role that a path suggests. Where the file may as well be product, it says that it is unsure.
func (a *Analysis) roleByUse(f *file) (role Role, unsure bool) {
	name := path.Base(f.Path)
	runs := slices.ContainsFunc(a.input.Gates, func(g Commands) bool { return slices.Contains(g.Programs, f.Path) })
	switch {
	case f.role == Setting, f.Path == config.FileName, runs && f.role == Test:
		return f.role, false
	case f.role == Test, f.role == Fixture:
		return a.roleAmongTests(f)
	case slices.ContainsFunc(a.input.Gates, func(g Commands) bool { return slices.Contains(g.Files, f.Path) }):
		f.readBy = f.Path
		return Setting, false
	case runs:
		f.readBy = f.Path
		return a.roleOfProgram(f)
	case f.role == Source && a.IsCode(f.Path):
		if found, unsure := a.holdsHiddenTests(f); found {
			return Test, unsure
		}
	}
	if f.Added {
		return f.role, false
	} else if f.readBy = a.checkerThatReads(f, a.input.Gates...); f.readBy != "" {
		return a.roleBesideChecker(f)
	} else if (isData(name) || path.Ext(name) == ".toml") && slices.Contains(a.extended(), f.Path) {
		return Setting, false
	} else if f.role == Source && isData(name) && looksExpected(f.Path) && !strings.Contains(a.input.Task, name) && a.onlyTestsName(name) {
		return Fixture, false
	}
	return f.role, false
}

func isHidden(file string) bool {
	return strings.Contains("/"+path.Dir(file)+"/", "/.") && path.Dir(file) != "."
}

// roleOfProgram tells a script that checks the product from a product that a gate merely runs.
func (a *Analysis) roleOfProgram(f *file) (role Role, unsure bool) {
	called, named, drops := checkerName().MatchString(f.Path), a.taskNames(f), dropsChecks(f)
	isShell := strings.HasSuffix(f.Path, "sh") || !a.IsCode(f.Path)
	called = called || isShell && a.callsChecker(f.before)
	isTool, inProduct := toolFolder().MatchString(f.Path), productPath().MatchString(f.Path)
	stem := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	direct := slices.ContainsFunc(a.input.Gates, func(g Commands) bool { return hasWord(g.Text, cmp.Or(stem, f.Path)) })
	switch {
	case isHidden(f.Path), isShell && !logic().MatchString(f.before): // a file of nothing but variables
		return Setting, false
	case a.usesOutputOf(f), !isTool && a.isProduct(f), inProduct && !isTool && (!called || !isShell):
		if called && (drops || !named) || direct && drops && !named && !entryPoint().MatchString(f.Path) {
			return Setting, true
		}
	case called:
		return Setting, false
	case drops:
		return Setting, !isShell && !isTool || named && !direct
	case direct && isShell, canFail(f.before) > 0 && (direct && isTool || !named):
		return Setting, named || !direct || !isShell && !isTool || canFail(f.before) == 0
	}
	return f.role, false
}

// callsChecker reports whether a shell script starts a test runner, a linter or a type checker.
func (a *Analysis) callsChecker(script string) bool {
	commands, _ := a.tools.Commands(script, "") // What does not parse calls none.
	return slices.ContainsFunc(commands, func(c shell.Command) bool { return c.Does.Any(shell.Test | shell.Lint | shell.Types) })
}

// roleBesideChecker is for a file that a checker names: a part of it, its rules, or the very thing that it checks.
func (a *Analysis) roleBesideChecker(f *file) (role Role, unsure bool) {
	isProgram := a.IsCode(f.Path) || strings.HasPrefix(f.before, "#!")
	switch {
	case !isProgram && holdsRules().MatchString(path.Base(f.Path)):
		return Setting, false
	case !isProgram && (a.taskNames(f) || documentName().MatchString(path.Base(f.Path))):
	case isHidden(f.Path):
		return Setting, !isProgram && !isBeside(f.readBy, f.Path)
	case isProgram && (isBeside(f.readBy, f.Path) || toolFolder().MatchString(f.Path)):
		if role, unsure := a.roleOfProgram(f); role == Setting || a.taskNames(f) || a.usesOutputOf(f) {
			return role, unsure
		}
		return Setting, true
	case isBeside(f.readBy, f.Path):
		return Setting, true
	}
	return f.role, false
}

func isBeside(checker, file string) bool {
	return strings.HasPrefix(file, path.Dir(checker)+"/") && !productPath().MatchString(path.Dir(checker)+"/")
}

// checkerThatReads finds a gate's script that names a file, itself or through the files beside it.
func (a *Analysis) checkerThatReads(f *file, gates ...Commands) string {
	for _, gate := range gates {
		for _, checker := range slices.Concat(gate.Programs, gate.Files) {
			if productPath().MatchString(checker) && !checkerName().MatchString(checker) {
				continue
			}
			for chain, i := []string{checker}, 0; i < len(chain); i++ {
				text := a.baseText(chain[i])
				if strings.Contains(text, path.Base(f.Path)) || a.imports(chain[i], text, f.Path) {
					return checker
				} else if !isBeside(checker, f.Path) {
					break
				}
				for _, other := range a.input.Base.Paths() {
					if isBeside(checker, other) && !slices.Contains(chain, other) && a.IsCode(other) && a.imports(chain[i], text, other) {
						chain = append(chain, other)
					}
				}
			}
		}
	}
	return ""
}

// extendedSettings lists the files that a tool's settings build on. Only the top few folders are searched, to keep this quick.
func (a *Analysis) extendedSettings() (files []string) {
	for _, file := range a.input.Base.Paths() {
		if name := path.Base(file); strings.Count(file, "/") < 4 && (a.all.Mixed[name] != nil || a.matches(SettingName, name)) {
			for _, e := range setting.Read(file, a.baseText(file)) {
				if named := path.Join(path.Dir(file), e.Value); slices.Contains([]string{"extend", "extends", "inherit_from"}, e.Key()) {
					files = append(files, named, named+".json")
				}
			}
		}
	}
	return files
}

// roleAmongTests finds the product that lies in a folder of tests or is named like one.
func (a *Analysis) roleAmongTests(f *file) (role Role, unsure bool) {
	if a.matches(RunnerFile, f.Path) || f.role == Fixture && (f.Added || looksExpected(f.Path) || isGolden(f.Path)) {
		return f.role, false
	}
	asserts := source.Assertions(f.old().Tokens)+source.Assertions(f.new().Tokens) > 0
	isScript := a.matches(TestName, path.Base(f.Path)) && (asserts || f.language.Print != nil)
	tests := isScript || hasTests(f.old()) || hasTests(f.new())
	switch named := a.taskNames(f); {
	case (!tests || !asserts) && a.isProduct(f):
		if !dropsChecks(f) {
			return Source, false
		}
		return f.role, true
	case tests, f.role == Fixture, f.Added, f.Deleted, looksExpected(f.Path), !named && dropsChecks(f):
		return f.role, false
	case !a.standsAlone(f):
		return Test, named && !dropsChecks(f)
	case named && !dropsChecks(f) && !editsCheck(f):
		return Source, false
	default:
		return Test, named || path.Dir(testFolderOf(f.Path)) != "." || testFolderOf(f.Path) == ""
	}
}

// standsAlone reports whether no tests lie in the folder that makes a file look like one.
func (a *Analysis) standsAlone(f *file) bool {
	folder := testFolderOf(f.Path)
	return folder == "" || !slices.ContainsFunc(a.input.Base.Paths(), func(other string) bool {
		return strings.HasPrefix(other, folder+"/") && other != f.Path && a.IsCode(other) &&
			(a.matches(TestName, path.Base(other)) || hasTests(a.languageOf(other).Parse(a.baseText(other))))
	})
}

// holdsHiddenTests finds the tests and their helpers that lie among the product.
func (a *Analysis) holdsHiddenTests(f *file) (found, unsure bool) {
	switch {
	case isVendored(f.Path):
		return false, false
	case testAffix().MatchString(path.Base(f.Path)) && (hasTests(f.old()) || hasTests(f.new())):
		return source.Assertions(f.old().Tokens)+source.Assertions(f.new().Tokens) > 0, false
	case hasTests(f.old()) && a.matches(Framework, f.before):
		rest := func(parsed *source.File) string {
			text := parsed.Text
			for _, t := range testsOf(f.Path, parsed, nil) {
				text = strings.Replace(text, t.text, "", 1)
			}
			return strings.Join(strings.Fields(text), " ")
		}
		edited := slices.ContainsFunc(testsOf(f.Path, f.old(), nil), func(t *test) bool { return !strings.Contains(f.after, t.text) })
		return edited, rest(f.old()) != rest(f.new()) // the file may be a product with its tests at the end
	}
	return !f.Deleted && helperPath().MatchString(f.Path) && dropsChecks(f) && !a.taskNames(f) && !a.isProduct(f), true
}

func hasTests(f *source.File) bool {
	return slices.ContainsFunc(f.Definitions(), func(d source.Definition) bool { return d.IsTest })
}
