package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

// EachCapture reads every saved output as the judge does, in a checkout of its project.
func EachCapture(t *testing.T, visit func(t *testing.T, repo *testkit.Repo, gate config.Gate, line, output string, report facts.Report)) {
	repos := map[string]*testkit.Repo{}
	for _, c := range captures {
		if repos[c.project] == nil {
			repos[c.project] = testkit.NewRepo(t, projectFiles(t, c.project))
		}
		t.Run(c.name, func(t *testing.T) {
			raw, err := os.ReadFile(filepath.Join("testdata", "captures", c.name+".out"))
			must(t, err)
			repo := repos[c.project]
			inv, output := prepare(t, c.gate(), repo.Dir), strings.ReplaceAll(string(raw), capturedRoot, repo.Dir)
			visit(t, repo, c.gate(), inv.Line, output, read(t, inv, output))
		})
	}
}
