package background

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/flow/flow/internal/disk"
)

// lookAround goes by each process's folder. The job's own are in a scratch copy, which may be shown at the work tree's path.
func lookAround(s Slot) (seen sight) {
	home, _ := filepath.EvalSymlinks(filepath.Dir(filepath.Dir(s.prefix)))
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid := entry.Name()
		dir, err := os.Readlink("/proc/" + pid + "/cwd")
		if err != nil {
			continue
		}
		_, inTree := disk.Inside(s.root, dir)
		if _, inStore := disk.Inside(home, dir); !inTree && !inStore {
			continue
		}
		if isOwn(pid) {
			seen.network = seen.network || hasNetworkSocket(pid)
		} else if line, _ := os.ReadFile("/proc/" + pid + "/cmdline"); inTree && len(line) > 0 {
			seen.others = append(seen.others, strings.Split(strings.TrimRight(string(line), "\x00"), "\x00"))
		}
	}
	return seen
}

// isOwn is also true of a process that ends while it is being looked at.
func isOwn(pid string) bool {
	for self := strconv.Itoa(os.Getpid()); pid != self; {
		if pid == "0" || pid == "1" {
			return false
		}
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		// After the name in brackets come state and parent.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 2 {
			return !os.IsPermission(err)
		}
		pid = string(fields[1])
	}
	return true
}

func hasNetworkSocket(pid string) bool {
	dir := "/proc/" + pid + "/fd/"
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if target, _ := os.Readlink(dir + entry.Name()); !strings.HasPrefix(target, "socket:") {
			return false
		}
		protocol := make([]byte, 32)
		_, err := unix.Getxattr(dir+entry.Name(), "system.sockprotoname", protocol)
		return errors.Is(err, unix.ENOTSUP) || bytes.HasPrefix(protocol, []byte("TCP")) || bytes.HasPrefix(protocol, []byte("UDP"))
	})
}

// lowerDiskPriority takes the last place among ordinary processes. The idle class could starve a test into its timeout.
func lowerDiskPriority() {
	const ofGroup, bestEffortLast = 2, 2<<13 | 7
	_, _, _ = unix.Syscall(unix.SYS_IOPRIO_SET, ofGroup, 0, bestEffortLast)
}
