package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"unsafe"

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
			fmt.Fprintf(os.Stderr, "flow: cannot confine the command: %v; `confine: {enabled: false}` in flow.yml runs it unconfined\n", err)
			os.Exit(cannotRun)
		}
		syscall.Exit(0)
	}
}

func (p plan) command(argv []string) ([]string, error) {
	p.Writable = slices.DeleteFunc(p.Writable, func(path string) bool { return !filepath.IsAbs(path) })
	encoded, err := json.Marshal(p)
	return append([]string{self, asChild, string(encoded)}, argv...), err
}

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if _, err := os.Stat(self); errno != 0 || err != nil {
		return 0
	}
	return int(version)
}

var canMount = sync.OnceValue(func() bool {
	argv, err := plan{ReadOnly: []string{"/tmp"}}.command(nil)
	return err == nil && exec.Command(argv[0], argv[1:]...).Run() == nil
})

// child restricts its thread and becomes the command. With no command, it only tries the restrictions.
func child(nested bool, encoded string, argv []string) error {
	runtime.LockOSThread()
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if len(p.ReadOnly) > 0 {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil && !nested {
			return inUserNamespace()
		} else if err != nil {
			return err
		}
		if err := p.mount(); err != nil {
			return fmt.Errorf("mounting: %w", err)
		}
	}
	if err := p.restrict(); err != nil || len(argv) == 0 {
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
		Cloneflags: unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}, Pdeathsig: unix.SIGKILL,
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

func (p plan) mount() error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	paths := slices.Concat(p.ReadOnly, p.Reopened)
	slices.Sort(paths) // A folder comes before what it holds.
	for _, path := range slices.Compact(paths) {
		change, reach := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}, uint(unix.AT_RECURSIVE)
		if !slices.Contains(p.ReadOnly, path) {
			change, reach = unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}, 0
		}
		if err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		} else if err := unix.MountSetattr(unix.AT_FDCWD, path, reach, &change); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	// The old working folder lies beneath the new mounts, and the command must not be able to undo them.
	return errors.Join(os.Chdir(here), dropMountRight())
}

func dropMountRight() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := errors.Join(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0), unix.Capget(&header, &sets[0])); err != nil {
		return err
	}
	sets[0].Inheritable = 0
	return unix.Capset(&header, &sets[0])
}

// restrict calls the kernel itself: the thread is about to exec, so the others need no restricting,
// and the library that reaches them all brings in cgo.
func (p plan) restrict() error {
	forFiles := uint64(unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	if landlockVersion() >= 3 {
		forFiles |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	forFolders := forFiles | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM
	handled := unix.LandlockRulesetAttr{Handled_access_fs: forFolders | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled.Handled_access_fs), 0)
	if errno != 0 {
		return errno
	}
	for _, path := range p.Writable {
		var status unix.Stat_t
		file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil || unix.Fstat(file, &status) != nil {
			continue
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: forFiles, Parent_fd: int32(file)}
		if status.Mode&unix.S_IFMT == unix.S_IFDIR {
			rule.Allowed_access = forFolders
		}
		_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		if _ = unix.Close(file); errno != 0 && errno != unix.EBADFD {
			return fmt.Errorf("%s: %w", path, errno)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
