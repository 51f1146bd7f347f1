// Package treepath reads paths as a tree has them: from its root, with slashes.
package treepath

import (
	"path"
	"strings"
)

// Stem is a file's name without its folder and its extension.
func Stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// IsUnder reports whether a file lies below a folder. An empty one is the root.
func IsUnder(dir, file string) bool {
	dir = path.Clean(dir)
	return dir == "." || strings.HasPrefix(file, dir+"/")
}
