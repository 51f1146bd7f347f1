package testkit

import "syscall"

func serverUser() *syscall.SysProcAttr { return nil }
