package gittree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
)

// A statCache lets a snapshot be answered without git. It names all that the last one depended on:
// each file, each folder that git entered (whose times change when an entry comes or goes), the index,
// and the files of settings and ignore rules. Any doubt counts as a change.
type statCache struct {
	tree string
	// filter is the key of the filter that the snapshot had, which withheld nothing.
	filter string
	// sum covers the metadata of the folders, their names and the outside files.
	sum     string
	outside []string
	folders []folder
}

type folder struct {
	path string
	// names are the files in it, each followed by a NUL.
	names string
}

// cacheLife bounds the harm of a change that no metadata shows.
const cacheLife = time.Hour

// cachePath depends on the variables that git reads, so that other values find no cache.
func (r *Repo) cachePath() string {
	variables := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name != "HOME" && name != "XDG_CONFIG_HOME" && !strings.HasPrefix(name, "GIT_CONFIG") && !strings.HasPrefix(name, "GIT_ATTR")
	})
	slices.Sort(variables)
	sum := sha256.Sum256(fmt.Appendf(nil, "2 %q %q %q", r.Root, r.GitDir, variables))
	return filepath.Join(r.private, "stat-cache", fmt.Sprintf("%x", sum[:12]))
}

// cachedTree returns the last snapshot, if nothing that it depended on has moved.
func (r *Repo) cachedTree() (string, bool) {
	r.stamp.Store(nil)
	file := r.cachePath()
	info, err := os.Stat(file)
	if err != nil || time.Since(info.ModTime()).Abs() > cacheLife {
		return "", false
	}
	data, _ := os.ReadFile(file)
	cache, ok := decodeCache(string(data))
	if !ok || r.filter != nil && r.filter.key != "" && cache.filter != r.filter.key && cache.tree != r.filter.base {
		return "", false
	}
	sum, ok := r.sweep(cache, time.Now())
	if ok = ok && sum == cache.sum; ok {
		r.stamp.Store(&sum)
	}
	return cache.tree, ok
}

// Stamp returns the cache's file and, if the last snapshot was sure of it, a sum that changes when any file comes or goes
// outside the ignored folders.
func (r *Repo) Stamp() (file, sum string) {
	if stamp := r.stamp.Load(); stamp != nil {
		return r.cachePath(), *stamp
	}
	return "", ""
}

// The file is a list of records, each of which ends with two NULs after text that does not start with one.
const recordEnd = "\x00\x00"

func (c statCache) encode() []byte {
	var data bytes.Buffer
	data.WriteString(strings.Join(slices.Concat([]string{c.tree, c.sum, "filter " + c.filter}, c.outside), "\x00") + recordEnd)
	for _, f := range c.folders {
		data.WriteString(f.path + "\x00" + f.names + "\x00")
	}
	return data.Bytes()
}

func decodeCache(data string) (cache statCache, ok bool) {
	head, data, _ := strings.Cut(data, recordEnd)
	fields := strings.Split(head, "\x00")
	if len(fields) < 3 {
		return cache, false
	}
	cache = statCache{tree: fields[0], sum: fields[1], filter: strings.TrimPrefix(fields[2], "filter "), outside: fields[3:]}
	for data != "" {
		end := strings.Index(data, recordEnd)
		if end < 0 {
			return cache, false
		}
		dir, names, _ := strings.Cut(data[:end+1], "\x00")
		cache.folders, data = append(cache.folders, folder{dir, names}), data[end+len(recordEnd):]
	}
	return cache, true
}

// sweep sums the metadata of all that a cache names. It fails if any of that may have changed since the time given.
func (r *Repo) sweep(cache statCache, since time.Time) (string, bool) {
	sums := make([][sha256.Size]byte, len(cache.folders))
	var next atomic.Int64
	var doubt atomic.Bool
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8, len(cache.folders)) {
		workers.Go(func() {
			stamps := stamper{since: since}
			for i := int(next.Add(1)) - 1; i < len(sums) && !doubt.Load(); i = int(next.Add(1)) - 1 {
				stamps.data = stamps.data[:0]
				if !stamps.folder(filepath.Join(r.Root, cache.folders[i].path), cache.folders[i].names) {
					doubt.Store(true)
				}
				sums[i] = sha256.Sum256(stamps.data)
			}
		})
	}
	stamps := stamper{since: since, data: []byte(cache.tree)}
	sure := !slices.ContainsFunc(cache.outside, func(file string) bool { return !stamps.outside(file) })
	// The store may have dropped the tree's objects. Their times tell nothing, since git touches an object that it finds again.
	if len(cache.tree) > 2 {
		_, err := os.Stat(filepath.Join(r.objectDirs()[0], cache.tree[:2], cache.tree[2:]))
		stamps.data = strconv.AppendBool(stamps.data, err == nil)
	}
	workers.Wait()
	for _, sum := range sums {
		stamps.data = append(stamps.data, sum[:]...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(stamps.data)), sure && !doubt.Load()
}

