package rewind

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lists"
)

// converted reports whether the blob may differ from the file. Only a filter or an encoding can keep the size.
func (f *File) converted() bool {
	return f.Mode.IsRegular() && (f.filtered || f.size != f.blobSize)
}

// askGit fills in the blobs' sizes and the attributes of a repository's files.
func askGit(ctx context.Context, repository Repository) error {
	run, dir, files := repository.git, string(repository.Dir), repository.files
	if len(files) == 0 {
		return nil
	}
	var ids, names []byte
	for _, file := range files {
		ids = append(append(ids, file.ID...), '\n')
		names = append(append(names, strings.TrimPrefix(string(file.Path), dir+"/")...), 0)
	}
	sizes, err := run(ctx, ids, "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	attributes, err := run(ctx, names, "check-attr", "--all", "-z", "--stdin")
	if err != nil {
		return err
	}
	filtered := map[string]bool{}
	for answer := range slices.Chunk(strings.Split(string(attributes), "\x00"), 3) {
		if len(answer) == 3 && (answer[1] == "filter" || answer[1] == "working-tree-encoding") {
			filtered[path.Join(dir, answer[0])] = true
		}
	}
	for i, line := range strings.SplitN(string(sizes), "\n", len(files)+1)[:len(files)] {
		if files[i].blobSize, err = strconv.ParseInt(line, 10, 64); err != nil {
			files[i].blobSize = -1
		}
		files[i].filtered = filtered[string(files[i].Path)]
	}
	return nil
}

const (
	largestPointer = 1024
	largestText    = 8 << 20
)

// findForms spares the copy of the two kinds of converted file that a repository may be full of.
func (s *site) findForms(ctx context.Context, repository Repository) error {
	files := repository.files
	mayPoint := func(f *File) bool { return f.converted() && f.filtered && f.blobSize < min(f.size, largestPointer) }
	pointers := lists.Map(lists.Filter(files, mayPoint), func(f *File) string { return f.ID })
	if err := s.fetch(ctx, pointers, repository); err != nil {
		return err
	}
	for i, file := range files {
		if mayPoint(file) {
			files[i].LFS = lfsObject(repository.GitDir, s.copyOf(file.ID), file.size)
		}
		if file.converted() && files[i].LFS == "" && file.size > file.blobSize && file.size <= largestText {
			content, _ := os.ReadFile(s.abs(string(file.Path)))
			files[i].CRLF = allCRLF(content) && isBlob(bytes.NewReader(bytes.ReplaceAll(content, crlf, lf)), file.blobSize, file.ID)
		}
	}
	return nil
}

func lfsObject(gitDir, pointerFile string, size int64) string {
	pointer, _ := os.ReadFile(pointerFile)
	var oid string
	const format = "version https://git-lfs.github.com/spec/v1\noid sha256:%64s"
	if _, err := fmt.Sscanf(string(pointer), format, &oid); err != nil || len(oid) < 4 {
		return ""
	}
	object := filepath.Join(gitDir, "lfs", "objects", oid[:2], oid[2:4], filepath.Base(oid))
	if info, err := os.Stat(object); err != nil || info.Size() != size {
		return ""
	}
	return object
}

var crlf, lf = []byte("\r\n"), []byte("\n")

func allCRLF(text []byte) bool {
	return bytes.Contains(text, crlf) && bytes.Count(text, crlf) == bytes.Count(text, lf)
}

func isBlob(content io.Reader, size int64, id string) bool {
	sum := sha256.New()
	if len(id) == 2*sha1.Size {
		sum = sha1.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	_, err := io.Copy(sum, content)
	return err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == id
}

// restore keeps the bytes that recorded files had, and returns their entries. Those that are gone have none.
func (s *site) restore(ctx context.Context, files []*File, repositories []Repository) (map[string]Entry, error) {
	if err := s.fetch(ctx, lists.Map(files, func(f *File) string { return f.ID }), repositories...); err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, file := range files {
		source := cmp.Or(file.LFS, s.copyOf(file.ID))
		if _, err := os.Stat(source); err != nil {
			continue
		} else if file.CRLF {
			content, err := os.ReadFile(source)
			if err != nil {
				return nil, err
			} else if source, err = s.draft(bytes.ReplaceAll(content, lf, crlf)); err != nil {
				return nil, err
			}
		}
		sources[string(file.Path)] = source
	}
	ids, err := s.keep(ctx, sources)
	entries := map[string]Entry{}
	for _, file := range files {
		if id := ids[string(file.Path)]; id != "" {
			entries[string(file.Path)] = Entry{file.Mode, id}
		}
	}
	return entries, err
}
