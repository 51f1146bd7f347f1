package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// self stays valid when the program is replaced on disk during a run.
	self = "/proc/self/exe"
	// asChild and asNested are the first argument of the re-executed program.
	asChild, asNested = "--flow-confined", "--flow-confined-nested"
	// cannotRun is the shell's status for a command that could not be executed.
	cannotRun = 126
)

// The child is caught here so that any program that links this package can confine, test binaries included.
func init() {
	if len(os.Args) > 2 && (os.Args[1] == asChild || os.Args[1] == asNested) {
		if err := child(os.Args[1] == asNested, os.Args[2], os.Args[3:]); err != nil {
			fmt.Fprintf(os.Stderr, "flow: cannot confine the command: %v; `confine: {enabled: false}` in flow.yml, or FLOW_ISOLATION=copy "+
				"for a scratch copy, runs it unconfined\n", err)
			os.Exit(cannotRun)
		}
		syscall.Exit(0)
	}
}

// Command gives the arguments that run argv under the plan.
func (p Plan) Command(argv []string) ([]string, error) {
	p.Writable = slices.DeleteFunc(p.Writable, func(path string) bool { return !filepath.IsAbs(path) })
	encoded, err := json.Marshal(p)
	return append([]string{self, asChild, string(encoded)}, argv...), err
}

// child restricts its thread and becomes the command. With no command, it only tries the restrictions.
func child(nested bool, encoded string, argv []string) error {
	runtime.LockOSThread()
	var p Plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if len(p.ReadOnly) > 0 || p.View != nil {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil && !nested {
			return inUserNamespace()
		} else if err != nil {
			return err
		}
		if err := p.mount(); err != nil {
			return fmt.Errorf("mounting: %w", err)
		}
	}
	restrict := p.restrict
	if p.View != nil {
		// An ordinary user's command must not inherit the rights that mounting took.
		restrict = func() error { return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) }
	}
	if err := restrict(); err != nil || len(argv) == 0 {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, argv, os.Environ())
}

// inUserNamespace starts over where an ordinary user may mount. A process with threads cannot move there itself.
func inUserNamespace() error {
	cmd := exec.Command(self, append([]string{asNested}, os.Args[2:]...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER},
		Pdeathsig:   unix.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
	}
	// The command gets these itself, as one of the process group, and may want time to clean up.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		syscall.Exit(128 + int(status.Signal()))
	}
	syscall.Exit(cmd.ProcessState.ExitCode())
	return nil
}
