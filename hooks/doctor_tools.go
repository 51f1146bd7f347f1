package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/shell"
)

// checkTools looks for each program that a gate's command names.
func checkTools(root string, gate gates.Gate) Check {
	name, dir := "gate "+gate.Name, filepath.Join(root, gate.Dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return check(name, Broken, "its folder %s does not exist; fix `dir:` in flow.yml", gate.Dir)
	}
	commands, err := shell.Common.Commands(gate.Run, dir)
	if err != nil {
		return check(name, Broken, "its command is not valid shell (%v); fix `run:` in flow.yml", err)
	}
	var found, missing []string
	// After a command that sets up its own PATH, a program may be there that cannot be seen from here.
	_, ownPath := gate.Env["PATH"]
	for _, c := range commands {
		if len(c.Wrappers) > 0 {
			c = c.Wrappers[0] // What it starts may be found in ways of its own.
		}
		setsPath := slices.ContainsFunc(c.Assigns, func(assign string) bool { return strings.HasPrefix(assign, "PATH=") })
		ownPath = ownPath || setsPath || c.Is(". source")
		program, file := c.Word(0), c.Word(0)
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			file = filepath.Join(c.Dir, program)
		}
		switch {
		case program == "" || !shell.IsLiteral(program) || c.Does.Any(shell.Builtin) || slices.Contains(slices.Concat(found, missing), program):
		case isProgram(file):
			found = append(found, program)
		default:
			missing = append(missing, program)
		}
	}
	switch {
	case len(missing) == 0 && len(found) == 0:
		return check(name, Healthy, "needs only the shell")
	case len(missing) == 0:
		return check(name, Healthy, "found %s", strings.Join(found, ", "))
	case ownPath:
		return check(name, Warning, "%s is not on this PATH; the command sets its own, so `flow verify` will tell", strings.Join(missing, ", "))
	}
	return check(name, Broken, "%s was not found; install it, or put its folder on the PATH and run `flow init` again", strings.Join(missing, ", "))
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}
