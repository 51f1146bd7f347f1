//go:build !linux && !darwin

package inventory

import "io/fs"

func identify(string, fs.FileInfo) (inode uint64, born int64) { return 0, 0 }

func changeTime(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
