//go:build !linux

package testkit

import "testing"

// InOwnNetwork needs Linux.
func InOwnNetwork(t *testing.T) bool {
	t.Helper()
	Missing(t, "a network namespace of its own")
	return false
}
