package host

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/flow/flow/internal/lists"
)

// Settings say where and how a host keeps its hooks.
type Settings struct {
	// File is the one that flow writes, from the repository's root. Others are read too.
	File   string
	Others []string
	// Switches are more files in the repository that can turn hooks off.
	Switches []string
	// Personal and Managed, if set, list the files that the repository's override, and those that override them.
	Personal, Managed func() []string
	// FromMainCheckout says that in a linked work tree the host reads the main checkout's File.
	FromMainCheckout bool
	// Signs in the repository, or one of Programs on the PATH, show that the host is in use.
	Signs, Programs []string
	// Approval says what the host will ask for, after its title. Approved, if set, looks up whether a hook has it.
	Approval string
	Approved func([]File, Installed) bool
	// Shell runs the hooks, and is the user's own if empty. On Windows it is PowerShell, unless GitBash is set.
	Shell   string
	GitBash bool
	// withPayload is for a host that adds the payload to the line, in place of writing it to stdin.
	withPayload func(line, payload string, inPowerShell bool) string

	// Plugin is the source of File, for a host that loads a script. The fields below are for a host that reads JSON.
	Plugin string
	// Grouped says that entries sit in a group's own "hooks" list, and Versioned that the file needs "version": 1.
	Grouped, Versioned bool
	NewEntry           func(Call) Entry
	ReadEntry          func([]byte) Entry
	// Off finds a setting that keeps a hook from running. Later files override earlier ones.
	Off func([]File, Installed) *Switch
}

// HookFiles lists the files in a repository in which hosts look for hooks.
func HookFiles() (files []string) {
	for _, h := range All() {
		files = append(append(files, h.Settings.File), h.Settings.Others...)
	}
	return files
}

// A Scope says whose a settings file is.
type Scope int

// The scopes.
const (
	Project Scope = iota
	Personal
	Managed
)

// A File is a settings file that has been read. One in TOML has the same tree in JSON.
type File struct {
	Path  string
	Scope Scope
	Object
}

// An Entry is one hook in a host's JSON. Entries can be compared with ==.
type Entry interface{ Hook() Hook }

// A Hook is what an entry says.
type Hook struct {
	// PowerShell is the line for Windows, if that has one of its own.
	Line, PowerShell string
	Name             string
	// Timeout is zero if the entry sets none.
	Timeout time.Duration
	// Async says that the host does not wait for the hook, and drops its answer.
	Async bool
}

// An Installed is a hook in its place.
type Installed struct {
	Hook
	In   File
	Kind Kind
	// Group and Index count from 0, in the event's list and in the group's.
	Group, Index int
	// Matcher is the group's, and Keys are all of the entry's.
	Matcher string
	Keys    map[string]any
}

// A Switch is a setting that turns a hook off.
type Switch struct{ File, Setting string }

// at follows keys down from the top of a file.
func (f File) at(keys ...string) json.RawMessage {
	object := f.Object
	for _, key := range keys[:len(keys)-1] {
		object = object.object(key)
	}
	return object[keys[len(keys)-1]]
}

// switchedBy finds the last file that sets some keys, if it gives them the value that is off.
func switchedBy(files []File, off bool, setting string, keys ...string) *Switch {
	for _, file := range slices.Backward(files) {
		if value := unmarshal[*bool](file.at(keys...)); value != nil && *value == off {
			return &Switch{file.Path, setting}
		} else if value != nil {
			break
		}
	}
	return nil
}

func allHooksOff(files ...File) *Switch {
	return switchedBy(files, true, "disableAllHooks", "disableAllHooks")
}

// onlyManaged finds an administrator's setting that allows no other hooks than the administrator's.
func onlyManaged(files []File, hook Installed, key string) *Switch {
	if hook.In.Scope == Managed {
		return nil
	}
	return switchedBy(inScope(files, Managed), true, key, key)
}

func inScope(files []File, scope Scope) []File {
	return lists.Filter(files, func(file File) bool { return file.Scope == scope })
}

// inHome lists files in the folder that a variable names, or else in a folder of the user's home.
func inHome(variable, folder string, names ...string) (paths []string) {
	home, err := os.UserHomeDir()
	if err != nil && os.Getenv(variable) == "" {
		return nil
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, folder)), name))
	}
	return paths
}

// inSystem gives a file's path in this system's folder. That of Windows starts with a variable.
func inSystem(linux, macOS, windows, name string) string {
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(macOS, name)
	case "windows":
		return filepath.Join(os.ExpandEnv(windows), name)
	}
	return filepath.Join(linux, name)
}

func readEntry[E Entry](data []byte) Entry { return unmarshal[E](data) }

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
