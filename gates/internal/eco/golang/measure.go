package golang

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shim"
)

func measure(inv *results.Invocation, probe coverage.Probe) bool {
	return inv.StandInToMeasure("go", probe, runsTests)
}

// runMeasured runs go test with Go's own coverage of the packages in question, and notes what that shows.
func runMeasured(probe coverage.Probe, args []string) int {
	call, _ := parseTestCall(args)
	changed, tested, doubt := call.survey(probe)
	if len(changed) == 0 || call.flag("fuzz")+call.flag("outputdir") != "" || slices.ContainsFunc(tested, asksForCoverMode) {
		_ = probe.Write([]coverage.Note{{Doubt: "go test could not be given -cover"}})
		return shim.Run(context.Background(), os.Stdout, os.Stderr, "go", args...)
	}
	var flags []string
	if call.flag("cover")+call.flag("covermode")+call.flag("coverpkg")+call.flag("coverprofile") == "" {
		flags = append(flags, "-coverpkg="+strings.Join(lists.Map(changed, func(p *testPackage) string { return p.ImportPath }), ","))
	} else if call.flag("coverpkg") != "./..." && (len(tested) > 1 || call.flag("coverpkg") != "") {
		doubt = "the gate's own -cover leaves out what other packages' tests run"
	}
	profile := call.flag("coverprofile")
	if profile == "" {
		temp, _ := os.MkdirTemp(probe.Folder, "")
		if profile = filepath.Join(temp, "profile"); temp != "" {
			flags = append(flags, "-coverprofile="+profile)
		}
	} else if !filepath.IsAbs(profile) {
		profile = filepath.Join(call.flags["C"], profile)
	}
	status := shim.Run(context.Background(), os.Stdout, os.Stderr, "go", slices.Concat(call.before, call.patterns, flags, call.after)...)
	report, err := coverage.ReadReport(profile)
	if err != nil || status != 0 {
		doubt = "go test did not finish its profile"
	}
	_ = probe.Write(append(notesOf(probe, changed, report), coverage.Note{Doubt: doubt})) // With no notes, nothing counts as measured.
	return status
}

// survey lists the packages in question that the call can build, and those that it tests.
func (c testCall) survey(probe coverage.Probe) (changed, tested []*testPackage, doubt string) {
	inQuestion := c
	inQuestion.patterns = nil
	for _, file := range slices.Sorted(maps.Keys(probe.Files)) {
		inQuestion.patterns = append(inQuestion.patterns, filepath.Join(probe.Root, path.Dir(file)))
	}
	inQuestion.patterns = slices.Compact(inQuestion.patterns)
	listed := make(chan []*testPackage)
	go func() { found, _ := c.packages(); listed <- found }()
	changed, _ = inQuestion.packages()
	changed, tested = lists.Filter(changed, func(p *testPackage) bool { return p.Module.Path != "" }), <-listed
	if slices.ContainsFunc(tested, buildsPrograms) {
		doubt = "the tests build a program of their own"
	}
	return changed, tested, doubt
}

func notesOf(probe coverage.Probe, changed []*testPackage, report coverage.Report) (notes []coverage.Note) {
	for file, spots := range probe.Files {
		note := coverage.Note{File: file, Doubt: "it is in another module than the tests"}
		for _, p := range changed {
			if dir, _ := filepath.EvalSymlinks(p.Dir); dir == filepath.Join(probe.Root, path.Dir(file)) {
				isBuilt := slices.Contains(p.GoFiles, path.Base(file)) || slices.Contains(p.CgoFiles, path.Base(file))
				note = coverage.Note{File: file, Built: &isBuilt, Ran: coverage.Judge(spots, report[p.ImportPath+"/"+path.Base(file)]).Ran}
			}
		}
		notes = append(notes, note)
	}
	return notes
}

func (p *testPackage) testsHold(holds func(text string) bool) bool {
	return slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(name string) bool {
		text, _ := os.ReadFile(filepath.Join(p.Dir, name))
		return holds(string(text))
	})
}

// asksForCoverMode finds tests that act otherwise under -cover, as by skipping.
func asksForCoverMode(p *testPackage) bool {
	return p.testsHold(func(text string) bool { return strings.Contains(text, "testing.CoverMode()") })
}

func buildsPrograms(p *testPackage) bool {
	return p.testsHold(func(text string) bool {
		return strings.Contains(text, `"os/exec"`) && results.ContainsAny(text, `"build"`, `"run"`, `"install"`, `"go `, `"make"`) ||
			strings.Contains(text, "gexec.Build")
	})
}
