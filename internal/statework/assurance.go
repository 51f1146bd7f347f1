package statework

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/disk"
)

const (
	timedOutStatus = 124
	clockSkew      = 5 * time.Minute
)

type manifest struct {
	SchemaVersion int `json:"schemaVersion"`
	Scenarios     []struct {
		ID   string   `json:"id"`
		Kind string   `json:"kind"`
		Argv []string `json:"argv"`
	} `json:"scenarios"`
}

// A RunReport is the exit status of each scenario of a manifest.
type RunReport struct {
	SchemaVersion int        `json:"schemaVersion"`
	IssuedAt      time.Time  `json:"issuedAt"`
	Scenarios     []Scenario `json:"scenarios"`
}

// A Scenario is one command's outcome.
type Scenario struct {
	ID       string `json:"id"`
	ExitCode int    `json:"exitCode"`
}

// Passed reports whether every scenario exited with 0.
func (r RunReport) Passed() bool {
	return !slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.ExitCode != 0 })
}

// Write saves the report.
func (r RunReport) Write(path string) error { return disk.Write(path, encode(r), 0o644) }

// Assure runs each scenario as a command of program, in the manifest's folder, with its output going to log.
func Assure(ctx context.Context, program, path string, timeout time.Duration, log io.Writer) (RunReport, error) {
	m, err := readManifest(path)
	if err != nil {
		return RunReport{}, err
	}
	report := RunReport{SchemaVersion: 1}
	for _, scenario := range m.Scenarios {
		limited, cancel := context.WithTimeout(ctx, timeout)
		command := exec.CommandContext(limited, program, flowArgs(scenario.Argv)...)
		command.Dir, command.Stdout, command.Stderr, command.WaitDelay = filepath.Dir(path), log, log, time.Second
		err := command.Run()
		status, late := command.ProcessState.ExitCode(), limited.Err() != nil
		cancel()
		if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited && !late {
			return RunReport{}, cmp.Or(context.Cause(ctx), err)
		} else if err != nil && late {
			status = timedOutStatus
		}
		report.Scenarios = append(report.Scenarios, Scenario{scenario.ID, status})
	}
	report.IssuedAt = time.Now().UTC().Truncate(time.Millisecond)
	return report, nil
}

func readManifest(path string) (m manifest, err error) {
	const code = "ASSURANCE_MANIFEST_INVALID"
	if err := readJSON(path, MaxSample, true, &m); err != nil {
		return m, failure(code, "%v", err)
	} else if m.SchemaVersion != 1 || len(m.Scenarios) == 0 {
		return m, failure(code, `%s: a manifest needs "schemaVersion": 1 and at least one scenario`, path)
	}
	seen := map[string]bool{"": true}
	for i, s := range m.Scenarios {
		if seen[s.ID] || s.Kind != "spawn_argv" || len(s.Argv) == 0 {
			return m, failure(code, `%s: scenario %d needs an id of its own, "kind": "spawn_argv", and an argv`, path, i+1)
		} else if args := flowArgs(s.Argv); len(args) > 2 && args[1] == "assurance" && args[2] == "run" {
			return m, failure(code, "%s: scenario %d runs a manifest; list that one's scenarios here instead", path, i+1)
		}
		seen[s.ID] = true
	}
	return m, nil
}

// flowArgs also takes AgentSkeptic's command lines, which lack the word "state".
func flowArgs(argv []string) []string {
	namesWorkflow := slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "--workflow-id") })
	switch first := argv[0]; {
	case strings.HasPrefix(first, "-") && namesWorkflow:
		return append([]string{"state", "verify"}, argv...)
	case first == "verify" && namesWorkflow, slices.Contains([]string{"check", "quick", "loop", "enforce", "activate", "bootstrap", "assurance"}, first):
		return append([]string{"state"}, argv...)
	}
	return argv
}

// Age reads a report and says how long ago it was issued.
func Age(path string, now time.Time) (time.Duration, error) {
	const code = "ASSURANCE_REPORT_INVALID"
	var report RunReport
	if err := readJSON(path, MaxSample, false, &report); err != nil {
		return 0, failure(code, "%v", err)
	} else if report.SchemaVersion != 1 || report.IssuedAt.IsZero() || report.Scenarios == nil {
		return 0, failure(code, "%s is not a report; write one with `flow state assurance run --write-report`", path)
	} else if report.IssuedAt.Sub(now) > clockSkew {
		return 0, failure(code, "%s is dated in the future; check the clocks", path)
	}
	return max(now.Sub(report.IssuedAt), 0), nil
}
