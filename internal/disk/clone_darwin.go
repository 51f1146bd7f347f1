package disk

import "golang.org/x/sys/unix"

func cloneAtOnce(from, to string) error { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) }
