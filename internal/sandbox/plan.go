// Package sandbox starts a command that cannot write everywhere. The program runs itself again, limits that process, and becomes the command.
package sandbox

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// A Plan is what the re-executed child applies to itself.
type Plan struct {
	// Writable is all that Landlock lets the command change.
	Writable []string
	// ReadOnly folders are mounted so, and those of Reopened, which lie inside them, are writable again.
	ReadOnly, Reopened []string
	// View, if set, takes the place of the others.
	View *View
}

// A View is a file system in which a command's writes reach only one folder. The others are set aside or refused.
type View struct {
	// Own is that folder.
	Own string
	// Covered folders seem writable. What is written to them goes to Layers, a folder in Own, where the next command finds it.
	Covered []string
	Layers  string
	// Binds are made in order, after the rest.
	Binds []Bind
}

// A Bind shows a file or a folder in the place of another. What lies at one of the Kept paths stays in sight.
type Bind struct {
	From, To string
	Kept     []string
}

// Works tries the plan, since no setting tells whether this user may apply it here.
func (p Plan) Works() bool {
	argv, err := p.Command(nil)
	return err == nil && exec.Command(argv[0], argv[1:]...).Run() == nil
}

// Devices leaves out the disks, which root could write any file through.
func Devices() []string {
	paths := []string{"/dev/pts", "/dev/shm", "/dev/mqueue", "/dev/dri", "/dev/net"}
	for _, name := range strings.Fields("null zero full random urandom tty ptmx fuse kvm kfd dxg") {
		paths = append(paths, "/dev/"+name)
	}
	gpus, _ := filepath.Glob("/dev/nvidia*")
	return append(paths, gpus...)
}
