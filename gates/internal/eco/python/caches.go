package python

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
)

// cacheEnv steers Python, mypy and ruff past a cache that would fool them. Each knows a file by its modification time.
func cacheEnv(p *eco.Place) ([]string, error) {
	sources := p.Files(func(name string) bool { return isPython(name) || strings.HasSuffix(name, ".pyi") })
	if len(sources) == 0 {
		return nil, nil
	}
	edits := lists.Map(sources, p.LastEdit)
	env, err := mypyEnv(p, sources, edits)
	if p.IsCopy() {
		env = append(env, p.Redirect("RUFF_CACHE_DIR")...)
	}
	// Ruff is quick enough without a cache that a doubt will do.
	if slices.ContainsFunc(edits, func(e eco.Edit) bool { return e.Actual.After(e.Claimed) }) {
		env = append(env, "RUFF_NO_CACHE=true")
	}
	return append(env, bytecodeEnv(p, sources)...), err
}

const bytecodeVariable = "PYTHONPYCACHEPREFIX"

func bytecodeEnv(p *eco.Place, sources []string) []string {
	prefix := p.Getenv(bytecodeVariable)
	if keeps := !p.IsCopy() || prefix == ""; keeps && !hasStaleBytecode(p, prefix, sources) {
		return nil
	}
	// Only the bytecode of libraries is kept. The project's could go stale here too, or hold an ignored file's secrets.
	drop := func() {
		_ = filepath.WalkDir(mirrored(p.Own(bytecodeVariable), p.Root), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "site-packages" {
				return fs.SkipDir
			} else if err == nil && !entry.IsDir() {
				_ = os.Remove(file) // Another gate may have been first.
			}
			return nil
		})
	}
	drop()
	p.Afterwards = append(p.Afterwards, drop)
	return p.Redirect(bytecodeVariable)
}

// mirrored is where a folder's bytecode goes under a prefix.
func mirrored(prefix, folder string) string {
	return filepath.Join(prefix, strings.TrimPrefix(folder, filepath.VolumeName(folder)))
}

// hasStaleBytecode looks for bytecode, pytest's included, that would be loaded although its source has changed since.
func hasStaleBytecode(p *eco.Place, prefix string, sources []string) bool {
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(lists.Map(sources, filepath.Dir)))) {
		cache := filepath.Join(folder, "__pycache__")
		if prefix != "" {
			cache = mirrored(disk.Abs(filepath.Join(p.Root, p.Dir()), prefix), folder)
		}
		entries, _ := os.ReadDir(cache)
		for _, entry := range entries {
			module, _, _ := strings.Cut(entry.Name(), ".")
			file, edit := filepath.Join(cache, entry.Name()), p.LastEdit(filepath.Join(folder, module+".py"))
			if !edit.Actual.Before(eco.Written(file)) && isAccepted(file, edit) {
				return true
			}
		}
	}
	return false
}

// isAccepted reads the header that PEP 552 describes.
func isAccepted(bytecode string, source eco.Edit) bool {
	const byTime, uncheckedHash = 0, 1
	file, err := os.Open(bytecode)
	if err != nil {
		return false
	}
	defer file.Close()
	var header struct{ Magic, Flags, Seconds, Size uint32 }
	if binary.Read(file, binary.LittleEndian, &header) != nil {
		return false
	}
	matches := header.Seconds == uint32(source.Claimed.Unix()) && header.Size == uint32(source.Size)
	return header.Flags == byTime && matches || header.Flags == uncheckedHash
}
