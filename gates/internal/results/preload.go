package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// A Preload is a script that a variable loads into a runner.
type Preload struct {
	// Value goes before what Variable holds.
	Variable, Value, Separator string
	// IsRunner finds the commands that it is for, and Refuses those of them that it cannot narrow.
	IsRunner, Refuses func(shell.Command) bool
	// Through names the program by which a runner is started.
	Through func(runner shell.Command) string
}

// Preload reports whether the gate starts a runner that the script can narrow with no harm, and if so has it loaded.
func (inv *Invocation) Preload(p Preload, part Part) bool {
	runners := inv.Reaches(p.IsRunner)
	if !inv.MayAsk() || len(runners) == 0 || slices.ContainsFunc(runners, func(c shell.Command) bool { return p.Refuses(c) || mustRunWhole(c) }) {
		return false
	}
	if folder := filepath.Join(part.Temp, p.Variable); inv.replaces(p.Variable) {
		if !inv.restoreIn(folder, p, lists.Map(runners, p.Through)) {
			return false
		}
		inv.Line = "PATH=" + plain.Quote(folder) + `:"$PATH"; ` + inv.Line
	}
	inv.extend(p.Variable, p.Value, p.Separator)
	return true
}

// commands is the text of all that the gate runs.
func (inv *Invocation) commands() string {
	trace := inv.Repo.Trace(inv.Dir(), inv.Gate.Run)
	commands := inv.Gate.Run + "\n" + strings.Join(trace.Bodies, "\n")
	for _, file := range trace.Programs {
		commands += "\n" + inv.Repo.Text(file)
	}
	return commands
}

// replaces reports whether the gate sets a variable without keeping what it held.
func (inv *Invocation) replaces(variable string) bool {
	settings := lists.Filter(strings.Split(inv.Scripts, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "\t") // The recipes that matter are among the commands.
	})
	return slices.ContainsFunc(append(settings, strings.Split(inv.commands(), "\n")...), func(line string) bool {
		extends := ContainsAny(line, "$"+variable, "${"+variable+"}", "${"+variable+":+", "$("+variable+")")
		return strings.Contains(line, variable) && !extends && !strings.HasPrefix(strings.TrimSpace(line), "#")
	})
}

// restorer stands for a program. Once it has put the value back, it leaves the PATH, so that the tests' own programs are not narrowed.
const restorer = `#!/bin/sh
folder=%s value=%s
path=":$PATH:"
path="${path%%%%:"$folder":*}:${path#*:"$folder":}"
path=${path#:} && path=${path%%:}
program=$(PATH=$path && command -v "${0##*/}") || exit 127
case $%[3]s in
*"$value"*) ;;
*) export PATH="$path" %[3]s="$value${%[3]s:+%[4]s$%[3]s}" ;;
esac
exec "$program" "$@"
`

// restoreIn fills a folder that is to go first on the PATH.
func (inv *Invocation) restoreIn(folder string, p Preload, programs []string) bool {
	// A default, as in PYTHONPATH ?= src, would be displaced.
	if runtime.GOOS == "windows" || ContainsAny(strings.ReplaceAll(inv.Scripts, " ", ""), p.Variable+"?=", "{"+p.Variable+":-", "{"+p.Variable+":=") {
		return false
	}
	script := fmt.Sprintf(restorer, plain.Quote(folder), plain.Quote(p.Value), p.Variable, p.Separator)
	for _, program := range programs {
		if strings.ContainsAny(program, "/$") || disk.Write(filepath.Join(folder, program), []byte(script), 0o700) != nil {
			return false
		}
	}
	return true
}

// mustRunWhole is true of a runner that updates snapshots, since it would drop those of the tests that did not run.
func mustRunWhole(runner shell.Command) bool {
	clears := func(c shell.Command) bool {
		return c.Is("sudo") || c.Is("env") && (c.Word(1) == "-i" || c.Word(1) == "-")
	}
	return runner.Consumed || runner.Does.Any(shell.Rewrites|shell.Watches) || slices.ContainsFunc(runner.Wrappers, clears)
}

// extend puts a value before the one that the command would get.
func (inv *Invocation) extend(variable, value, separator string) {
	rest := inv.Getenv(variable)
	inv.Env = slices.DeleteFunc(inv.Env, func(pair string) bool {
		given, ok := strings.CutPrefix(pair, variable+"=")
		if ok {
			rest = given
		}
		return ok
	})
	inv.Env = append(inv.Env, variable+"="+strings.TrimSuffix(value+separator+rest, separator))
}

// WritePart saves a part as JSON, for a script that is loaded into the runner.
func (inv *Invocation) WritePart(file string, part Part) error {
	text, err := json.Marshal(struct {
		Root      string       `json:"root"`
		Dir       string       `json:"dir"`
		Picks     []facts.Pick `json:"picks"`
		Stop      bool         `json:"stop"`
		List      bool         `json:"list"`
		OnlyTests bool         `json:"onlyTests"`
	}{inv.place.realRoot, inv.Dir(), append([]facts.Pick{}, part.Tests...), part.StopAtFailure, part.List, part.OnlyTests})
	if err != nil {
		return err
	} else if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
