//go:build unix

package capture

import (
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Runners cut their failure lines to the window's width.
var window = pty.Winsize{Rows: 200, Cols: 400}

func openTerminal() (terminal, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return openPipe()
	}
	if err := configure(slave); err != nil {
		_, _ = master.Close(), slave.Close()
		return openPipe()
	}
	return terminal{master, slave, "pty"}, nil
}

func configure(slave *os.File) error {
	if err := pty.Setsize(slave, &window); err != nil {
		return err
	}
	fd := int(slave.Fd())
	modes, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	// Without output processing the bytes are kept as written, and more cheaply.
	modes.Oflag &^= unix.OPOST
	// A prompt that opens /dev/tty reads nothing at once, in place of waiting.
	modes.Lflag &^= unix.ICANON | unix.ECHO
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 0, 0
	return unix.IoctlSetTermios(fd, setTermios, modes)
}

// With a controlling terminal, the kernel hangs up on the command if flow itself is killed.
func (t terminal) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Setctty: t.kind == "pty", Ctty: 2}
}

// A family is a command and all that it started.
type family struct {
	leader *os.Process
	tag    string
	// strays are remembered, because ending their parents hides where they came from.
	strays []int
}

func (f *family) terminate() { f.signal(syscall.SIGTERM) }
func (f *family) kill()      { f.signal(syscall.SIGKILL) }
func (f *family) killGroup() { _ = syscall.Kill(-f.leader.Pid, syscall.SIGKILL) }

func (f *family) signal(signal syscall.Signal) {
	f.strays = append(f.strays, descendants(f.leader.Pid, f.tag)...)
	_ = syscall.Kill(-f.leader.Pid, signal)
	for _, pid := range f.strays {
		_ = syscall.Kill(pid, signal)
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Shell is the argument list that runs a shell command.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }
