package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

var (
	makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}
	justfileNames = []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}
)

// A recipeFile is a Makefile or a justfile, read without running anything.
type recipeFile struct {
	// files are the file itself and those that it includes.
	files   []string
	isMake  bool
	recipes map[string]*recipe
	// names are in the file's order; the first is the default.
	names     []string
	variables map[string]string
}

type recipe struct {
	needs, lines []string
	// asks means that it cannot run without an argument or a confirmation.
	asks bool
}

func (f *recipeFile) recipe(name string) *recipe {
	if f.recipes[name] == nil {
		f.recipes[name] = &recipe{}
		if !strings.HasPrefix(name, ".") && !strings.Contains(name, "%") {
			f.names = append(f.names, name)
		}
	}
	return f.recipes[name]
}

func (r *Repo) recipeFile(file string, isMake bool) *recipeFile {
	return Cached(r, "recipes "+file, func() *recipeFile {
		f := &recipeFile{isMake: isMake, recipes: map[string]*recipe{}, variables: map[string]string{}}
		if isMake {
			f.variables = map[string]string{"MAKE": "make", "CC": "cc", "CXX": "c++", "RM": "rm -f", "CURDIR": ".", "PWD": "."}
			r.readMakefile(f, path.Dir(file), file)
		} else {
			r.readJustfile(f, file)
		}
		return f
	})
}

var (
	continuation = lazy.Regexp(`\\\n[ \t]*`)
	makeVariable = lazy.Regexp(`^(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}=|\?=|\+=|!=)\s*(.*)`)
	makeRule     = lazy.Regexp(`^([^:=]+?)\s*::?([^;]*)(?:;(.*))?$`)
	makeBranch   = lazy.Regexp(`^(ifn?eq|ifn?def|else|endif)\b`)
)

// include gives the lines of a file that f does not hold yet, with continued lines joined.
func (r *Repo) include(f *recipeFile, file string) []string {
	if slices.Contains(f.files, file) || !r.Has(file) {
		return nil
	}
	f.files = append(f.files, file)
	return strings.Split(continuation().ReplaceAllString(r.Text(file), " "), "\n")
}

// readMakefile takes both sides of each conditional, so that no command is overlooked.
func (r *Repo) readMakefile(f *recipeFile, dir, file string) {
	var current []*recipe
	defining := ""
	for _, line := range r.include(f, file) {
		code, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		words := strings.Fields(code)
		switch {
		case defining != "" && code == "endef":
			defining = ""
		case defining != "":
			f.variables[defining] += strings.TrimLeft(line, "\t @-") + "\n"
		case strings.HasPrefix(line, "\t") && current != nil:
			for _, rec := range current {
				rec.lines = append(rec.lines, line[1:])
			}
		case len(words) == 0 || makeBranch().MatchString(code):
		case words[0] == "define" && len(words) > 1:
			defining = words[1]
		case words[0] == "include" || words[0] == "-include":
			for _, name := range strings.Fields(f.expand(strings.Join(words[1:], " "))) {
				r.readMakefile(f, dir, path.Join(dir, name))
			}
		case makeVariable().MatchString(code):
			current = nil
			f.assign(makeVariable().FindStringSubmatch(code))
		default:
			current = f.addRule(f.expand(code))
		}
	}
}

func (f *recipeFile) assign(match []string) {
	name, value := match[1], strings.TrimSpace(match[3])
	old, set := f.variables[name]
	switch match[2] {
	case "+=":
		value = old + " " + value
	case "?=":
		if set {
			return
		}
	case "!=":
		value = "$(shell " + value + ")"
	}
	f.variables[name] = value
}

func (f *recipeFile) addRule(line string) []*recipe {
	match := makeRule().FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	var recipes []*recipe
	for name := range strings.FieldsSeq(match[1]) {
		rec := f.recipe(name)
		if !strings.Contains(match[2], "=") { // which would set a variable for the target
			rec.needs = append(rec.needs, strings.Fields(match[2])...)
		}
		if match[3] != "" {
			rec.lines = append(rec.lines, match[3])
		}
		recipes = append(recipes, rec)
	}
	return recipes
}

var (
	justVariable = lazy.Regexp(`^(?:export\s+|(alias)\s+)?([\w-]+)\s*:=\s*(.*)`)
	justRecipe   = lazy.Regexp(`^@?([\w-]+)((?:\s+(?:'[^']*'|"[^"]*"|[^:'"])*)?):([^=].*)?$`)
	justImport   = lazy.Regexp(`^import\??\s+['"](.+)['"]`)
	quotedText   = lazy.Regexp(`'[^']*'|"[^"]*"`)
	justArgument = lazy.Regexp(`([*+]?)\$?([\w-]+)(=(?:'[^']*'|"[^"]*"|\S+))?`)
)

