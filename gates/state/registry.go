package state

import (
	"fmt"
	"strings"

	"github.com/flow/flow/gates/state/internal/registry"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/textfile"
)

const maxRegistrySize = 64 << 20

// A Registry says, for each tool, what a call of it should have left in the database.
type Registry struct{ toolsHandle }

type toolsHandle = plumbing.Handle[registry.Tools]

// LoadRegistry reads a tools.json.
func LoadRegistry(path string) (*Registry, error) {
	text, err := textfile.Read(path, maxRegistrySize)
	if err != nil {
		return nil, &Error{"REGISTRY_READ_FAILED", err.Error()}
	}
	return ParseRegistry(path, []byte(text))
}

// ParseRegistry reads the content of a tools.json. The name is for messages.
func ParseRegistry(name string, content []byte) (*Registry, error) {
	text, err := textfile.Decode(name, content)
	if err != nil {
		return nil, &Error{"REGISTRY_READ_FAILED", err.Error()}
	}
	entries, problem := registry.Parse(name, text)
	if problem != nil {
		return nil, &Error{problem.Code, problem.Message}
	}
	return &Registry{plumbing.Hold(entries)}, nil
}

// unlisted points out a tool whose name differs in a way that is easy to miss.
func (r *Registry) unlisted(tool string) string {
	twin := ""
	for listed := range plumbing.Of(r) {
		if strings.EqualFold(strings.TrimSpace(listed), strings.TrimSpace(tool)) {
			twin = max(twin, listed)
		}
	}
	if twin == "" {
		return "the registry does not list this tool"
	}
	return fmt.Sprintf("the registry lists %q, not %q; letter case and spaces count", twin, tool)
}
