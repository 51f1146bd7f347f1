package testkit

import "syscall"

func serverUser() *syscall.SysProcAttr { return nil }

func giveToServer(string) error { return nil }
