package install

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/textfile"
)

// A Hook is one of flow's entries that a host will run.
type Hook struct {
	host.Hook
	File string
	Kind host.Kind
	// Disabled says that one of the host's files turns all hooks off.
	Disabled bool
}

// maxSettings is the limit for a host's settings file.
const maxSettings = 8 << 20

// Find lists flow's hooks in a host's project and personal settings. An error is about a file that cannot be read.
func Find(root string, h *host.Host) (found []Hook, err error) {
	if h.Settings.Plugin != "" {
		return findPlugin(root, h), nil
	}
	var paths []string
	for _, file := range append([]string{h.Settings.File}, h.Settings.Others...) {
		paths = append(paths, filepath.Join(root, file))
	}
	if home, err := os.UserHomeDir(); err == nil && home != root {
		for _, file := range h.Settings.Personal {
			paths = append(paths, filepath.Join(home, file))
		}
	}
	disabled := false
	for _, path := range paths {
		settings, readErr := readSettings(path)
		err = cmp.Or(err, readErr)
		disabled, found = disabled || h.Settings.Disabled(settings), append(found, hooksIn(settings, path, h)...)
	}
	for i := range found {
		found[i].Disabled = disabled
	}
	return found, err
}

func hooksIn(settings host.Object, path string, h *host.Host) (found []Hook) {
	var events map[string][]json.RawMessage
	// Keys of other shapes are the host's business.
	_ = json.Unmarshal(settings["hooks"], &events)
	for kind, name := range h.Events {
		for _, element := range events[name] {
			for _, entry := range entriesIn(h, element) {
				if hook := entry.Hook(); callsFlow(h, hook.Line) && !hook.Async {
					found = append(found, Hook{Hook: hook, File: path, Kind: kind})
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

// TakesHooksAway reports whether an edit of one of [Files] removes or alters a hook of flow's, or turns all hooks off.
func TakesHooksAway(path string, before, after []byte) bool {
	old, _ := parseSettings(path, strings.TrimPrefix(string(before), byteOrderMark))
	now, _ := parseSettings(path, strings.TrimPrefix(string(after), byteOrderMark))
	return slices.ContainsFunc(host.All(), func(h *host.Host) bool {
		if h.Settings.Plugin != "" {
			return path == h.Settings.File && isPlugin(before)
		}
		kept := hooksIn(now, path, h)
		lost := slices.ContainsFunc(hooksIn(old, path, h), func(hook Hook) bool { return !slices.Contains(kept, hook) })
		return lost || h.Settings.Disabled(now) && !h.Settings.Disabled(old)
	})
}

func readSettings(path string) (s host.Object, _ error) {
	if _, err := os.Stat(path); err != nil {
		return s, nil
	}
	text, err := textfile.Read(path, maxSettings)
	if err != nil || strings.TrimSpace(text) == "" {
		return s, err
	}
	return parseSettings(path, text)
}

func parseSettings(path, text string) (s host.Object, _ error) {
	standard, err := hujson.Standardize([]byte(text))
	if err != nil {
		return s, notJSON(path, err)
	}
	_ = json.Unmarshal(standard, &s)
	return s, nil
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
