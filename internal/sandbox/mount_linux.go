package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

func (p Plan) mount() error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	if p.View != nil {
		err = p.View.mount()
	} else {
		err = p.mountReadOnly()
	}
	// The old working folder lies beneath the new mounts.
	return cmp.Or(err, os.Chdir(here))
}

func (p Plan) mountReadOnly() error {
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
	return dropMountRight()
}

// dropMountRight keeps the command from undoing the mounts.
func dropMountRight() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := errors.Join(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0), unix.Capget(&header, &sets[0])); err != nil {
		return err
	}
	sets[0].Inheritable = 0
	return unix.Capset(&header, &sets[0])
}
