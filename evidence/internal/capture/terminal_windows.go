package capture

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func openTerminal() (terminal, error) { return openPipe() }

func (terminal) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// A family is a command and all that it started.
type family struct {
	leader *os.Process
}

func familyOf(leader *os.Process, _ string) family { return family{leader} }

func (f *family) terminate() { f.kill() }
func (f *family) killGroup() {}

func (f *family) kill() {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(f.leader.Pid)).Run()
	_ = f.leader.Kill()
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// Shell is the argument list that runs a shell command: with the sh of Git for Windows, if it is on the PATH.
func Shell(command string) []string {
	if sh, err := exec.LookPath("sh"); err == nil {
		return []string{sh, "-c", command}
	}
	return []string{"cmd", "/C", command}
}
