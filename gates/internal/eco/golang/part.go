package golang

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/shim"
)

func init() {
	results.ServeAs("go", serveGo)
	shim.Catch(launcherName, launch)
}

func narrow(inv *results.Invocation, part results.Part) bool {
	if part.List && len(inv.Reaches(isDigest)) > 0 {
		return false
	}
	return inv.StandIn("go", part, runsTests)
}

func isDigest(c shell.Command) bool { return c.Is("gotestsum") }

func runsTests(c shell.Command) bool {
	_, isTest := parseTestCall(c.Args())
	return c.Is("go") && isTest || isDigest(c) && !c.Sets("--raw-command")
}

// The flags of go test. loadingFlags decide which packages and files there are.
const (
	valuedFlags shell.Words = "C p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo pkgdir " +
		"tags toolexec covermode coverpkg exec o vet bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile " +
		"fuzz fuzztime fuzzminimizetime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run skip " +
		"shuffle timeout trace"
	plainFlags shell.Words = "a n race msan asan cover v work x buildvcs linkshared modcacherw trimpath json c failfast fullpath short " +
		"benchmem artifacts"
	loadingFlags shell.Words = "C tags mod modfile overlay race msan asan compiler"
)

// A testCall is the arguments of go test, split around its packages.
type testCall struct {
	before, patterns, after []string
	// flags has the last value of each.
	flags map[string]string
}

// parseTestCall is false for other go commands, and for those that only compile or list tests.
func parseTestCall(args []string) (call testCall, ok bool) {
	call.flags = map[string]string{}
	verb, from, to, i := false, -1, -1, 0
	for ; i < len(args) && !shell.Words("-args --args --").Has(args[i]); i++ {
		name, value, joined := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		switch isFlag := strings.HasPrefix(args[i], "-"); {
		case !isFlag && !verb:
			if verb = args[i] == "test"; !verb {
				return call, false
			}
		case !isFlag && from < 0:
			from, to = i, i+1
		case !isFlag && to == i:
			to++
		case isFlag && valuedFlags.Has(name) && !joined && i+1 < len(args):
			i++
			call.flags[name] = args[i]
		case isFlag && (valuedFlags.Has(name) || plainFlags.Has(name)):
			call.flags[name] = value
			if !joined {
				call.flags[name] = "true"
			}
		case from < 0:
			// No package can follow a flag of the test's own.
			from, to = i, i
		}
	}
	if from < 0 {
		from, to = i, i
	}
	call.before, call.patterns, call.after = args[:from], args[from:to], args[to:]
	return call, verb && call.flags["c"]+call.flags["list"] == ""
}

// flag also looks in GOFLAGS.
func (c testCall) flag(name string) string {
	inherited, _ := parseTestCall(append([]string{"test"}, strings.Fields(os.Getenv("GOFLAGS"))...))
	return cmp.Or(c.flags[name], inherited.flags[name])
}

// packages are the ones that the call would test.
func (c testCall) packages() (found []*testPackage, ok bool) {
	args := []string{"list"}
	for _, name := range loadingFlags.List() {
		if value, set := c.flags[name]; set {
			args = append(args, "-"+name+"="+value)
		}
	}
	output, ok := shim.Output("go", slices.Concat(args, []string{"-e", "-find", "-json"}, c.patterns)...)
	for stream := json.NewDecoder(strings.NewReader(output)); ok && stream.More(); {
		found = append(found, &testPackage{})
		ok = stream.Decode(found[len(found)-1]) == nil
	}
	return found, ok
}

// serveGo stands in for the go command. What it cannot make sense of runs as it is.
func serveGo(r results.Request, args []string) int {
	call, ok := parseTestCall(args)
	var packages []*testPackage
	if ok && r.IsWhole {
		return runMeasured(*r.Probe, args)
	} else if ok {
		packages, ok = call.packages()
	}
	if !ok {
		return shim.Become("go", args...)
	}
	if r.List {
		for _, p := range packages {
			if p.read(); p.broken || intersect(call.flag("run"), p.tests()) != "" {
				results.PrintListed(p.ImportPath, "")
			}
		}
		return 0
	}
	if packages = pickPackages(r, packages); len(packages) == 0 {
		call.runNothing()
		return 0
	}
	temp, err := os.MkdirTemp("", "flow-part")
	if err != nil {
		return shim.Become("go", args...)
	}
	defer os.RemoveAll(temp)
	if narrowed, err := call.only(packages, r.StopAtFailure, temp); err == nil {
		args = narrowed
	}
	if r.Probe != nil {
		return runMeasured(*r.Probe, args)
	}
	return shim.Run(context.Background(), os.Stdout, os.Stderr, "go", args...)
}

// runNothing leaves what the next command of a script may count on.
func (c testCall) runNothing() {
	if profile := c.flag("coverprofile"); profile != "" && c.flags["C"]+c.flag("outputdir") == "" {
		if _, err := os.Lstat(profile); err != nil {
			_ = os.WriteFile(profile, []byte("mode: set\n"), 0o600)
		}
	}
	if c.flag("json") == "" {
		fmt.Printf("?   \t%s\t[no picked tests]\n", cmp.Or(strings.Join(c.patterns[:min(len(c.patterns), 1)], ""), "."))
	}
}

// only gives the arguments that test some of the call's packages, each through the launcher.
func (c testCall) only(packages []*testPackage, stop bool, temp string) ([]string, error) {
	plan, patterns := launchPlan{Tests: map[string][]string{}, Race: stop && len(packages) > 1}, c.patterns
	if len(patterns) > 0 && !strings.HasSuffix(patterns[0], ".go") {
		patterns = nil
		for _, p := range packages {
			patterns = append(patterns, p.ImportPath)
		}
	}
	for _, p := range packages {
		if !p.whole {
			plan.Tests[p.Dir] = p.picked
		}
	}
	saved, _ := json.Marshal(plan)
	if err := cmp.Or(os.WriteFile(filepath.Join(temp, planFile), saved, 0o600), shim.Link(temp, launcherName)); err != nil {
		return nil, err
	}
	system := cmp.Or(os.Getenv("GOOS"), runtime.GOOS) + "_" + cmp.Or(os.Getenv("GOARCH"), runtime.GOARCH)
	emulator, _ := exec.LookPath("go_" + system + "_exec")
	flags := []string{`-exec="` + filepath.Join(temp, launcherName) + `" ` + cmp.Or(c.flag("exec"), emulator)}
	if stop {
		flags = append(flags, "-failfast")
	}
	if _, err := os.Lstat(c.flag("coverprofile")); err == nil {
		// The user's profile is of the whole suite.
		flags = append(flags, "-coverprofile="+filepath.Join(temp, "coverage.out"))
	}
	// They follow the packages, and an -exec of the gate's that came later would win. That only runs more tests.
	return slices.Concat(c.before, patterns, flags, c.after), nil
}
