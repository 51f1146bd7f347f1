package inventory

import (
	"io/fs"
	"syscall"
)

func identify(_ string, info fs.FileInfo) (inode uint64, born int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Birthtimespec.Nano()
}
