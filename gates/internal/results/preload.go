package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

// cachesTasks finds the programs that would replay a part as the result of the whole gate.
var cachesTasks = lazy.Regexp(`\b(?:turbo|nx|lerna|wireit)\b`)

// CanPreload reports whether the gate starts a runner, and a script that flow names in the variable can narrow it with no harm.
func (inv *Invocation) CanPreload(variable string, isRunner, refuses func(shell.Command) bool) bool {
	trace := inv.Repo.Trace(inv.Dir(), inv.Gate.Run)
	commands := inv.Gate.Run + "\n" + strings.Join(trace.Bodies, "\n")
	for _, file := range trace.Programs {
		commands += "\n" + inv.Repo.Text(file)
	}
	settings := lists.Filter(strings.Split(inv.Scripts, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "\t") || strings.Contains(line, "?=") // The recipes that matter are among the commands.
	})
	for _, line := range append(settings, strings.Split(commands, "\n")...) {
		extends := ContainsAny(line, "$"+variable, "${"+variable+"}", "${"+variable+":+", "$("+variable+")")
		if strings.Contains(line, variable) && !extends && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return false
		}
	}
	return inv.MayAsk() && !cachesTasks().MatchString(commands) && slices.ContainsFunc(trace.Steps, isRunner) &&
		!slices.ContainsFunc(trace.Steps, func(c shell.Command) bool { return leavesStamp(c) || isRunner(c) && (refuses(c) || mustRunWhole(c)) })
}

// leavesStamp finds a step after which make would take the whole gate as done.
func leavesStamp(c shell.Command) bool { return c.Is("touch") || slices.Contains(c.Outputs, "$@") }

// mustRunWhole is true of a runner that updates snapshots, since it would drop those of the tests that did not run.
func mustRunWhole(runner shell.Command) bool {
	clears := func(c shell.Command) bool {
		return c.Is("sudo") || c.Is("env") && (c.Word(1) == "-i" || c.Word(1) == "-")
	}
	return runner.Consumed || runner.Does.Any(shell.Rewrites|shell.Watches) || slices.ContainsFunc(runner.Wrappers, clears)
}

// Extend puts a value before the one that the command would get.
func (inv *Invocation) Extend(variable, value, separator string) {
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
		Root  string       `json:"root"`
		Dir   string       `json:"dir"`
		Picks []facts.Pick `json:"picks"`
		Stop  bool         `json:"stop"`
		List  bool         `json:"list"`
	}{inv.place.realRoot, inv.Dir(), append([]facts.Pick{}, part.Tests...), part.StopAtFailure, part.List})
	if err != nil {
		return err
	} else if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
