package results

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/textfile"
)

const maxSettingsFile = 4 << 20

// An Invocation is one run of a gate, adjusted so that the runner names each test and uses no cached result.
type Invocation struct {
	// Line is the shell command to run, and Env the NAME=value pairs to add.
	Line string
	Env  []string

	gate  config.Gate
	place place
	hints hints
	// reportGlobs are where report files may appear, and earlier the ones that were there already.
	reportGlobs []string
	earlier     map[string]stamp
}

// hints are what the command says about its output.
type hints struct {
	// runs has the runners that the command is known to start.
	runs   map[string]bool
	isTest bool
	// goVerbose means that every go test was given -v.
	goVerbose bool
	// listsUnformatted means that a bare file name is a finding of gofmt -l.
	listsUnformatted bool
	// opaque means that the command starts something which may run any runner.
	opaque bool
	// outOfReach means that a package script starts jest or vitest, and may not pass a flag on to it.
	outOfReach bool
	// filtered means that a runner's output goes to a program that may count on its form.
	filtered bool
	// scripts is the text of the command and of the scripts and makefiles that it names.
	scripts string
}

// Prepare is called just before a gate runs in the checkout at root. Call Close after Read.
func Prepare(gate config.Gate, root string) (*Invocation, error) {
	inv := &Invocation{gate: gate, place: newPlace(root, gate.Dir)}
	inv.hints = hints{runs: map[string]bool{}, isTest: gate.Kind == config.KindTest, scripts: gate.Run}
	inv.Line = inv.rewrite(gate.Run)
	mayAsk := !inv.hints.filtered && (gate.Kind == config.KindTest || gate.Kind == config.KindCheck || gate.Kind == "")
	if mayAsk && (inv.hints.opaque || inv.hints.outOfReach) {
		inv.askNode()
	}
	if mayAsk && inv.hints.opaque {
		inv.askGo()
		inv.askPytest()
		inv.askUnittest()
		inv.setDefault("CTEST_OUTPUT_ON_FAILURE", "1")
	} else if inv.hints.runs["pytest"] {
		inv.askPytest()
	}
	inv.noteReportFiles()
	return inv, nil
}

func (inv *Invocation) getenv(name string) string {
	if value, ok := inv.gate.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

func (inv *Invocation) setDefault(name, value string) {
	if inv.getenv(name) == "" {
		inv.Env = append(inv.Env, name+"="+value)
	}
}

// askGo uses the -test. spellings, which every go command but go test ignores.
func (inv *Invocation) askGo() {
	// A makefile that hands $(GOFLAGS) to go build would break on them.
	if containsAny(inv.hints.scripts, "$(GOFLAGS)", "${GOFLAGS", "$GOFLAGS") {
		return
	}
	flags := inv.getenv("GOFLAGS")
	if flags == "" {
		flags = inv.savedGoFlags()
	}
	inv.Env = append(inv.Env, "GOFLAGS="+strings.TrimSpace("-test.v=true -test.count=1 "+flags))
	inv.setDefault("GOTESTSUM_FORMAT", "standard-verbose")
}

// savedGoFlags is what go env -w stored, which the variable would hide.
func (inv *Invocation) savedGoFlags() string {
	file := inv.getenv("GOENV")
	if dir, err := os.UserConfigDir(); file == "" && err == nil {
		file = filepath.Join(dir, "go", "env")
	}
	text, _ := textfile.Read(file, maxSettingsFile)
	for line := range strings.Lines(text) {
		if flags, ok := strings.CutPrefix(line, "GOFLAGS="); ok {
			return strings.TrimSpace(flags)
		}
	}
	return ""
}

// askPytest names each test even under -q: by a setting since pytest 8, and in the closing list before that.
func (inv *Invocation) askPytest() {
	options := inv.getenv("PYTEST_ADDOPTS")
	settings := inv.hints.scripts + options
	for _, file := range []string{"pyproject.toml", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg"} {
		settings += inv.place.readFile(path.Join(inv.place.dir, file))
	}
	if strings.Contains(settings, "no:terminal") {
		return
	}
	// These plugins only redraw the output, on a terminal.
	if !containsAny(settings, "required_plugins", "--force-sugar", "--sugar", "--old-summary", "--new-summary") {
		options += " -p no:sugar -p no:pretty"
	}
	inv.Env = append(inv.Env, "PYTEST_ADDOPTS="+strings.TrimSpace(options+" --verbosity=1 -o verbosity_test_cases=1 -rfEsxXp"))
}

// readFile returns a small file of the checkout, or nothing.
func (p place) readFile(file string) string {
	file = filepath.Join(p.root, file)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := textfile.Read(file, maxSettingsFile)
	return text
}

type packageJSON struct {
	Scripts, Dependencies, DevDependencies map[string]string
}

func (p place) manifest(dir string) packageJSON {
	var manifest packageJSON
	// The package manager will say what is wrong with a bad one.
	_ = json.Unmarshal([]byte(p.readFile(path.Join(dir, "package.json"))), &manifest)
	return manifest
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}
