//go:build unix && !linux

package background

func lowerDiskPriority() {}
