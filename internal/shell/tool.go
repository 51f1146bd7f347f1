package shell

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

// Words is a list with spaces between its items. It costs nothing when the program starts.
type Words string

// Has reports whether a word is in the list.
func (w Words) Has(word string) bool {
	for from := 0; word != ""; from++ {
		at := strings.Index(string(w[from:]), word)
		if from += at; at < 0 {
			break
		} else if end := from + len(word); (from == 0 || w[from-1] == ' ') && (end == len(w) || w[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// List splits the list.
func (w Words) List() []string { return strings.Fields(string(w)) }

// A Trait is something that a command is known to do. Traits combine with |.
type Trait uint32

// The traits.
const (
	Test Trait = 1 << iota
	Lint
	Types
	Build
	Format
	// Compiles means that its success shows that the code builds and that its types are right.
	Compiles
	// ReadOnly means that it takes no lock and writes nothing that another gate reads.
	ReadOnly
	// Watches, Installs, ReachesOut and Rewrites make a command unfit to be a gate.
	Watches
	Installs
	ReachesOut
	Rewrites
	// RunsScripts means that its operand is a script, task or target that the project defines.
	RunsScripts
	// Wraps means that it only starts the command that follows its flags.
	Wraps
	// Trivial commands do no work that counts as a check.
	Trivial
	// Builtin commands need no program.
	Builtin
	// Spoken means that a message may name it by its program and subcommand, which are no ordinary words.
	Spoken
	// SplitsUnitTests means that "unit tests" are only a part of what it runs.
	SplitsUnitTests
	// OnlyWarns means that it reports nearly everything as a warning, and exits with 0. Called is then its one name.
	OnlyWarns
)

// Any reports whether one of the traits is set.
func (t Trait) Any(traits Trait) bool { return t&traits != 0 }

// Kind is the kind of gate that a command with these traits makes, or "".
func (t Trait) Kind() string {
	switch {
	case t.Any(Test):
		return config.KindTest
	case t.Any(Types):
		return config.KindTypes
	case t.Any(Lint | Format):
		return config.KindLint
	case t.Any(Build):
		return config.KindBuild
	}
	return ""
}

// A Tool is a way to call some programs. A command has the traits of all the tools that it fits.
type Tool struct {
	// A command fits if it has one of Programs, one of Verbs, one of the arguments With and none of Without.
	// An empty list asks for nothing.
	Programs, Verbs, With, Without Words
	// Valued are the flags that take the next word.
	Valued Words
	Does   Trait
	// Called are more names that a message may use for it, and Covers the names of the tools whose job it also does.
	// An underscore stands for a space, as in go_test.
	Called, Covers Words
}

// Tools is all that is known of programs.
type Tools []Tool

func (t Tool) fits(c Command, program string) bool {
	return (t.Programs == "" || t.Programs.Has(program)) && (t.Verbs == "" || t.Verbs.Has(c.verb(t.Valued))) &&
		(t.With == "" || c.Has(t.With)) && !c.Has(t.Without)
}

var assignment = lazy.Regexp(`^\w+=`)

// IsAssignment reports whether a word is NAME=value.
func IsAssignment(word string) bool {
	return strings.Contains(word, "=") && assignment().MatchString(word)
}

// inner finds the word at which a wrapper's command begins, or gives 0. A wrapper's verb must be its first argument,
// and its With, like the -m of python, must come before any operand.
func (t Tool) inner(c Command) int {
	i, waiting := 1, t.With != ""
	if t.Verbs != "" {
		if i++; !t.Verbs.Has(c.Word(1)) {
			return 0
		}
	}
	for ; i < len(c.Words); i++ {
		switch word := c.Words[i]; {
		case t.With.Has(word):
			waiting = false
		case t.Valued.Has(word):
			i++
		case word == "" || strings.ContainsRune("-0123456789", rune(word[0])) || IsAssignment(word):
		case waiting:
			return 0
		default:
			return i
		}
	}
	return 0
}

// maxWrappers bounds the work on one command.
const maxWrappers = 16

// Resolve steps past a command's wrappers, and sets its traits.
func (tools Tools) Resolve(c Command) Command {
	for len(c.Words) > 0 && IsAssignment(c.Words[0]) {
		c.Assigns = append(slices.Clip(c.Assigns), c.Words[0])
		c = c.From(1)
	}
	at, program := 0, c.Program()
	for _, tool := range tools {
		if tool.fits(c, program) {
			if c.Does |= tool.Does; tool.Does.Any(Wraps) && at == 0 {
				at = tool.inner(c)
			}
		}
	}
	if at == 0 || len(c.Wrappers) >= maxWrappers {
		return c
	}
	inner := c.From(at)
	inner.Wrappers = append(slices.Clip(c.Wrappers), c)
	return tools.Resolve(inner)
}
