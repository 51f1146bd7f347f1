package background

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A Role is what the flow program, and no other caller of the hook, says about the background.
type Role struct {
	// Command starts a job. Without it there is none.
	Command []string
	// IsJob says that this process is one, and that its input is the job's order.
	IsJob bool
	// Waits says that the host does not wait for this call, which is to wait for the job's result.
	Waits bool
}

// ErrWake is how a call that waits says that the agent must be woken.
var ErrWake = errors.New("the work was rejected in the background")

// Allowed reports whether the environment leaves jobs on.
func Allowed() bool { return !strings.EqualFold(os.Getenv("FLOW_BACKGROUND"), "off") }

// Start starts a job that outlives this process, and returns the run that it names on its first line of output.
// The order may hold secrets, so it goes through a pipe.
func Start(command []string, dir string, order []byte) (run string, err error) {
	child := exec.Command(command[0], command[1:]...)
	child.Dir, child.Stdin, child.SysProcAttr = dir, bytes.NewReader(order), detached()
	output, err := child.StdoutPipe()
	if err != nil {
		return "", err
	} else if err := child.Start(); err != nil {
		return "", err
	}
	late := time.AfterFunc(2*patience, func() { _ = child.Process.Kill() })
	defer late.Stop()
	line, err := bufio.NewReader(output).ReadString('\n')
	go func() { _ = child.Wait() }()
	return strings.TrimSpace(line), err
}
