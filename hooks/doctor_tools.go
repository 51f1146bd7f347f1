package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flow/flow/gates"
)

const shellBuiltins = ": [ break cd command continue echo eval exec exit export false printf pwd read return set shift test trap true type ulimit umask unset wait"

// checkTools looks for each program that a gate's command names.
func checkTools(root string, gate gates.Gate) Check {
	name, dir := "gate "+gate.Name, filepath.Join(root, gate.Dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return check(name, Broken, "its folder %s does not exist; mend `dir:` in flow.yml", gate.Dir)
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(gate.Run), "")
	if err != nil {
		return check(name, Broken, "its command is not valid shell (%v); mend `run:` in flow.yml", err)
	}
	var found, missing, functions []string
	// After a command that sets up its own PATH, a program may be there that cannot be seen from here.
	_, ownPath := gate.Env["PATH"]
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			functions = append(functions, node.Name.Value)
		case *syntax.Assign:
			ownPath = ownPath || node.Name != nil && node.Name.Value == "PATH"
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				break
			}
			switch program := node.Args[0].Lit(); {
			case program == "cd" && len(node.Args) > 1:
				dir = filepath.Join(dir, node.Args[1].Lit())
			case program == "." || program == "source":
				ownPath = true
			case program == "" || slices.Contains(slices.Concat(functions, found, missing, strings.Fields(shellBuiltins)), program):
			case isProgram(program) && (filepath.IsAbs(program) || !strings.Contains(program, "/")), strings.Contains(program, "/") && isProgram(filepath.Join(dir, program)):
				found = append(found, program)
			default:
				missing = append(missing, program)
			}
		}
		return true
	})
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
