package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
)

// withCIReports adds the flags for a CI system's own formats. It returns printResult, extended by those reports.
func (a *app) withCIReports(command *cobra.Command) func(result evidence.Result, asJSON bool) error {
	junitFile := command.Flags().String("junit", "", "also write the checks and findings to a JUnit XML `file`")
	annotate := command.Flags().Bool("annotations", false, "also print the findings as GitHub Actions annotations (to stderr, with --json)")
	return func(result evidence.Result, asJSON bool) error {
		if *annotate && asJSON {
			view.Annotations(a.stderr, result)
		} else if *annotate {
			view.Annotations(a.stdout, result)
		}
		if *junitFile != "" {
			if err := writeJUnit(*junitFile, result); err != nil {
				return fmt.Errorf("--junit: %w; name a file that you can write. The verdict is kept: `flow show %s`", err, result.ID)
			}
		}
		return a.printResult(result, asJSON)
	}
}

func writeJUnit(path string, result evidence.Result) error {
	var report bytes.Buffer
	if err := view.JUnit(&report, result); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, report.Bytes(), 0o644)
}
