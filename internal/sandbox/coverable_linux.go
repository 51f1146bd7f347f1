package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/flow/flow/internal/disk"
)

// mostCovered bounds the time that mounting takes. What is left over stays read-only.
const mostCovered = 300

// Coverable lists the folders for [View.Covered], each before those inside it: the ones at the top of the file system
// and around the given paths that this user can write to.
func Coverable(paths []string) []string {
	var tops []string
	for _, path := range slices.Concat(paths, []string{"/dev/shm", "/var/tmp"}, subfolders("/")) {
		path, err := filepath.EvalSymlinks(path)
		if err != nil || !filepath.IsAbs(path) || isKernels(path) {
			continue
		}
		// An ordinary user's overlay cannot write below a folder of someone else's, unless that is its top.
		for parent := filepath.Dir(path); !isKernels(parent) && isOwn(path) && disk.Writable(parent); parent = filepath.Dir(path) {
			path = parent
		}
		if !slices.Contains(tops, path) {
			tops = append(tops, path)
		}
	}
	var covered []string
	for mounts := mountPoints(); len(tops) > 0 && len(covered) < mostCovered; tops = tops[1:] {
		holdsMount := slices.ContainsFunc(mounts, func(mount string) bool {
			_, inside := disk.Inside(tops[0], mount)
			return inside && mount != tops[0]
		})
		if info, err := os.Stat(tops[0]); err != nil || !info.IsDir() || !disk.Writable(tops[0]) {
			continue
		} else if holdsMount {
			// An overlay would hide that mount.
			tops = append(tops, subfolders(tops[0])...)
		} else {
			covered = append(covered, tops[0])
		}
	}
	slices.Sort(covered)
	return slices.Compact(covered)
}

func isKernels(path string) bool {
	top, _, _ := strings.Cut(path[1:], "/")
	return slices.Contains([]string{"", "proc", "sys", "dev"}, top) && !strings.HasPrefix(path, "/dev/shm")
}

func isOwn(path string) bool {
	var status unix.Stat_t
	return unix.Stat(path, &status) == nil && int(status.Uid) == os.Getuid()
}

func subfolders(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

func mountPoints() (paths []string) {
	table, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(table)) {
		// A space in a path is written \040.
		if path, err := strconv.Unquote(`"` + strings.ReplaceAll(strings.Fields(line)[1], `"`, `\"`) + `"`); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
