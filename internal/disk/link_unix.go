//go:build !windows

package disk

import "os"

// Link makes a symbolic link.
func Link(target, name string) error { return os.Symlink(target, name) }
