package inventory

import (
	"io/fs"
	"syscall"
)

func identify(_ string, info fs.FileInfo) (inode uint64, born int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Birthtimespec.Nano()
}

func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }
