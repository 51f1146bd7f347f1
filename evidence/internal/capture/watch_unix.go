//go:build unix

package capture

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// sweepFlag makes this program end a command's family, and do nothing else.
const sweepFlag = "--flow-end-orphans"

// watchScript waits for the end of its input, which comes only if flow dies. A shell waits more cheaply than a second flow would.
// It ends the process group itself in case the program can no longer be started.
const watchScript = `read leader; read never; "$0" ` + sweepFlag + ` "$1" "$leader"; [ -z "$leader" ] || kill -s KILL -- "-$leader"`

func init() {
	if len(os.Args) == 4 && os.Args[1] == sweepFlag && strings.HasPrefix(os.Args[2], tagPrefix) {
		leader, _ := strconv.Atoi(os.Args[3])
		orphans := family{leader: leader, tag: os.Args[2]}
		orphans.terminate()
		time.Sleep(drainGrace)
		orphans.kill()
		os.Exit(0)
	}
}

// A watcher ends a command and all that it started if flow is killed.
type watcher struct {
	shell    *exec.Cmd
	lifeline *os.File
}

// watch starts before the command, so that there is no moment at which that is unwatched.
func watch(tag string, term terminal) (*watcher, error) {
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	program, _ := os.Executable()
	shell := exec.Command("/bin/sh", "-c", watchScript, program, tag)
	// Holding the terminal puts off the hangup, which would end the parents by which the other processes are found.
	shell.Dir, shell.Stdin, shell.ExtraFiles = "/", input, []*os.File{term.reader}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := shell.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	return &watcher{shell, lifeline}, nil
}

func (w *watcher) follow(leader int) { _, _ = fmt.Fprintln(w.lifeline, leader) }

func (w *watcher) dismiss() {
	_ = w.shell.Process.Kill()
	_ = w.shell.Wait()
	_ = w.lifeline.Close()
}
