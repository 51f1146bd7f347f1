package state

import (
	"github.com/flow/flow/gates/state/internal/registry"
	"github.com/flow/flow/internal/textfile"
)

const maxRegistrySize = 64 << 20

// A Registry says, for each tool, what a call of it should have left in the database.
type Registry struct{ entries map[string]*registry.Entry }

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
	return &Registry{entries}, nil
}

// Has reports whether the registry lists a tool.
func (r *Registry) Has(toolID string) bool { return r.entries[toolID] != nil }
