package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

func isFile(suite string) bool {
	return all.Changes().RoleOf(suite) == change.Test && !strings.HasSuffix(suite, ".rs")
}

// runnerReads reports whether one of the runners is for the file's language, and lists tests by their names in the source.
func runnerReads(runners []string, file string) bool {
	return slices.ContainsFunc(runners, func(runner string) bool { return all.Changes().ListsTestsOf(runner, file) })
}

var testAffix = lazy.Regexp(`^test_|[._-](?:test|spec)$|Tests?$`)

// testsEditedFile reports whether a test's file is named after a changed source file, or is in its Go package.
func (p *Pass) testsEditedFile(test facts.Test) bool {
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	return test.File != "" && slices.ContainsFunc(p.Diff.Source, func(file string) bool {
		return stem(file) == testAffix().ReplaceAllString(stem(test.File), "") || path.Ext(file) == ".go" && path.Dir(file) == path.Dir(test.File)
	})
}
