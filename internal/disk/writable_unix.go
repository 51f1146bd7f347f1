//go:build unix

package disk

import "golang.org/x/sys/unix"

// Writable reports whether this user may change a file or a folder.
func Writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
