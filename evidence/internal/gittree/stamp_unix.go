//go:build unix

package gittree

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A stamper gathers files' metadata. Its methods report whether that can be trusted: a file whose
// change time is too close to since could change again and keep it.
type stamper struct {
	since time.Time
	data  []byte
}

// File times come from a clock that ticks at least this often: the kernel's, or a file system's that has no fractions.
const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 2100 * time.Millisecond
)

func (s *stamper) add(stat *unix.Stat_t, err error) bool {
	if err != nil {
		s.data = append(s.data, 0)
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
	}
	s.data = append(s.data, 1)
	for _, field := range [...]uint64{stat.Ino, uint64(stat.Mode), uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
		s.data = binary.LittleEndian.AppendUint64(s.data, field)
	}
	tick := fineTick
	if stat.Ctim.Nsec == 0 {
		tick = coarseTick
	}
	return stat.Ctim.Nano()+int64(tick) < s.since.UnixNano()
}

// outside follows links, as git does for its settings.
func (s *stamper) outside(path string) bool {
	var stat unix.Stat_t
	return s.add(&stat, unix.Stat(path, &stat))
}

// folder looks at names from the open folder, which spares the kernel the walk from the root for each.
func (s *stamper) folder(path, names string) bool {
	var stat unix.Stat_t
	dir, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return s.add(nil, err)
	}
	defer unix.Close(dir)
	sure := s.add(&stat, unix.Fstat(dir, &stat))
	for sure && names != "" {
		var name string
		name, names, _ = strings.Cut(names, "\x00")
		sure = s.add(&stat, unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW))
	}
	return sure
}
