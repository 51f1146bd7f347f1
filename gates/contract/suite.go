package contract

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/junit"
	"github.com/flow/flow/internal/lists"
)

// A Suite is the check of several cassettes.
type Suite struct {
	Passed bool `json:"passed"`
	// Results holds those of every scenario, in order, and then the suite's own.
	Results   []Result `json:"results"`
	Scenarios []Report `json:"scenarios"`
	// Budget holds the results and warnings that are about the suite as a whole.
	Budget Report `json:"-"`
	// Warnings holds those of every scenario, and then the suite's own.
	Warnings []string `json:"warnings,omitempty"`
}

// Scenarios lists the cassettes that the contract includes. Its globs start from its own folder.
// To find none is an error.
func (c *Contract) Scenarios() ([]string, error) {
	dir := filepath.Dir(c.Path)
	for _, glob := range slices.Concat(c.include, c.exclude) {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%s: scenarios: %q is not a valid glob; close its brackets", c.Path, glob)
		}
	}
	var files []string
	for _, glob := range c.include {
		fixed, rest := doublestar.SplitPattern(path.Clean(glob))
		from := disk.Abs(dir, filepath.FromSlash(fixed))
		found, err := doublestar.Glob(os.DirFS(from), rest, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if !c.excludes(path.Join(fixed, file)) {
				files = append(files, filepath.Join(from, filepath.FromSlash(file)))
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no cassette matches %s; record one, name a file, or set scenarios.include in %s", strings.Join(c.include, " or "), cmp.Or(c.Path, FileName))
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (c *Contract) excludes(file string) bool {
	return slices.ContainsFunc(c.exclude, func(glob string) bool {
		glob = path.Clean(glob)
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file) || doublestar.MatchUnvalidated(glob, path.Base(file))
	})
}

// CheckFiles checks cassettes side by side. One that cannot be read fails, with its Error set.
func (c *Contract) CheckFiles(files []string) Suite {
	suite := Suite{Passed: true, Results: []Result{}, Scenarios: make([]Report, len(files))}
	costs := make([]float64, len(files))
	var workers sync.WaitGroup
	stride := runtime.GOMAXPROCS(0)
	for first := range stride {
		workers.Go(func() {
			for i := first; i < len(files); i += stride {
				suite.Scenarios[i], costs[i] = c.checkFile(files[i])
			}
		})
	}
	workers.Wait()
	cost := 0.0
	for _, each := range costs {
		cost += each
	}
	suite.Budget.Scenario = "suite"
	c.budgetCost(&suite.Budget, c.budgets.Get("suite"), cost)
	suite.Budget.Passed = allPassed(suite.Budget.Results)
	for _, report := range suite.reports() {
		suite.Passed = suite.Passed && report.Passed
		suite.Results = append(suite.Results, report.Results...)
		for _, warning := range report.Warnings {
			suite.Warnings = append(suite.Warnings, cmp.Or(report.File, report.Scenario)+": "+warning)
		}
	}
	return suite
}

func (c *Contract) checkFile(file string) (_ Report, cost float64) {
	cassette, err := LoadCassette(file)
	if err != nil {
		return Report{File: file, Results: []Result{}, Error: err.Error()}, 0
	}
	report := c.Check(cassette)
	report.File = file
	return report, cassette.Summary.CostUSD
}

func (s Suite) reports() []Report { return append(slices.Clip(s.Scenarios), s.Budget) }

// WriteJUnit writes a test suite for each scenario, with a test case for each result.
func (s Suite) WriteJUnit(out io.Writer) error {
	suites := lists.Map(s.reports(), func(report Report) junit.Suite {
		suite := junit.Suite{Name: cmp.Or(report.Scenario, report.File)}
		if report.Error != "" {
			suite.Cases = append(suite.Cases, junit.Case{Class: suite.Name, Name: "cassette", File: report.File, Error: &junit.Fault{Message: report.Error}})
		}
		for i, result := range report.Results {
			test := junit.Case{Class: suite.Name, Name: fmt.Sprintf("%d: %s", i+1, result.Title()), File: report.File}
			if !result.Passed {
				test.Failure = &junit.Fault{Message: result.Message}
			}
			suite.Cases = append(suite.Cases, test)
		}
		return suite
	})
	return junit.Write(out, suites...)
}
