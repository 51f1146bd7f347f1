package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/shell"
)

// Reaches reports whether the gate starts a runner, and a value that flow gives the variable gets to it.
// It is false if a step rewrites files, since one that updates snapshots would drop those of the tests that did not run.
func (inv *Invocation) Reaches(variable string, isRunner func(shell.Command) bool) bool {
	for line := range strings.Lines(inv.Scripts) {
		extends := ContainsAny(line, "$"+variable, "${"+variable+"}", "${"+variable+":+", "$("+variable+")")
		if strings.Contains(line, variable) && !extends && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return false
		}
	}
	clears := func(c shell.Command) bool { return c.Is("sudo") || c.Is("env") && (c.Word(1) == "-i" || c.Word(1) == "-") }
	found := false
	for _, c := range inv.Repo.Trace(inv.Dir(), inv.Gate.Run).Steps {
		if isRunner(c) {
			if found = true; c.Consumed || c.Does.Any(shell.Rewrites|shell.Watches) || slices.ContainsFunc(c.Wrappers, clears) {
				return false
			}
		}
	}
	return found && inv.MayAsk()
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
