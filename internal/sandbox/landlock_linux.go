package sandbox

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// LandlockVersion is the ABI version, or 0.
func LandlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if _, err := os.Stat(self); errno != 0 || err != nil {
		return 0
	}
	return int(version)
}

// restrict calls the kernel itself: the thread is about to exec, so the others need no restricting,
// and the library that reaches them all brings in cgo.
func (p Plan) restrict() error {
	forFiles := uint64(unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	if LandlockVersion() >= 3 {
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
