package lab

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
)

// moves says where each of the user's folders is for a command in a copy. One that maps to itself stays.
type moves map[string]string

// path follows the move of the nearest folder.
func (m moves) path(path string) string {
	for folder := path; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if to, moved := m[folder]; moved {
			return to + path[len(folder):]
		}
	}
	return path
}

// follow is path, also for one that reaches a moved folder through a link.
func (m moves) follow(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil && m.path(path) == path && m.path(real) != real {
		return m.path(real)
	}
	return m.path(path)
}

// text moves each path that a text holds.
func (m moves) text(text string) string {
	// The longest comes first, and so wins.
	folders := slices.SortedFunc(maps.Keys(m), func(a, b string) int { return len(b) - len(a) })
	folders = lists.Filter(folders, func(folder string) bool { return strings.Contains(text, folder) })
	if len(folders) == 0 {
		return text
	}
	continuesName := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.In(rune(text[i]), unicode.Letter, unicode.Digit) || strings.ContainsRune("._-+@~", rune(text[i])))
	}
	var moved strings.Builder
	for i := 0; i < len(text); {
		at := slices.IndexFunc(folders, func(folder string) bool {
			return strings.HasPrefix(text[i:], folder) && !continuesName(i-1) && !continuesName(i+len(folder))
		})
		if at < 0 {
			moved.WriteByte(text[i])
			i++
		} else {
			moved.WriteString(m[folders[at]])
			i += len(folders[at])
		}
	}
	return moved.String()
}

// environment moves the paths in variables. flow's own variables stay.
func (m moves) environment(env []string) []string {
	return lists.Map(env, func(pair string) string {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "FLOW_") {
			return pair
		}
		entries := lists.Map(strings.Split(value, string(os.PathListSeparator)), func(entry string) string {
			if moved := m.text(entry); moved != entry || !filepath.IsAbs(entry) {
				return moved
			}
			return m.follow(entry)
		})
		return name + "=" + strings.Join(entries, string(os.PathListSeparator))
	})
}

// file moves the paths in a script or a setting.
func (m moves) file(path string, entry fs.DirEntry) error {
	const largestScript = 1 << 20
	info, err := entry.Info()
	if err != nil || info.Size() > largestScript {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return err
	}
	if moved := m.text(string(content)); moved != string(content) {
		return disk.Write(path, []byte(moved), info.Mode())
	}
	return nil
}