// keepTree writes the cache for a snapshot that began at a time and saw the files listed.
// The metadata is read afterwards, so it counts only if all of it is older than that.
func (r *Repo) keepTree(ctx context.Context, tree string, listing []string, began time.Time) {
	names := map[string][]string{".": nil}
	for _, entry := range listing {
		file := pathOf(entry)
		dir := path.Dir(file)
		names[dir] = append(names[dir], path.Base(file))
		for dir = path.Dir(dir); dir != "." && names[dir] == nil; dir = path.Dir(dir) {
			names[dir] = []string{}
		}
	}
	cache := statCache{tree: tree, folders: foldersOf(names)}
	if r.filter != nil {
		cache.filter = r.filter.key
	}
	// Straight after an edit the cache is of no use, and this finds that out before more is spent on it.
	if _, sure := r.sweep(cache, began); !sure || r.addUnlisted(ctx, names) != nil {
		return
	}
	var err error
	if cache.outside, err = r.settingsFiles(ctx); err != nil {
		return
	}
	var sure bool
	cache.folders = foldersOf(names)
	if cache.sum, sure = r.sweep(cache, began); sure {
		r.stamp.Store(&cache.sum)
		_ = disk.Write(r.cachePath(), cache.encode(), 0o600) // Without it, the next snapshot asks git.
	}
}

func foldersOf(names map[string][]string) []folder {
	return lists.Map(slices.Sorted(maps.Keys(names)), func(dir string) folder {
		if len(names[dir]) == 0 {
			return folder{path: dir}
		}
		return folder{dir, string(nulJoined(names[dir]))}
	})
}

var errNoCache = errors.New("this work tree is not cached")

// maxUnlistedDepth bounds the calls of git for folders that hold nothing but folders.
const maxUnlistedDepth = 12

// addUnlisted adds what git reads and does not list: rule files that are ignored themselves,
// and folders that are not ignored and have no file that counts yet.
func (r *Repo) addUnlisted(ctx context.Context, names map[string][]string) error {
	toRead := slices.Collect(maps.Keys(names))
	for range maxUnlistedDepth {
		var unknown []string
		for _, dir := range toRead {
			entries, err := os.ReadDir(filepath.Join(r.Root, dir))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, entry := range entries {
				switch inner := path.Join(dir, entry.Name()); {
				case inner == ".git":
				case entry.Name() == ".git":
					return errNoCache
				case strings.EqualFold(entry.Name(), ".gitignore"), strings.EqualFold(entry.Name(), ".gitattributes"):
					names[dir] = append(names[dir], entry.Name())
				case entry.IsDir() && names[inner] == nil:
					unknown = append(unknown, "./"+inner)
				}
			}
		}
		if len(unknown) == 0 {
			return nil
		}
		// Status 1 means that none is ignored, so failure shows in the count: each answer has four fields, the third being the rule.
		out, _ := r.git(ctx, nil, nulJoined(unknown), "check-ignore", "--no-index", "--verbose", "--non-matching", "-z", "--stdin")
		answers := strings.Split(string(out), "\x00")
		if len(answers) != 4*len(unknown)+1 {
			return errNoCache
		}
		toRead = nil
		for i, dir := range unknown {
			if rule := answers[4*i+2]; rule == "" || rule[0] == '!' {
				names[dir[2:]], toRead = []string{}, append(toRead, dir[2:])
			}
		}
	}
	return errNoCache
}

// settingsFiles lists the files outside the work tree that bear on a snapshot, or would if they existed.
func (r *Repo) settingsFiles(ctx context.Context) ([]string, error) {
	out, err := r.Git(ctx, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return nil, err
	}
	home := os.Getenv("HOME")
	personal := filepath.Join(home, ".config", "git")
	if base := os.Getenv("XDG_CONFIG_HOME"); base != "" {
		personal = filepath.Join(base, "git")
	}
	files := []string{"/etc/gitconfig", "/etc/gitattributes", filepath.Join(home, ".gitconfig"), os.Getenv("GIT_CONFIG_GLOBAL"), os.Getenv("GIT_CONFIG_SYSTEM")}
	for dir, names := range map[string][]string{
		personal: {"config", "ignore", "attributes"},
		r.GitDir: {"index", "HEAD", "config.worktree"},
		// The packs change when git drops objects that the tree may borrow.
		r.CommonDir + "/": {"config", "info/exclude", "info/attributes", "objects/pack"},
	} {
		for _, name := range names {
			files = append(files, filepath.Join(dir, name))
		}
	}
	for pair := range slices.Chunk(fields(out), 2) {
		origin, fromFile := strings.CutPrefix(pair[0], "file:")
		if fromFile {
			files = append(files, origin)
		}
		key, value, _ := strings.Cut(pair[len(pair)-1], "\n")
		included := strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path")
		switch {
		case !included && key != "core.excludesfile" && key != "core.attributesfile":
		case strings.HasPrefix(value, "~/"):
			files = append(files, filepath.Join(home, value[2:]))
		case strings.HasPrefix(value, "~"), strings.HasPrefix(value, "%("):
			return nil, errNoCache
		case included:
			files = append(files, disk.Abs(filepath.Dir(origin), value))
		default:
			files = append(files, value)
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == "" || file == os.DevNull })
	files = lists.Map(files, func(file string) string { return disk.Abs(r.Root, file) })
	slices.Sort(files)
	return slices.Compact(files), nil
}
