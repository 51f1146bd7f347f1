package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/shim"
)

const (
	// standInVariable names the folder of the stand-ins and their request.
	standInVariable = "FLOW_PART"
	probeVariable   = "FLOW_PROBE"
	requestFile     = "request.json"
	listedPrefix    = "flow lists "
)

// A Request is what a stand-in is asked for. Root is the checkout's folder, with its links followed.
type Request struct {
	Part
	Root string
	// Probe is set if the run is to be measured, and IsWhole if nothing else is asked.
	Probe   *coverage.Probe `json:"-"`
	IsWhole bool            `json:"-"`
}

// Reaches lists the commands that fit, of those that the gate and its scripts are known to start.
func (inv *Invocation) Reaches(fits func(shell.Command) bool) []shell.Command {
	return slices.DeleteFunc(slices.Clone(inv.steps), func(c shell.Command) bool { return !fits(c) })
}

// StandIn puts flow first on the PATH under a program's name, where it sees each call as the gate's scripts make it.
// It reports whether the gate starts a runner that fits, and finds all of those on that PATH. See [ServeAs].
func (inv *Invocation) StandIn(program string, part Part, fits func(shell.Command) bool) bool {
	if !inv.findsOnPath(fits) || part.List && inv.hides(fits) {
		return false
	}
	folder := filepath.Join(part.Temp, "stand-ins")
	request, _ := json.Marshal(Request{Part: part, Root: inv.place.realRoot})
	if disk.Write(filepath.Join(folder, requestFile), request, 0o600) != nil || shim.Link(folder, program) != nil {
		return false
	}
	// The line sets the PATH, since a scratch copy may give the command another.
	if pair := standInVariable + "=" + folder; !slices.Contains(inv.Env, pair) {
		inv.Env, inv.Line = append(inv.Env, pair), `PATH="$`+standInVariable+`:$PATH"; `+inv.Line
	}
	inv.listing = part.List
	return true
}

func (inv *Invocation) findsOnPath(fits func(shell.Command) bool) bool {
	runners := inv.Reaches(fits)
	return runtime.GOOS != "windows" && len(runners) > 0 && !slices.ContainsFunc(runners, func(c shell.Command) bool {
		return strings.Contains(c.Word(0), "/") || slices.ContainsFunc(c.Wrappers, func(w shell.Command) bool { return w.Is("sudo") })
	})
}

// StandInToMeasure is [Invocation.StandIn] for a probe. It leaves the command's line as it is.
func (inv *Invocation) StandInToMeasure(program string, probe coverage.Probe, fits func(shell.Command) bool) bool {
	folder := filepath.Join(probe.Folder, "path")
	if inv.Filtered || !inv.findsOnPath(fits) || os.Mkdir(folder, 0o700) != nil || shim.Link(folder, program) != nil {
		return false
	}
	inv.Env, inv.FirstOnPath = append(inv.Env, probeVariable+"="+probe.Folder), append(inv.FirstOnPath, folder)
	return true
}

// hides reports whether a runner's output goes somewhere else than to flow.
func (inv *Invocation) hides(fits func(shell.Command) bool) bool {
	typed, _ := inv.Repo.Tools.Commands(inv.Gate.Run, inv.Dir())
	return slices.ContainsFunc(slices.Concat(typed, inv.steps), func(c shell.Command) bool {
		trace := inv.Repo.Trace(c.Dir, "")
		if c.Consumed {
			trace.Run(c.Dir, c.Words)
		}
		return slices.ContainsFunc(trace.Steps, fits)
	})
}

// ServeAs is called from init, so that any program that links an ecosystem can stand in for its runner.
func ServeAs(program string, serve func(r Request, args []string) (status int)) {
	shim.Catch(program, func(args []string) int {
		var r Request
		saved, _ := os.ReadFile(filepath.Join(os.Getenv(standInVariable), requestFile))
		r.IsWhole = os.Getenv(standInVariable) == "" || json.Unmarshal(saved, &r) != nil
		if probe, err := coverage.Load(os.Getenv(probeVariable)); err == nil && os.Getenv(probeVariable) != "" {
			r.Probe = &probe
		} else if r.IsWhole {
			return shim.Become(program, args...)
		}
		_, _ = os.Unsetenv(standInVariable), os.Unsetenv(probeVariable)
		return serve(r, args)
	})
}

// Relative spells a full path as a pick does. It is "" outside the checkout.
func (r Request) Relative(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	if name, inside := disk.Inside(r.Root, file); inside {
		return filepath.ToSlash(name)
	}
	return ""
}

// PrintListed is how a stand-in names a test, or with no name a suite, for [Part.List].
func PrintListed(suite, name string) {
	line, _ := json.Marshal(facts.Pick{Suite: suite, Name: name})
	fmt.Printf("%s%s\n", listedPrefix, line)
}

// readListed reports whether PrintListed wrote the line.
func (s Scope) readListed(line string) bool {
	var named facts.Pick
	text, ok := strings.CutPrefix(line, listedPrefix)
	if !ok || json.Unmarshal([]byte(text), &named) != nil {
		return false
	}
	run := s.NewRun("")
	run.Add(named.Suite, named.Name, facts.Listed)
	s.committed, s.Report.Partial = append(s.committed, run.Tests...), s.Report.Partial || run.Overflowed
	return true
}
