package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/disk"
)

// An Environment is a list of NAME=value pairs.
type Environment []string

// Get returns a variable's last value.
func (e Environment) Get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Expand resolves ~ and $NAME, and anchors a relative path at base. An unset variable gives "".
func (e Environment) Expand(path, base string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "$HOME" + path[1:]
	}
	unset := false
	path = os.Expand(path, func(name string) string {
		value := e.Get(name)
		unset = unset || value == ""
		return value
	})
	if unset || !filepath.IsAbs(path) && base == "" {
		return ""
	}
	return disk.Abs(base, path)
}

// First returns the first of the alternatives, written "a|b", that is set.
func (e Environment) First(alternatives string) string {
	for path := range strings.SplitSeq(alternatives, "|") {
		if path = e.Expand(path, ""); path != "" {
			return path
		}
	}
	return ""
}
