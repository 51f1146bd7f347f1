package claims

import (
	"strings"

	"github.com/flow/flow/internal/shell"
)

// A vocabulary has the tools by the names that messages use for them.
type vocabulary struct {
	named map[string]shell.Tool
	// programs says which programs start others, run scripts or compile, whatever their arguments.
	programs map[string]shell.Trait
}

func newVocabulary(tools shell.Tools) *vocabulary {
	v := &vocabulary{named: map[string]shell.Tool{}, programs: map[string]shell.Trait{}}
	for _, tool := range tools {
		for _, name := range tool.Called.List() {
			v.named[name] = tool
		}
		for _, program := range tool.Programs.List() {
			if tool.Verbs+tool.With == "" || tool.Does.Any(shell.Wraps) {
				v.programs[program] |= tool.Does
			}
			for _, verb := range strings.Split(string(tool.Verbs), " ") {
				if tool.Does.Any(shell.Spoken) {
					v.named[strings.TrimSuffix(program+"_"+verb, "_")] = tool
				}
			}
		}
	}
	return v
}

// tool is the zero Tool for a name that is not known.
func (v *vocabulary) tool(name string) shell.Tool { return v.named[strings.ReplaceAll(name, " ", "_")] }

func (v *vocabulary) kindOf(name string) string {
	if does := v.tool(name).Does; !does.Any(shell.Format) {
		return does.Kind()
	}
	return checkFormat
}

func (v *vocabulary) compiles(program string) bool { return v.programs[program].Any(shell.Compiles) }

// launches reports whether a word only leads up to a command, like each word of `uv run python -m`.
func (v *vocabulary) launches(word string) bool {
	return words(" $ run exec -m ").Has(word) || v.programs[word]&(shell.Wraps|shell.RunsScripts) == shell.Wraps
}

// starts reports whether a program's argument is itself the tool, as in `go vet` and `yarn jest`.
func (v *vocabulary) starts(program, argument string) bool {
	return v.kindOf(argument) != "" && (v.tool(argument).Programs.Has(program) || v.tool(program).Does.Any(shell.RunsScripts))
}
