//go:build !linux

package lab

// watchOpens sees nothing where the system does not report reading.
func watchOpens([]string) func() []string { return func() []string { return nil } }
