//go:build unix

package capture

import (
	"os"
	"slices"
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

func (t terminal) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Setctty: t.kind == "pty", Ctty: 2}
}

// A family is a command and all that it started.
type family struct {
	// leader is 0 if flow died before it could tell the watcher.
	leader int
	tag    string
	// strays are remembered, because ending their parents hides where they came from.
	strays []int
}

func familyOf(leader *os.Process, tag string, _ *watcher) family {
	return family{leader: leader.Pid, tag: tag}
}

func (f *family) terminate() { f.signal(syscall.SIGTERM) }
func (f *family) killGroup() { f.signalGroup(syscall.SIGKILL) }

// kill stops them all first, so that none can start another unseen.
func (f *family) kill() {
	const mostRounds = 10
	for round, known := 0, -1; round < mostRounds && known < len(f.strays); round++ {
		known = len(f.strays)
		f.signal(syscall.SIGSTOP)
	}
	f.signal(syscall.SIGKILL)
}

func (f *family) signal(signal syscall.Signal) {
	f.strays = slices.Compact(slices.Sorted(slices.Values(append(f.strays, descendants(f.leader, f.tag)...))))
	f.signalGroup(signal)
	for _, pid := range f.strays {
		_ = syscall.Kill(pid, signal)
	}
}

func (f *family) signalGroup(signal syscall.Signal) {
	if f.leader > 1 {
		_ = syscall.Kill(-f.leader, signal)
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
