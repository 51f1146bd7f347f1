// Package sweep sums up files by their metadata, so that a change shows without reading them.
package sweep

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flow/flow/internal/disk"
)

// An Entry is the metadata of one file. Changed is its change time, which no program can set back, where the system has one.
type Entry struct {
	Name                    string
	Mode                    fs.FileMode
	Size, Modified, Changed int64
	Inode                   uint64
}

// Append adds the entry to what is to be hashed. Only a file or a link has times that say what it holds.
func (e Entry) Append(data []byte) []byte {
	data = binary.LittleEndian.AppendUint32(append(append(data, e.Name...), 0), uint32(e.Mode))
	if e.hasContent() {
		for _, field := range [...]uint64{uint64(e.Size), uint64(e.Modified), uint64(e.Changed), e.Inode} {
			data = binary.LittleEndian.AppendUint64(data, field)
		}
	}
	return data
}

func (e Entry) hasContent() bool { return e.Mode.IsRegular() || e.Mode&fs.ModeSymlink != 0 }

// File times come from a clock that ticks at least this often: the kernel's, or a file system's that has no fractions.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2100 * time.Millisecond
)

// Settles is the time from which another change to a file is sure to give it another change time.
func Settles(changed int64) time.Time {
	if changed%int64(time.Second) == 0 {
		return time.Unix(0, changed).Add(coarseTick)
	}
	return time.Unix(0, changed).Add(fineTick)
}

// A Sum stands for a file, or for a folder with what is in it.
type Sum struct {
	// Digest is empty if there is no such file.
	Digest string
	// Latest is the path that changed last, at the time Changed.
	Latest  string
	Changed int64
	// Leads are where its links point, and Noted the files that the sweeper was asked to note.
	Leads, Noted []string
	// Doubt says why the digest may miss a change.
	Doubt string
}

// A Sweeper makes sums, up to a bound on the files that it looks at in all.
type Sweeper struct {
	// Skips says which entries to leave out, and Notes which files to list. Both are called from many goroutines.
	Skips, Notes func(dir string, entry Entry) bool
	Most         int64

	seen atomic.Int64
}

// A Reach says how much of a folder counts.
type Reach struct {
	// Depth, if set, is the number of levels that are read.
	Depth int
	// Follow takes a link for its target, and so gives no leads.
	Follow bool
}

// Sum sweeps a path. It waits for a file that has only just changed, since a second change in the same tick would not show.
func (s *Sweeper) Sum(ctx context.Context, path string, reach Reach) Sum {
	for try := 0; ; try++ {
		began := time.Now()
		sum := s.once(ctx, path, reach)
		settles := Settles(sum.Changed)
		if sum.Doubt != "" || began.After(settles) {
			return sum
		} else if try > 0 || time.Until(settles) > coarseTick {
			sum.Doubt = "is still changing"
			return sum
		}
		time.Sleep(time.Until(settles))
	}
}

type walk struct {
	*Sweeper
	follow  bool
	workers sync.WaitGroup
	slots   chan struct{}

	mu     sync.Mutex
	sum    Sum
	digest [sha256.Size]byte
}

func (s *Sweeper) once(ctx context.Context, path string, reach Reach) Sum {
	top, err := Stat(path, reach.Follow)
	if err != nil {
		return Sum{}
	}
	w := &walk{Sweeper: s, follow: reach.Follow, slots: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)}
	w.add(filepath.Dir(path), []Entry{top}, 0)
	if top.Mode.IsDir() {
		w.folder(ctx, path, top, reach.Depth)
	}
	w.workers.Wait()
	w.sum.Digest = fmt.Sprintf("%x", w.digest[:12])
	slices.Sort(w.sum.Leads)
	slices.Sort(w.sum.Noted)
	return w.sum
}

func (w *walk) folder(ctx context.Context, dir string, self Entry, depth int) {
	// What cannot be listed here cannot be listed by a gate.
	entries, _ := List(dir, w.follow)
	if w.seen.Add(int64(len(entries))) > w.Most || ctx.Err() != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sum.Doubt = "has too many files to look at"
		return
	}
	// A folder's own time shows a removal, unless it comes from something that is left out.
	removed := self.Changed
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		skip := w.Skips(dir, e)
		if skip && e.Changed >= removed {
			removed = 0
		}
		return skip
	})
	w.add(dir, entries, removed)
	for _, e := range entries {
		if !e.Mode.IsDir() || depth == 1 {
			continue
		}
		inner := func() { w.folder(ctx, dir+string(filepath.Separator)+e.Name, e, depth-1) }
		select {
		case w.slots <- struct{}{}:
			w.workers.Go(func() { inner(); <-w.slots })
		default:
			inner()
		}
	}
}

// add folds one folder's entries into the sum. Folders may come in any order.
func (w *walk) add(dir string, entries []Entry, folderChanged int64) {
	data, latest := append(make([]byte, 0, len(dir)+64*len(entries)), dir+"\x00"...), Entry{}
	var leads, noted []string
	for _, e := range entries {
		if data = e.Append(data); e.hasContent() && e.Changed > latest.Changed {
			latest = e
		}
		if e.Mode&fs.ModeSymlink != 0 && !w.follow {
			if target, err := os.Readlink(filepath.Join(dir, e.Name)); err == nil {
				leads = append(leads, disk.Abs(dir, target))
			}
		} else if e.Mode.IsRegular() && w.Notes(dir, e) {
			noted = append(noted, filepath.Join(dir, e.Name))
		}
	}
	if folderChanged > latest.Changed {
		latest = Entry{Changed: folderChanged}
	}
	digest := sha256.Sum256(data)
	w.mu.Lock()
	defer w.mu.Unlock()
	subtle.XORBytes(w.digest[:], w.digest[:], digest[:])
	w.sum.Leads, w.sum.Noted = append(w.sum.Leads, leads...), append(w.sum.Noted, noted...)
	if latest.Changed > w.sum.Changed {
		w.sum.Latest, w.sum.Changed = filepath.Join(dir, latest.Name), latest.Changed
	}
}
