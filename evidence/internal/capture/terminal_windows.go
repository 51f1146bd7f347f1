package capture

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func openTerminal() (terminal, error) { return openPipe() }

// attributes hold the command until the watcher has it in its job, so that no child starts outside.
func (terminal) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
}

// A family is a command and all that it started, whether or not their parents live.
type family struct {
	leader *os.Process
	job    windows.Handle
}

func familyOf(leader *os.Process, _ string, w *watcher) family { return family{leader, w.job} }

func (f *family) terminate() { f.kill() }

// killGroup spares what has let go of the output, since Windows cannot tell it from a daemon such as Gradle's.
func (f *family) killGroup() {}

func (f *family) kill() {
	_ = windows.TerminateJobObject(f.job, 1)
	_ = f.leader.Kill()
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
