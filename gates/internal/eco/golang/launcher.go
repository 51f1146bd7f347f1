package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shim"
)

// The launcher starts each test binary for go test -exec, since -run is the same for all packages. Its files lie beside it.
const launcherName, planFile, failedFile = "flow-go-test", "plan.json", "failed"

// maxPattern is below the longest argument that Linux allows. More names than fit run as the whole package.
const maxPattern = 100 << 10

// grace is how long a package may go on after another has failed.
const grace = time.Second

type launchPlan struct {
	// Tests has the top-level tests by the package's folder. A package that is not here runs whole.
	Tests map[string][]string
	// Race ends all packages once one has failed.
	Race bool
}

func launch(command []string) int {
	var plan launchPlan
	folder := filepath.Dir(os.Args[0])
	saved, _ := os.ReadFile(filepath.Join(folder, planFile))
	_ = json.Unmarshal(saved, &plan) // With no plan the package runs whole.
	if here, _ := os.Getwd(); plan.Tests[here] != nil {
		command = withTests(command, plan.Tests[here])
	}
	if plan.Race {
		return race(command, filepath.Join(folder, failedFile))
	}
	return shim.Become(command[0], command[1:]...)
}

// withTests narrows the -test.run of a test binary.
func withTests(command, tests []string) []string {
	at := slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, "-test.") })
	if at < 0 {
		return command
	}
	own, rest := "", []string{}
	for i := at; i < len(command); i++ {
		switch name, value, joined := strings.Cut(command[i], "="); {
		case name != "-test.run" && name != "--test.run":
			rest = append(rest, command[i])
		case joined || i+1 == len(command):
			own = value
		default:
			i++
			own = command[i]
		}
	}
	pattern := intersect(own, tests)
	if len(pattern) > maxPattern {
		return command
	} else if pattern == "" {
		pattern = "^$"
	}
	return slices.Concat(command[:at], []string{"-test.run=" + pattern}, rest)
}

// intersect is a -run pattern for what another pattern selects of these top-level tests, or "" if that is nothing.
func intersect(pattern string, tests []string) string {
	var kept []string
	for _, alternative := range splitOutside(pattern, '|') {
		top := splitOutside(alternative, '/')[0]
		matcher, err := regexp.Compile(top)
		if err != nil {
			return pattern // The test binary will say what is wrong with it.
		}
		if names := lists.Filter(tests, matcher.MatchString); len(names) > 0 {
			kept = append(kept, "^("+strings.Join(names, "|")+")$"+alternative[len(top):])
		}
	}
	return strings.Join(kept, "|")
}

// splitOutside splits a pattern where the separator is neither escaped nor in brackets.
func splitOutside(pattern string, separator byte) (parts []string) {
	start, groups, inClass := 0, 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[' || inClass:
			inClass = c != ']'
		case c == '(':
			groups++
		case c == ')':
			groups--
		case c == separator && groups == 0:
			parts, start = append(parts, pattern[start:i]), i+1
		}
	}
	return append(parts, pattern[start:])
}

// race runs a test binary until another has failed. One that is stopped shows no tests, since half a run reads as a crash.
func race(command []string, failed string) int {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		for range time.Tick(grace / 20) {
			if _, err := os.Stat(failed); err == nil {
				time.AfterFunc(grace, stop)
				return
			}
		}
	}()
	var output bytes.Buffer
	status := shim.Run(ctx, &output, &output, command[0], command[1:]...)
	if status < 0 {
		fmt.Println("testing: warning: no tests to run")
		return 0
	} else if status > 0 {
		_ = os.WriteFile(failed, nil, 0o600)
	}
	_, _ = output.WriteTo(os.Stdout)
	return status
}
