// Package detect finds a repository's gates in its own scripts, targets and manifests.
package detect

import (
	"slices"

	"github.com/flow/flow/internal/config"
)

// A Tree is the set of files that gates are detected from.
type Tree interface {
	// Paths lists all files, relative to the root.
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// A Result is what was found.
type Result struct {
	// Gates have unique names and a Source, and come in the order in which they must run.
	Gates []config.Gate
	// Uncovered says, a sentence each, what no gate checks or was passed over, and why.
	Uncovered []string
}

// Gates detects the gates of a tree. Manifests are read from the tree alone; root, the work tree
// on disk, is looked at only for what is installed.
func Gates(tree Tree, _ string) Result {
	if !slices.Contains(tree.Paths(), "go.mod") {
		return Result{}
	}
	return Result{Gates: []config.Gate{
		{Name: "build", Kind: config.KindBuild, Run: "go build -o /dev/null ./...", Source: "go.mod"},
		{Name: "lint", Kind: config.KindLint, Run: "go vet ./...", Source: "go.mod"},
		{Name: "test", Kind: config.KindTest, Run: "go test ./...", Source: "go.mod"},
	}}
}
