//go:build unix

package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// ChangeTime is a file's ctime, or that of the link that leads to it if that is later.
func ChangeTime(file string) time.Time {
	var link, target unix.Stat_t
	if unix.Lstat(file, &link) != nil {
		return time.Time{}
	} else if link.Mode&unix.S_IFMT == unix.S_IFLNK && unix.Stat(file, &target) == nil && target.Ctim.Nano() > link.Ctim.Nano() {
		return time.Unix(target.Ctim.Unix())
	}
	return time.Unix(link.Ctim.Unix())
}
