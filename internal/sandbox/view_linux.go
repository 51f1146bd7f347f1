package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func (v *View) mount() error {
	readOnly, writable := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}, unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}
	if err := cmp.Or(bind(v.Own, v.Own), unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &readOnly),
		unix.MountSetattr(unix.AT_FDCWD, v.Own, 0, &writable)); err != nil {
		return err
	}
	for _, kernel := range []string{"/proc", "/dev/mqueue"} {
		_ = unix.MountSetattr(unix.AT_FDCWD, kernel, 0, &writable) // It may be absent, or read-only for everyone.
	}
	if err := os.MkdirAll(v.Layers, 0o700); err != nil {
		return err
	}
	// Each overlay hides the paths below it, so all are opened first.
	own, layers, lower, sockets := hold(v.Own), hold(v.Layers), holdAll(v.Covered), holdAll(listening())
	var failures []error
	for _, folder := range v.Covered {
		layer := fmt.Sprintf("%s/%.8x", layers, sha256.Sum256([]byte(folder)))
		if err := cover(folder, lower[folder], layer); err != nil {
			// The folder stays read-only.
			failures = append(failures, fmt.Errorf("%s: %w", folder, err))
		}
	}
	if len(failures) == len(v.Covered) {
		return errors.Join(failures...)
	}
	// An overlay shows a socket that nobody listens on, such as Postgres's in /tmp.
	for path, socket := range sockets {
		_ = bind(socket, path) // The server may have gone.
	}
	if err := bind(own, v.Own); err != nil {
		return err
	}
	for _, b := range v.Binds {
		kept := holdAll(b.Kept)
		err := bind(b.From, b.To)
		for _, path := range b.Kept {
			err = cmp.Or(err, bind(kept[path], path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cover mounts an overlay on a folder, whose content is at lower.
func cover(folder, lower, layer string) error {
	info, err := os.Stat(lower)
	if err != nil {
		return err
	}
	// A volatile overlay never waits for the disk, and its work folder cannot be used twice.
	upper := layer + "/upper"
	if err := os.MkdirAll(upper, 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(layer, "work")
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	_ = os.Chown(upper, int(owner.Uid), int(owner.Gid)) // Only root can.
	if err := os.Chmod(upper, info.Mode()|0o700); err != nil {
		return err
	}
	return unix.Mount("overlay", folder, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", lower, upper, work))
}

func bind(from, to string) error {
	if err := unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return fmt.Errorf("%s: %w", to, err)
	}
	return nil
}

// hold gives a name for a path that outlasts later mounts, and that has no comma or colon to upset their options.
func hold(path string) string {
	file, _ := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0) // The name of -1 leads nowhere, which its user reports.
	return fmt.Sprintf("/proc/self/fd/%d", file)
}

func holdAll(paths []string) map[string]string {
	held := map[string]string{}
	for _, path := range paths {
		if held[path] == "" {
			held[path] = hold(path)
		}
	}
	return held
}

// listening lists the sockets in the file system that are in use.
func listening() (sockets []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); named {
			if info, err := os.Stat("/" + path); err == nil && info.Mode()&fs.ModeSocket != 0 {
				sockets = append(sockets, filepath.Join("/", path))
			}
		}
	}
	return sockets
}
