package python

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// mypyEnv gives mypy another cache in a copy, and where the user's may be stale. It knows a file by its size and its time in seconds.
func mypyEnv(p *eco.Place, sources []string, edits []eco.Edit) ([]string, error) {
	if !p.IsCopy() && !slices.ContainsFunc(mypyCaches(p), func(cache string) bool { return mayFoolMypy(cache, edits) }) {
		return nil, nil
	} else if !strings.Contains(p.Scripts, "mypy") {
		return []string{"MYPY_CACHE_DIR=" + os.DevNull}, nil
	}
	// Only flow runs mypy on this cache, so it can note what each file held under its time and size.
	own := filepath.Join(p.Own("mypy"), fmt.Sprintf("%.6x", sha256.Sum256([]byte(p.Dir()))))
	notes, before, now, fooled := filepath.Join(own, "flow.json"), map[string]string{}, map[string]string{}, false
	if text, err := os.ReadFile(notes); err == nil {
		fooled = json.Unmarshal(text, &before) != nil
	}
	for i, source := range sources {
		content, _ := os.ReadFile(source)
		stamp := fmt.Sprint(edits[i].Claimed.Unix(), edits[i].Size, " ", source)
		now[stamp] = fmt.Sprintf("%.12x", sha256.Sum256(content))
		fooled = fooled || cmp.Or(before[stamp], now[stamp]) != now[stamp]
	}
	if fooled {
		if err := os.RemoveAll(own); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(now)
	return []string{"MYPY_CACHE_DIR=" + own}, cmp.Or(err, disk.Write(notes, text, 0o600))
}

var cacheSetting = lazy.Regexp(`(?m)^cache_dir\s*[=:]\s*["']?([^"'\r\n]+)`)

// mypyCaches lists where the user's mypy may keep its cache, from the gate's folder or from beside any of its settings.
func mypyCaches(p *eco.Place) []string {
	name := cmp.Or(p.Getenv("MYPY_CACHE_DIR"), ".mypy_cache")
	caches := []string{disk.Abs(filepath.Join(p.Root, p.Dir()), name)}
	isSettings := func(name string) bool {
		return slices.Contains([]string{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"}, name)
	}
	for _, file := range p.Files(isSettings) {
		caches = append(caches, disk.Abs(filepath.Dir(file), name))
		text, _ := os.ReadFile(file)
		for _, match := range cacheSetting().FindAllStringSubmatch(string(text), -1) {
			folder := os.Expand(strings.Replace(strings.TrimSpace(match[1]), "~", "$HOME", 1), p.Getenv)
			caches = append(caches, disk.Abs(filepath.Dir(file), folder))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(caches)))
}

// mayFoolMypy reports whether mypy can have read a file between the second that the file claims and its last change.
func mayFoolMypy(cache string, edits []eco.Edit) bool {
	var writes []time.Time
	for _, pattern := range []string{"CACHEDIR.TAG", "*.*/*.db"} {
		names, _ := fs.Glob(os.DirFS(cache), pattern)
		writes = append(writes, lists.Map(names, func(name string) time.Time { return eco.Written(filepath.Join(cache, name)) })...)
	}
	if len(writes) == 0 {
		return false
	}
	_ = filepath.WalkDir(cache, func(file string, _ fs.DirEntry, _ error) error {
		if strings.Contains(filepath.Base(file), ".meta.") {
			writes = append(writes, eco.Written(file))
		}
		return nil
	})
	slices.SortFunc(writes, time.Time.Compare)
	return slices.ContainsFunc(edits, func(e eco.Edit) bool {
		next, _ := slices.BinarySearchFunc(writes, e.Claimed.Truncate(time.Second), time.Time.Compare)
		// A later write to the same database hides the one in between, so a long gap counts by itself.
		return next < len(writes) && !writes[next].After(e.Actual) || e.Actual.Sub(e.Claimed) > time.Second/2 && e.Actual.After(writes[0])
	})
}
