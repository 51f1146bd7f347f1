package config

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/internal/lazy"
)

// The kinds of gate.
const (
	KindTest  = "test"
	KindTypes = "types"
	KindLint  = "lint"
	KindBuild = "build"
	KindCheck = "check"
)

// The doors, which `when:` lists.
const (
	DoorRun    = "run"
	DoorVerify = "verify"
	DoorHook   = "hook"
)

// DefaultTimeout is for a gate that sets none.
const DefaultTimeout = 10 * time.Minute

// A Gate is a command that must pass.
type Gate struct {
	Name string `yaml:"name" json:"name"`
	Kind string `yaml:"kind,omitempty" json:"kind"`
	Run  string `yaml:"run" json:"run"`
	// Select runs a part of the tests, with {files} and {tests} filled in.
	Select string `yaml:"select,omitempty" json:"select,omitempty"`
	// Dir is relative to the root, and empty for the root itself.
	Dir string `yaml:"dir,omitempty" json:"dir,omitempty"`
	// Paths are globs from the root. A pass is reused while the files that they match stay the same.
	Paths   []string      `yaml:"paths,omitempty,flow" json:"paths,omitempty"`
	Timeout time.Duration `yaml:"timeout,omitempty" json:"timeout,omitempty"`
	// When lists the doors at which the gate runs; empty means all.
	When []string `yaml:"when,omitempty,flow" json:"when,omitempty"`
	// Report is a glob, relative to Dir, for the JUnit XML or TAP files that the command writes.
	Report string `yaml:"report,omitempty" json:"report,omitempty"`
	// Coverage is a glob, relative to Dir, for the LCOV, Cobertura, JaCoCo or Go coverage files that the command writes.
	Coverage string `yaml:"coverage,omitempty" json:"coverage,omitempty"`
	// Env is set for the command, with ${VAR} expanded. A pass is reused only for the same values.
	Env map[string]string `yaml:"env,omitempty" json:"env,omitempty"`
	// Parallel says that the command only reads, so that it may run beside the others.
	Parallel bool `yaml:"parallel,omitempty" json:"parallel,omitempty"`

	// Source says where the gate came from, such as `package.json: scripts.test`.
	Source string `yaml:"-" json:"source,omitempty"`
	// Acceptance marks a task's own check, which must pass whatever the base did.
	Acceptance bool `yaml:"-" json:"acceptance,omitempty"`
	// Holdout marks an acceptance check that the agent is never shown.
	Holdout bool `yaml:"-" json:"holdout,omitempty"`
}

func (g *Gate) validate() error {
	if g.Run == "" {
		return invalid("run", "this gate has no command; add a line such as `run: go test ./...`")
	}
	if err := cmp.Or(oneOf("kind", &g.Kind, KindTest, KindTypes, KindLint, KindBuild, KindCheck), validDoors(g.When)); err != nil {
		return err
	}
	g.Kind = cmp.Or(g.Kind, KindCheck)
	if g.Dir = path.Clean(strings.ReplaceAll(g.Dir, `\`, "/")); !filepath.IsLocal(g.Dir) {
		return invalid("dir", "dir %q is outside the repository; give a path from its root", g.Dir)
	} else if g.Dir == "." {
		g.Dir = ""
	}
	g.Coverage = strings.ReplaceAll(g.Coverage, `\`, "/")
	return cmp.Or(g.validOutput("report", g.Report), g.validOutput("coverage", g.Coverage), validGlobs("paths", g.Paths), g.validateSelect())
}

func (g *Gate) validOutput(key, glob string) error {
	if glob != "" && (!filepath.IsLocal(path.Join(g.Dir, glob)) || path.IsAbs(glob) || !doublestar.ValidatePattern(glob)) {
		return invalid(key, "%s must be a path or glob inside the repository, relative to the gate's folder", key)
	}
	return nil
}

// RunsAt reports whether a gate or a contract with this `when:` list runs at a door: run, verify or hook.
func RunsAt(when []string, door string) bool { return len(when) == 0 || slices.Contains(when, door) }

func validDoors(when []string) (err error) {
	for i := range when {
		err = cmp.Or(err, oneOf("when", &when[i], DoorRun, DoorVerify, DoorHook))
	}
	return err
}

// nameGates gives unnamed gates a name, and refuses two of one name.
func nameGates(gates []Gate) error {
	first := func(name string) int { return slices.IndexFunc(gates, func(g Gate) bool { return g.Name == name }) }
	for i, gate := range gates {
		if gate.Name == "" {
			name := gate.Kind
			for n := 2; first(name) >= 0; n++ {
				name = fmt.Sprintf("%s-%d", gate.Kind, n)
			}
			gates[i].Name = name
		} else if first(gate.Name) < i {
			return invalidItem("gates", i, "two gates are named %q; rename one", gate.Name)
		}
	}
	return nil
}

var (
	windowsSlash = lazy.Regexp(`\\([\pL\d_.]|\*[*.]|$)`)
	joinedGlobs  = lazy.Regexp(`^[^{]*(, |\*,|\n)`)
)

// validGlobs also refuses the usual slips that make a glob match nothing.
func validGlobs(key string, globs []string) error {
	for i, glob := range globs {
		if windowsSlash().MatchString(glob) {
			return invalidItem(key, i, "write %q with / between folders, on every system", glob)
		} else if joinedGlobs().MatchString(glob) {
			return invalidItem(key, i, "%q is read as one glob; write a list, as in [\"src/**\", \"lib/**\"]", glob)
		} else if glob == "" || !doublestar.ValidatePattern(glob) {
			return invalidItem(key, i, "%q is not a valid glob; close its brackets, as in \"src/**/*.{js,ts}\"", glob)
		}
	}
	return nil
}

// Match reports whether a path from the root is matched by one of the globs, or lies in a folder that is.
// As in .gitignore, a glob without a slash matches at any depth.
func Match(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if glob == "." {
			return true
		} else if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// A Contract names a contract that the agent's trajectory must keep.
type Contract struct {
	Name string `yaml:"name"`
	// File is the contract's path from the root.
	File string `yaml:"file"`
	// Scenario selects the contract's override of that name.
	Scenario string `yaml:"scenario"`
	// When lists the doors at which the contract applies; empty means all.
	When []string `yaml:"when"`
}

func (c *Contract) validate() error {
	if c.File == "" {
		return invalid("file", "this contract names no file; add a line such as `file: agentcontract.yml`")
	}
	if c.File = path.Clean(strings.ReplaceAll(c.File, `\`, "/")); !filepath.IsLocal(c.File) {
		return invalid("file", "file %q is outside the repository; give a path from its root", c.File)
	}
	c.Name = cmp.Or(c.Name, c.File)
	return validDoors(c.When)
}
