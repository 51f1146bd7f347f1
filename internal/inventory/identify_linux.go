package inventory

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func identify(path string, info fs.FileInfo) (inode uint64, born int64) {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) == nil && stat.Mask&unix.STATX_BTIME != 0 {
		born = stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
	}
	return info.Sys().(*syscall.Stat_t).Ino, born
}

func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }
