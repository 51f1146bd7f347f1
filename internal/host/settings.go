package host

import "time"

// Settings say where and how a host keeps its hooks.
type Settings struct {
	// File is the one that flow writes, from the repository's root. Others and Personal (from the home folder) are read too.
	File             string
	Others, Personal []string
	// Switches are files that hold no hook but can turn them off.
	Switches []string
	// Signs in the repository, or one of Programs on the PATH, show that the host is in use.
	Signs, Programs []string
	// Approval says what the host will ask for, after its title. Approved, if set, looks up whether a file's hooks have it.
	Approval string
	Approved func(file string) bool

	// Plugin is the source of File, for a host that loads a script. The fields below are for a host that reads JSON.
	Plugin string
	// Grouped says that entries sit in a group's own "hooks" list, and Versioned that the file needs "version": 1.
	Grouped, Versioned bool
	NewEntry           func(Call) Entry
	ReadEntry          func([]byte) Entry
	// Disabled reports whether a file turns all hooks off.
	Disabled func(Object) bool
}

// HookFiles lists the files in a repository in which hosts look for hooks.
func HookFiles() (files []string) {
	for _, h := range All() {
		files = append(append(files, h.Settings.File), h.Settings.Others...)
	}
	return files
}

// A Call is how a host is to call flow for one event.
type Call struct {
	Kind Kind
	// Event is the host's name for it. Program and Arguments are shell text.
	Event, Program, Arguments string
	Timeout                   time.Duration
	// Waits asks for the hook of [ByStatus].
	Waits bool
}

// Some hosts take status 2 or 127 for a block, so a flow that is missing or has crashed would trap the agent.
func (c Call) line() string {
	if c.Waits {
		return c.Program + " " + c.Arguments + " --wait; test $? != 1 || exit 2"
	}
	return c.Program + " " + c.Arguments + " || exit 1"
}

// An Entry is one hook in a host's JSON. Entries can be compared with ==.
type Entry interface{ Hook() Hook }

// A Hook is what an entry says.
type Hook struct {
	Line string
	// Timeout is zero if the entry sets none.
	Timeout time.Duration
	// Async says that the host does not wait for the hook, and drops its answer.
	Async bool
}

func readEntry[E Entry](data []byte) Entry { return unmarshal[E](data) }

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
