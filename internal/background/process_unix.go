//go:build unix

package background

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// CloseInherited closes what the host left open for its hook, since it may be waiting for the end of a pipe.
// All that this process has opened itself is marked to close on exec.
func CloseInherited() {
	for fd := 3; fd < 1024; fd++ {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}

// lowerPriority names the group, which is the job's own, because on Linux a process's number means only one of its threads.
func lowerPriority() {
	if syscall.Getpgrp() == syscall.Getpid() {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 10)
		lowerDiskPriority()
	}
}
