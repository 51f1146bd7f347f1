//go:build unix

package testkit

import (
	"os"
	"syscall"
)

// nobody runs the server when the tests run as root, which Postgres refuses.
const nobody = 65534

func serverUser() *syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

func giveToServer(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}
