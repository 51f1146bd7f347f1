package mask

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/textfile"
)

// A Project is a folder whose .env files hold secrets. They are looked for when something is first masked.
type Project struct {
	root, repository string
	// topOnly is for a folder that is in no repository, and may be somebody's whole home.
	topOnly   bool
	traceFile string

	mu sync.Mutex
	// secrets only grows: a value is still a secret once its file has changed.
	secrets []secret
	past    []trace
	known   map[secret]bool
	files   []string
	current bool
	list    List
	// searchAgain keeps a large tree from being searched for every command.
	searchAgain time.Time
}

// open does not keep a project alive whose owner has dropped it without closing it.
var open struct {
	sync.Mutex
	projects []weak.Pointer[Project]
}

// Open adds a folder's secrets to [Default] until it is closed. The work trees of one repository share theirs.
func Open(root, repository string) *Project {
	p := &Project{root: root, repository: repository, topOnly: repository == "", known: map[secret]bool{}}
	open.Lock()
	defer open.Unlock()
	open.projects = append(open.projects, weak.Make(p))
	return p
}

// OpenHere is [Open] for a command that needs no repository: it takes the one around the current folder, or else that folder.
func OpenHere() *Project {
	here, _ := os.Getwd()
	for dir := here; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return Open(dir, dir)
		}
	}
	return Open(here, "")
}

// Close takes the project out of [Default].
func (p *Project) Close() {
	open.Lock()
	defer open.Unlock()
	open.projects = slices.DeleteFunc(open.projects, func(other weak.Pointer[Project]) bool {
		return other.Value() == p || other.Value() == nil
	})
}

func openProjects(wanted func(*Project) bool) []*Project {
	open.Lock()
	defer open.Unlock()
	return lists.Filter(lists.Map(open.projects, weak.Pointer[Project].Value), func(p *Project) bool { return p != nil && wanted(p) })
}

// Masker masks the secrets of the environment and of this project, and of no other repository.
func (p *Project) Masker() *Masker {
	return ofProjects(func(other *Project) bool { return other.repository == p.repository })
}

// A List is where the names of a large project's .env files are kept between processes.
// They hold for as long as Stamp stays the same. With no Stamp the files are looked for.
type List struct{ File, Stamp string }

// Changed says that files may have changed since they were read.
func (p *Project) Changed(list List) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current, p.list = false, list
}

const (
	largestEnvFile = 1 << 20
	// A search ends after mostEntries, reads widestFolder of any one folder, and is repeated at once if it read fewer than that in all.
	mostEntries  = 300_000
	widestFolder = 5000
	searchPause  = 10 * time.Second
)

func (p *Project) read() ([]secret, []trace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current {
		return p.secrets, p.past
	}
	p.findFiles()
	for _, file := range p.files {
		for _, s := range secretsInFile(file, readEnvFile(filepath.Join(p.root, file))) {
			if !p.known[s] {
				p.known[s], p.secrets = true, append(p.secrets, s)
			}
		}
	}
	p.current, p.past = true, p.retrace()
	return p.secrets, p.past
}

func (p *Project) findFiles() {
	if p.list.Stamp != "" {
		kept, _ := os.ReadFile(p.list.File)
		if names := strings.Split(string(kept), "\x00"); names[0] == p.list.Stamp {
			p.files = names[1:]
			return
		}
	}
	if time.Now().Before(p.searchAgain) {
		return
	}
	var entries int
	if p.files, entries = envFiles(p.root, p.topOnly); entries <= widestFolder {
		return
	}
	if p.searchAgain = time.Now().Add(searchPause); p.list.Stamp != "" {
		// Without it, the next process searches too.
		_ = disk.Write(p.list.File, []byte(strings.Join(append([]string{p.list.Stamp}, p.files...), "\x00")), 0o600)
	}
}

// readEnvFile leaves a named pipe alone, which some password managers put there and which would block.
func readEnvFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestEnvFile {
		return ""
	}
	data, _ := os.ReadFile(path)
	if text, err := textfile.Decode(path, data); err == nil {
		return text
	}
	return string(data)
}

// envFiles searches the upper folders first, whether or not git ignores them, but no installed packages or caches.
func envFiles(root string, topOnly bool) (files []string, seen int) {
	for queue := []string{"."}; len(queue) > 0 && seen < mostEntries; queue = queue[1:] {
		dir := queue[0]
		entries := firstEntries(filepath.Join(root, dir))
		if len(entries) == widestFolder {
			files = append(files, filepath.Join(dir, ".env"))
		}
		seen += len(entries)
		isForeign := dir != "." && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(foreignMarks, e.Name()) })
		for _, entry := range entries {
			switch name := entry.Name(); {
			case isForeign || name == ".git" || name == "node_modules" || topOnly && entry.IsDir():
			case entry.IsDir():
				queue = append(queue, filepath.Join(dir, name))
			case isEnvFile(name):
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	slices.Sort(files)
	return files, seen
}

// foreignMarks are in the top folder of a Python environment or of a cache.
var foreignMarks = []string{"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}

func firstEntries(dir string) []os.DirEntry {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(widestFolder)
	return entries
}

// Certain leaves out the values in .env files that may as well be words, such as DB_PASSWORD=changeme.
func (m *Masker) Certain() *Masker {
	return m.only(func(s secret) bool { return !s.inFile || looksRandom(s.value) })
}
