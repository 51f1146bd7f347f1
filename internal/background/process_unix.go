//go:build unix

package background

import "syscall"

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// lowerPriority names the group, which is the job's own, because on Linux a process's number means only one of its threads.
func lowerPriority() {
	if syscall.Getpgrp() == syscall.Getpid() {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 10)
		lowerDiskPriority()
	}
}