func (r *Repo) readJustfile(f *recipeFile, file string) {
	var current *recipe
	confirms := false
	for _, line := range r.include(f, file) {
		if line == "" || line[0] == '#' {
			continue
		} else if line[0] == ' ' || line[0] == '\t' {
			if current != nil {
				current.lines = append(current.lines, strings.TrimSpace(line))
			}
			continue
		}
		current = nil
		if line[0] == '[' {
			confirms = confirms || strings.Contains(line, "confirm")
		} else if match := justImport().FindStringSubmatch(line); match != nil {
			r.readJustfile(f, path.Join(path.Dir(file), match[1]))
		} else if match := justVariable().FindStringSubmatch(line); match != nil && match[1] != "" {
			f.recipes[match[2]] = &recipe{needs: strings.Fields(match[3])}
		} else if match != nil {
			f.variables[match[2]] = strings.Trim(match[3], `'" `)
		} else if match := justRecipe().FindStringSubmatch(line); match != nil {
			current = f.recipe(match[1])
			needs, _, _ := strings.Cut(quotedText().ReplaceAllString(match[3], ""), "#")
			current.needs = strings.Fields(strings.NewReplacer("(", " ", ")", " ", "&&", " ").Replace(needs))
			current.asks, confirms = confirms, false
			for _, parameter := range justArgument().FindAllStringSubmatch(match[2], -1) {
				current.asks = current.asks || parameter[1] != "*" && parameter[3] == ""
				f.variables[parameter[2]] = cmp.Or(f.variables[parameter[2]], strings.Trim(parameter[3], `='"`))
			}
		}
	}
}

var (
	makeReference = lazy.Regexp(`\$\$|\$[({][\w.-]+[)}]|\$\(call [\w.-]+[^()]*\)`)
	justReference = lazy.Regexp(`\{\{.*?\}\}`)
)

// maxExpansion stops variables that refer to themselves.
const maxExpansion = 64 << 10

func (f *recipeFile) expand(text string) string {
	if !f.isMake {
		return justReference().ReplaceAllStringFunc(text, func(reference string) string {
			if value, ok := f.variables[strings.Trim(reference, "{} ")]; ok {
				return value
			}
			return "$unknown"
		})
	}
	budget := maxExpansion
	return f.expandMake(text, nil, &budget)
}

func (f *recipeFile) expandMake(text string, open []string, budget *int) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return makeReference().ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(reference[2:len(reference)-1], "call "), ",")
		if *budget -= len(f.variables[name]) + 1; *budget < 0 || slices.Contains(open, name) {
			return ""
		}
		return f.expandMake(f.variables[name], append(open, name), budget)
	})
}

func (t *Trace) make(c shell.Command) bool {
	dir := c.In(c.Value("-C --directory")).Dir
	file := t.First(dir, makefileNames...)
	if given := c.Value("-f --file"); given != "" {
		file = t.First(dir, given)
	}
	goals := slices.DeleteFunc(c.Operands("-C --directory -f --file"), func(goal string) bool {
		return strings.Contains(goal, "=") || strings.Trim(goal, "0123456789") == ""
	})
	return file != "" && t.goals(dir, t.recipeFile(file, true), goals)
}

func (t *Trace) just(c shell.Command) bool {
	file := t.Nearest(c.Dir, justfileNames...)
	if given := c.Value("-f --justfile"); given != "" {
		file = t.First(c.Dir, given)
	}
	return file != "" && t.goals(path.Dir(file), t.recipeFile(file, false), c.Operands("-f --justfile"))
}

func (t *Trace) goals(dir string, f *recipeFile, goals []string) bool {
	t.Settings = append(t.Settings, f.files...)
	if len(goals) == 0 && len(f.names) > 0 {
		goals = []string{cmp.Or(f.variables[".DEFAULT_GOAL"], f.names[0])}
	}
	for _, goal := range goals {
		t.goal(dir, f, goal)
	}
	return true
}

func (t *Trace) goal(dir string, f *recipeFile, name string) {
	rec := f.recipes[name]
	if rec == nil && f.isMake && path.Ext(name) == ".o" {
		t.Unfit("make "+name, t.Writes(shell.Command{Dir: dir}, name))
	}
	if rec == nil || !t.FirstVisit(f.files[0]+"\x00"+name) {
		return
	}
	for _, need := range rec.needs {
		t.goal(dir, f, need)
	}
	body := f.files[0] + ": " + name + ": " + strings.Join(rec.needs, " ")
	var commands []string
	for _, line := range rec.lines {
		line = f.expand(line)
		body += "\n\t" + line
		if f.isMake {
			line = strings.NewReplacer("$@", name, "$(shell ", "$(").Replace(line)
		}
		commands = append(commands, strings.TrimLeft(line, "@-+ \t"))
	}
	t.Bodies = append(t.Bodies, body)
	if len(commands) > 0 && strings.HasPrefix(commands[0], "#!") || f.recipes[".ONESHELL"] != nil {
		commands = []string{strings.Join(commands, "\n")}
	}
	for _, command := range commands {
		t.Line(dir, command)
	}
}
