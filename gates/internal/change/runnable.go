package change

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

// A Program is a file of the product that has changed lines which can run.
type Program struct {
	Path string
	Code *source.File
	// Steps are all of the file's, changed or not. In a language whose statements flow cannot find, they are its changed lines.
	Steps []Step
	// IsAside means that it is an example or a tool of the project's own, which nobody expects a test to run.
	IsAside bool
}

// A Step is the first statement that starts on a line. It stands for the others that do.
type Step struct {
	source.Statement
	Line, Column int
	// Lines have its code, and Changed are those of them that the work wrote.
	Lines, Changed []int
	// Function is the innermost that holds it, or has no name.
	Function source.Definition
}

// HasStatements is false where the steps are only lines.
func (p Program) HasStatements() bool { return len(p.Steps[0].Own) > 0 }

var asidePath = lazy.Regexp(`^\.|^(?:scripts?|tools|hack|docs?|examples?|samples?|demos?|bench\w*)/|` +
	`(?:^|/)(?:setup\.py|noxfile\.py|build\.rs|[^/]*\.(?:config|stories|bench)\.\w+)$`)

// Programs leaves out comments, declarations, tests, generated code, and code that only moved or was laid out anew.
// isProgram knows the languages that the reader does not.
func (a *Analysis) Programs(isProgram func(file string) bool) (programs []Program) {
	files := slices.DeleteFunc(slices.Clone(a.changed[Source]), func(f *file) bool {
		generated := IsGenerated(f.after) && (f.Added || IsGenerated(f.before))
		return !a.IsCode(f.Path) && !isProgram(f.Path) || isVendored(f.Path) || generated || onlyDeclares(f.Path)
	})
	removed := map[string]int{}
	for _, f := range files {
		for _, code := range f.removedCode() {
			removed[code]++
		}
	}
	for _, f := range files {
		p := Program{Path: f.Path, Code: f.new(), IsAside: asidePath().MatchString(f.Path) && !a.taskNames(f) && !a.isProduct(f)}
		if p.Steps = stepsOf(f.new()); f.language.Statements != nil && len(f.after) <= maxStudied {
			f.findChanged(p.Steps, removed)
		} else {
			p.Steps = f.lineSteps()
		}
		if slices.ContainsFunc(p.Steps, func(s Step) bool { return len(s.Changed) > 0 }) {
			programs = append(programs, p)
		}
	}
	return programs
}

func onlyDeclares(file string) bool {
	return path.Ext(file) == ".pyi" || strings.HasSuffix(file, ".d.ts") || strings.Contains(file, ".min.")
}

func stepsOf(code *source.File) (steps []Step) {
	inline, functions := newSpans(code.InlineTests()), slices.Clone(code.Definitions())
	slices.SortStableFunc(functions, func(a, b source.Definition) int { return a.Body[0].Start - b.Body[0].Start })
	var around []source.Definition
	for _, s := range code.Statements() {
		start := code.Tokens[s.First]
		for ; len(functions) > 0 && functions[0].Body[0].Start <= start.Start; functions = functions[1:] {
			around = append(around, functions[0])
		}
		for len(around) > 0 && around[len(around)-1].Body[len(around[len(around)-1].Body)-1].End <= start.Start {
			around = around[:len(around)-1]
		}
		step := Step{Statement: s, Line: start.Line, Column: code.Column(s.First), Lines: code.LinesOf(s.Own)}
		if len(around) > 0 {
			step.Function = around[len(around)-1]
		} else {
			step.Function = code.AssignedFunction(s.First)
		}
		switch last := len(steps) - 1; {
		case inline.has(start.Start) || len(step.Lines) == 0:
		case last >= 0 && steps[last].Line == step.Line:
			steps[last].Lines = slices.Compact(slices.Sorted(slices.Values(append(steps[last].Lines, step.Lines...))))
		default:
			steps = append(steps, step)
		}
	}
	// A line that two share belongs to the one that starts on it, or else to the first.
	owners := map[int]int{}
	for i, step := range slices.Backward(steps) {
		for _, line := range step.Lines {
			if owner, taken := owners[line]; !taken || steps[owner].Line != line {
				owners[line] = i
			}
		}
	}
	for i := range steps {
		steps[i].Lines = slices.DeleteFunc(steps[i].Lines, func(line int) bool { return owners[line] != i })
	}
	return steps
}

// codeOf is the same for a step however it is laid out, and takes in the statements that share its first line.
func codeOf(code *source.File, s Step) string {
	var out strings.Builder
	write := func(i int) {
		if !code.Is(i, ", ; { }") {
			out.WriteString(code.At(i) + " ")
		}
	}
	for _, i := range s.Own {
		write(i)
	}
	for i := s.First; i < len(code.Tokens) && code.Tokens[i].Line == s.Line; i++ {
		if _, own := slices.BinarySearch(s.Own, i); !own {
			write(i)
		}
	}
	return out.String()
}

// removedCode lists the steps that the file has lost, or has fewer of.
func (f *file) removedCode() (lost []string) {
	if f.Added {
		return nil
	}
	gone := map[int]bool{}
	shift := 0
	for _, h := range f.diff() {
		for i := range h.removed {
			gone[h.line-shift+i] = true
		}
		shift += len(h.added) - len(h.removed)
	}
	for _, s := range stepsOf(f.old()) {
		if slices.ContainsFunc(s.Lines, func(line int) bool { return gone[line] }) {
			lost = append(lost, codeOf(f.old(), s))
		}
	}
	return lost
}

// leastMoved is how many letters and digits a run of steps needs to count as moved from elsewhere, as for git's --color-moved.
const leastMoved = 20

func (f *file) findChanged(steps []Step, removed map[string]int) {
	replaced := map[int]string{}
	for _, h := range f.diff() {
		text := squeezed(strings.Join(h.removed, ""))
		for i := range h.added {
			replaced[h.line+i] = text
		}
	}
	var run []*Step
	weight := 0
	settle := func() {
		for _, s := range run {
			code := codeOf(f.new(), *s)
			inPlace := strings.Contains(replaced[s.Changed[0]], squeezed(code))
			if removed[code] > 0 && (weight >= leastMoved || inPlace) {
				s.Changed = nil
				removed[code]--
			}
		}
		run, weight = nil, 0
	}
	for i := range steps {
		s := &steps[i]
		s.Changed = slices.DeleteFunc(slices.Clone(s.Lines), func(line int) bool { _, added := replaced[line]; return !added })
		if len(s.Changed) == 0 || removed[codeOf(f.new(), *s)] == 0 {
			settle()
			continue
		}
		run = append(run, s)
		for _, r := range codeOf(f.new(), *s) {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				weight++
			}
		}
	}
	settle()
}

func squeezed(code string) string {
	return strings.Join(strings.FieldsFunc(code, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;{}'"`, r) }), "")
}

// lineSteps takes each added line that has more than a comment or brackets.
func (f *file) lineSteps() (steps []Step) {
	if len(f.after) > maxStudied {
		return []Step{{Line: 1, Lines: []int{1}, Changed: []int{1}}}
	}
	code, says := f.language.Parse(f.after), map[int]bool{}
	for _, token := range code.Tokens {
		says[token.Line] = says[token.Line] || token.Kind != source.Symbol
	}
	f.added(func(line int, _ string) {
		if says[line] {
			steps = append(steps, Step{Line: line, Lines: []int{line}, Changed: []int{line}})
		}
	})
	return steps
}
