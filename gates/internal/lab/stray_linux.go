package lab

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// watchOpens starts to watch some folders. The function that it returns ends that, and lists the files in them that were opened.
func watchOpens(folders []string) func() []string {
	watcher, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return func() []string { return nil }
	}
	watched := map[uint32]string{}
	for _, folder := range folders {
		if id, err := unix.InotifyAddWatch(watcher, folder, unix.IN_OPEN); err == nil {
			watched[uint32(id)] = folder
		}
	}
	return func() (opened []string) {
		// Closing waits several milliseconds for the kernel.
		defer func() { go unix.Close(watcher) }()
		buffer := make([]byte, 64<<10)
		for {
			n, err := unix.Read(watcher, buffer)
			if err != nil {
				return opened
			}
			for events := buffer[:n]; len(events) > 0; {
				id, mask := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[4:])
				end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
				if mask&unix.IN_Q_OVERFLOW != 0 {
					return nil
				}
				opened = append(opened, watched[id]+"/"+strings.TrimRight(string(events[unix.SizeofInotifyEvent:end]), "\x00"))
				events = events[end:]
			}
		}
	}
}
