package golang

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/textfile"
)

// ask uses the -test. spellings, which every go command but go test ignores.
func ask(inv *results.Invocation) {
	// A makefile that hands $(GOFLAGS) to go build would break on them.
	if !inv.MayAsk() || !inv.Opaque || results.ContainsAny(inv.Scripts, "$(GOFLAGS)", "${GOFLAGS", "$GOFLAGS") {
		return
	}
	inv.Env = append(inv.Env, "GOFLAGS="+strings.TrimSpace("-test.v=true -test.count=1 "+goSetting(inv, "GOFLAGS")))
	inv.SetDefault("GOTESTSUM_FORMAT", "standard-verbose")
}

// goSetting is a variable's value, or else what go env -w stored.
func goSetting(inv *results.Invocation, name string) string {
	if value := inv.Getenv(name); value != "" {
		return value
	}
	file := inv.Getenv("GOENV")
	if dir, err := os.UserConfigDir(); file == "" && err == nil {
		file = filepath.Join(dir, "go", "env")
	}
	text, _ := textfile.Read(file, 1<<20)
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

const listsUnformatted = "gofmt -l"

func adjust(inv *results.Invocation, c shell.Command) (edits []shell.Edit, known bool) {
	if c.Is("go") {
		return adjustGo(inv, c), true
	} else if c.Is(formatters) && c.Sets("-l") && !c.Sets("-w") {
		inv.Runs[listsUnformatted] = true
	}
	return nil, false
}

func adjustGo(inv *results.Invocation, c shell.Command) []shell.Edit {
	inv.Filtered = inv.Filtered || c.Consumed && c.Word(1) == "test"
	at := 1
	if c.Word(at) == "-C" {
		at += 2
	}
	if c.Word(at) != "test" || inv.Depth > 0 {
		inv.Opaque = inv.Opaque || slices.Contains([]string{"test", "run", "tool"}, c.Word(at))
		return nil
	}
	if c.Word(at+1) == "-C" && c.Word(at+2) != "" {
		at += 2
	} else if strings.HasPrefix(c.Word(at+1), "-C=") {
		at++
	}
	var flags []string
	if !c.Sets("-v -json") {
		flags = append(flags, "-v")
	}
	if !c.Sets("-count") {
		flags = append(flags, "-count=1")
	}
	inv.Verbose = !c.Consumed && !slices.Contains(c.Words, "-v=false")
	if len(flags) == 0 {
		return nil
	}
	return c.After(at, strings.Join(flags, " "))
}

func formats(s results.Scope) []results.Format {
	run := s.NewRun(goRunner)
	return []results.Format{&goTest{Scope: s, current: goPackage{Run: run}, byImportPath: map[string]*goPackage{}, digest: run}}
}

// findings reads gofmt -l, which prints bare file names and exits with 0.
func findings(f *results.Findings) func(string) bool {
	return func(line string) bool {
		listed := f.Hints.Runs[listsUnformatted] && strings.HasSuffix(line, ".go") && f.Exists(f.Relative(line))
		if listed {
			f.Unformatted(line, 0)
			f.Report.FailsSilently = true
		}
		return listed
	}
}

var cannotRun = []results.Sign{
	{Prefix: "go: ", Part: "requires go >= "},
	{Prefix: "go: ", Part: "toolchain not available"},
	{Prefix: "go: ", Part: "dial tcp"},
	{Prefix: "go: ", Part: "-race requires cgo"},
	{Part: "module lookup disabled by GOPROXY=off"},
	{Part: `.zip": dial tcp`},
	{Prefix: "cgo: ", Part: "C compiler"},
}
