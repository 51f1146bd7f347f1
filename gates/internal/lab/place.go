package lab

import (
	"os"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/coverage"
)

// A place is where a gate runs.
type place struct {
	// Tree is what the place holds.
	Tree evidence.TreeID
	// Scratch is a copy's folder, or empty for the work tree.
	Scratch string
	Env     []string
	// Caches is a copy's own folder for the caches of tools. Commands can write there, and it is kept between judgements.
	Caches string
	// Spots are the statements that a run there is asked about.
	Spots coverage.Spots
	// Sandbox, if set, takes the place of the lab's.
	Sandbox evidence.Sandbox
}

// over adds the place's variables to a gate's. Its Python path extends the gate's, or else flow's own.
func (p place) over(env []string) []string {
	const search = "PYTHONPATH="
	rest := os.Getenv("PYTHONPATH")
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, search); ok {
			rest = value
		}
	}
	for _, pair := range p.Env {
		if strings.HasPrefix(pair, search) && rest != "" {
			pair += string(os.PathListSeparator) + rest
		}
		env = append(env, pair)
	}
	return env
}
