package results

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/shell"
)

// An Ecosystem is how to run one ecosystem's tools and read their output. Any function may be nil.
type Ecosystem struct {
	// Adjust sets the hints for a command of this ecosystem, and returns the edits that make it name its tests.
	Adjust func(inv *Invocation, c shell.Command) (edits []shell.Edit, known bool)
	// AddedWords are what its edits may add besides flags.
	AddedWords shell.Words
	// Ask sets variables for the runners that no flag can reach. It is called after all commands were adjusted.
	Ask func(inv *Invocation)
	// Narrow changes a prepared command so that it runs a part of its tests. It reports whether it could.
	Narrow func(inv *Invocation, part Part) bool
	// Measure has a prepared command note which of a probe's statements it runs, in a way that changes nothing else.
	// It reports whether it could. OwnCoverage are globs for the files that the project's own coverage tool may write.
	Measure     func(inv *Invocation, probe coverage.Probe) bool
	OwnCoverage shell.Words
	// Formats read its test runners, and Findings the linters whose output is not like a compiler's.
	Formats  func(s Scope) []Format
	Findings func(f *Findings) func(line string) bool
	// Label recognises the line that begins one of several outputs side by side. Their paths start from dir.
	Label func(s Scope, line string) (label, dir string)
	// Reports are the report files that are read if the gate mentions one of the Reporters.
	Reports   string
	Reporters shell.Words
	// Locate finds a test's place in the stack trace of a report file.
	Locate func(at Place, test *facts.Test, class, trace string)
	// CannotRun and Absent tell a fault of the machine from a fault of the project.
	CannotRun []Sign
	Absent    func(o *Obstacles, line string)
}

// A Set is all that is known of runners.
type Set struct {
	Detect     detect.Set
	Ecosystems []Ecosystem
}

// An Invocation is one run of a gate, adjusted so that the runner names each test and uses no cached result.
type Invocation struct {
	// Line is the shell command to run, and Env the NAME=value pairs to add.
	Line string
	Env  []string
	// FirstOnPath are folders to put before the PATH that the command would get.
	FirstOnPath []string
	Gate        config.Gate
	Repo        *detect.Repo
	Hints
	// Depth counts the package scripts around the command that is being adjusted.
	Depth int
	// Opaque means that the command starts something which may run any runner.
	Opaque bool
	// OutOfReach means that a package script starts a runner, and may not pass a flag on to it.
	OutOfReach bool
	// Filtered means that a runner's output goes to a program that may count on its form.
	Filtered bool
	// Scripts is the text of the command and of the scripts and makefiles that it leads to.
	Scripts string
	// Rewrite, if set, gets each line of the output before it is read.
	Rewrite func(line string) string

	place Place
	// steps are the commands that the gate leads to.
	steps []shell.Command
	// listing means that a stand-in names tests in place of a run.
	listing bool
	// reportGlobs are where report files may appear, and earlier the ones that were there already.
	reportGlobs     []string
	earlier         map[string]stamp
	coverageGlobs   []string
	earlierCoverage map[string]stamp
}

// Hints are what the command says about its output.
type Hints struct {
	// Runs has the runners that the command is known to start.
	Runs   map[string]bool
	IsTest bool
	// Verbose means that the runner was given its flag for naming tests, so that silence means no tests.
	Verbose bool

	ecosystems []Ecosystem
}

// Prepare is called just before a gate runs in the checkout at root.
func (set Set) Prepare(gate config.Gate, root string) *Invocation {
	inv := &Invocation{Line: gate.Run, Gate: gate, Repo: set.Detect.Checkout(root), place: newPlace(root, gate.Dir)}
	inv.Hints = Hints{Runs: map[string]bool{}, IsTest: gate.Kind == config.KindTest, ecosystems: set.Ecosystems}
	trace := inv.Repo.Trace(inv.Dir(), gate.Run)
	inv.steps, inv.Scripts = trace.Steps, gate.Run+"\n"+strings.Join(trace.Bodies, "\n")
	for _, file := range slices.Compact(slices.Concat(trace.Settings, trace.Programs)) {
		inv.Scripts += "\n" + inv.Repo.Text(file)
	}
	inv.Line = shell.Apply(gate.Run, inv.AdjustLine(shell.Command{Dir: inv.Dir()}, gate.Run))
	for _, e := range set.Ecosystems {
		if e.Ask != nil {
			e.Ask(inv)
		}
	}
	inv.reportGlobs = set.ReportFiles(gate, inv.Scripts)
	inv.earlier = inv.stamps(inv.reportGlobs)
	return inv
}

// Dir is the folder that the command starts in.
func (inv *Invocation) Dir() string { return path.Clean(inv.place.Dir) }

// AsTyped says that the command ran as it was written, without the flags that Prepare would have added.
func (inv *Invocation) AsTyped() { inv.Verbose = false }

// AdjustLine returns the edits for a line that the caller runs.
func (inv *Invocation) AdjustLine(caller shell.Command, line string) (edits []shell.Edit) {
	commands, err := inv.Repo.Tools.Commands(line, caller.Dir)
	if err != nil {
		inv.Opaque = true
		return nil
	}
	for _, c := range commands {
		if c.Consumed = c.Consumed || caller.Consumed; c.Quoted {
			inv.Opaque = inv.Opaque || !c.Consumed
		} else if changes := inv.Adjust(c); !c.Consumed {
			edits = append(edits, changes...)
		}
	}
	return edits
}

// Adjust hands a command to the ecosystem that knows it.
func (inv *Invocation) Adjust(c shell.Command) []shell.Edit {
	for _, e := range inv.ecosystems {
		if e.Adjust != nil {
			if edits, known := e.Adjust(inv, c); known {
				return edits
			}
		}
	}
	runsNoTests := len(c.Words) == 0 || c.Does.Any(shell.Trivial|shell.Lint|shell.Types|shell.Format) || c.Is("test [ grep cat tee")
	inv.Opaque = inv.Opaque || !runsNoTests && !c.Consumed
	return nil
}

// MayAsk reports whether variables may change what the gate's runners print.
func (inv *Invocation) MayAsk() bool {
	return !inv.Filtered && slices.Contains([]string{config.KindTest, config.KindCheck, ""}, inv.Gate.Kind)
}

// Getenv is the value that the gate would see.
func (inv *Invocation) Getenv(name string) string {
	if value, ok := inv.Gate.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

// SetDefault sets a variable that has no value.
func (inv *Invocation) SetDefault(name, value string) {
	if inv.Getenv(name) == "" {
		inv.Env = append(inv.Env, name+"="+value)
	}
}

// PreloadFile saves a script that a runner is to load, and returns its path. The pattern takes the text's digest.
// The file is never removed, since a daemon that the gate starts keeps the option.
func PreloadFile(pattern, preload string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(preload))
	file := filepath.Join(cache, "flow", fmt.Sprintf(pattern, sum[:4]))
	if saved, _ := os.ReadFile(file); string(saved) == preload {
		return file, nil
	}
	return file, disk.Write(file, []byte(preload), 0o600)
}
