package install

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/host"
)

// A Hook is one of flow's entries in a host's settings.
type Hook struct {
	host.Installed
	// Off is the setting that keeps the host from running it, if there is one.
	Off *host.Switch
	// Unapproved says that the host skips it until the person approves it as it now is.
	Unapproved bool
}

// Find lists flow's hooks in all of a host's settings. An error is about a file that cannot be read.
func Find(root string, h *host.Host) (found []Hook, err error) {
	if h.Settings.Plugin != "" {
		return findPlugin(root, h), nil
	}
	files, faults := readAll(root, h)
	for _, file := range files {
		for _, hook := range hooksIn(file, h) {
			unapproved := h.Settings.Approved != nil && !h.Settings.Approved(files, hook)
			found = append(found, Hook{hook, h.Settings.Off(files, hook), unapproved})
		}
	}
	// A broken file is none of flow's business if the host is not used with flow.
	if err = faults.ofHooks; len(found) > 0 {
		err = cmp.Or(err, faults.ofSwitches)
	}
	return found, err
}

// inOwnFile lists the hooks in the file that flow writes.
func inOwnFile(root string, h *host.Host) (found []host.Installed) {
	for _, hook := range findPlugin(root, h) {
		found = append(found, hook.Installed)
	}
	file, _ := readFile(filepath.Join(root, h.Settings.File), host.Project)
	return append(found, hooksIn(file, h)...)
}

func hooksIn(file host.File, h *host.Host) (found []host.Installed) {
	var events map[string][]json.RawMessage
	// Keys of other shapes are the host's business.
	_ = json.Unmarshal(file.Object["hooks"], &events)
	for _, kind := range slices.Sorted(maps.Keys(h.Events)) {
		for place, element := range events[h.Events[kind]] {
			var outer group[json.RawMessage]
			_ = json.Unmarshal(element, &outer)
			for index, data := range append(outer.Hooks, element) {
				if hook := h.Settings.ReadEntry(data).Hook(); callsFlow(h, hook.Line) && !hook.Async {
					installed := host.Installed{Hook: hook, In: file, Kind: kind, Group: place, Index: index, Matcher: outer.Matcher}
					_ = json.Unmarshal(data, &installed.Keys)
					found = append(found, installed)
				}
			}
		}
	}
	return found
}

// Files lists every file in a repository that can hold or turn off a hook.
func Files() []string {
	files := host.HookFiles()
	for _, h := range host.All() {
		files = append(files, h.Settings.Switches...)
	}
	return files
}

// TakesHooksAway reports whether an edit of one of [Files] removes, alters or turns off a hook of flow's.
func TakesHooksAway(path string, before, after []byte) bool {
	return FootingOf(path, before).IsLostIn(FootingOf(path, after))
}

// A Footing is what flow's hooks rest on in one file. It holds only digests, since settings may hold secrets.
type Footing []string

// IsLostIn reports whether a later footing lacks a part of this one.
func (f Footing) IsLostIn(later Footing) bool {
	return slices.ContainsFunc(f, func(part string) bool { return !slices.Contains(later, part) })
}

// FootingOf reads one of [Files], which is empty if it is missing.
func FootingOf(path string, content []byte) (footing Footing) {
	add := func(parts ...any) {
		data, _ := json.Marshal(parts)
		footing = append(footing, fmt.Sprintf("%.8x", sha256.Sum256(data)))
	}
	file, _ := parseFile(path, host.Project, strings.TrimPrefix(string(content), byteOrderMark))
	for _, h := range host.All() {
		if !slices.Contains(projectFiles(h), path) {
			continue
		} else if h.Settings.Plugin != "" {
			if isPlugin(content) {
				add(content)
			}
			continue
		}
		hooks := hooksIn(file, h)
		for _, hook := range hooks {
			add(h.Name, hook.Kind, hook.Matcher, hook.Keys)
		}
		// flow's hooks may be in another file, such as the person's own.
		elsewhere := host.Installed{Hook: h.Settings.NewEntry(host.Call{Program: "flow", Arguments: "hook " + h.Name}).Hook(), Kind: host.Stop}
		if !slices.ContainsFunc(append(hooks, elsewhere), func(hook host.Installed) bool { return h.Settings.Off([]host.File{file}, hook) != nil }) {
			add(h.Name, "on")
		}
	}
	return footing
}

// Lines lists the commands by which a host's settings call flow.
func Lines(root string, h *host.Host) (lines []string) {
	found, _ := Find(root, h)
	for _, hook := range found {
		lines = append(lines, hook.Line)
	}
	return lines
}

// Timeout is how long caller lets the hook take that route's settings name for an event.
func Timeout(root string, route, caller *host.Host, kind host.Kind) time.Duration {
	if route.Settings.Plugin != "" {
		return route.DefaultTimeout
	}
	var timeouts []time.Duration
	found, _ := Find(root, route)
	for _, hook := range found {
		if hook.Kind == kind {
			timeouts = append(timeouts, cmp.Or(max(hook.Timeout, 0), caller.DefaultTimeout))
		}
	}
	if len(timeouts) == 0 {
		return caller.DefaultTimeout
	}
	return slices.Min(timeouts)
}

// InUse reports whether the repository or the machine shows signs of a host.
func InUse(root string, h *host.Host) bool {
	return slices.ContainsFunc(h.Settings.Signs, func(sign string) bool {
		_, err := os.Stat(filepath.Join(root, sign))
		return err == nil
	}) || slices.ContainsFunc(h.Settings.Programs, IsProgram)
}

// IsProgram reports whether a name or a path can be run.
func IsProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}
