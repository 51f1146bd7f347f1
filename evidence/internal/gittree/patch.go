package gittree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
)

var patchCommand = []string{
	"-c", "core.bigFileThreshold=512m", "diff-tree", "-r", "--patch", "--binary", "--find-renames", "--no-ext-diff", "--no-textconv",
}

const sectionStart = "diff --git "

// Patch returns the difference between two trees in the form that `git apply` takes. It holds all of it in memory.
func (r *Repo) Patch(ctx context.Context, from, to string) ([]byte, error) {
	return r.Git(ctx, slices.Concat(patchCommand, []string{from, to})...)
}

// A Section is one file's part of a patch.
type Section struct {
	// Text is all of it, or only the header if there are Blobs.
	Text []byte
	// Blobs are the new and the old content of a large file.
	Blobs []Blob
}

// Write writes the section in the form that `git apply` takes. Its Text is one call of out.Write.
func (s Section) Write(ctx context.Context, out io.Writer) error {
	_, err := out.Write(s.Text)
	if err != nil || s.Blobs == nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	_, _ = buffered.WriteString(binaryStart)
	for _, blob := range s.Blobs {
		if err := writeLiteral(ctx, buffered, blob); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Sections passes on a patch one file at a time. Large files come last, as binary ones, since git would hold them whole to compare them.
func (r Trees[ID]) Sections(ctx context.Context, from, to ID, visit func(Section) error) error {
	large, err := r.largeChanges(ctx, string(from), string(to))
	if err != nil {
		return err
	}
	args := slices.Concat(patchCommand, []string{string(from), string(to), "--", "."})
	for _, change := range large {
		args = append(args, ":(exclude,literal)"+change.old.path, ":(exclude,literal)"+change.new.path)
	}
	patch, err := r.spoolOutput(ctx, args...)
	if err != nil {
		return err
	}
	defer patch.Close()
	err = EachSection(patch, visit)
	for i := 0; i < len(large) && err == nil; i++ {
		err = visit(large[i].section())
	}
	return err
}

// WritePatch streams the patch that Sections gives.
func (r Trees[ID]) WritePatch(ctx context.Context, out io.Writer, from, to ID) error {
	return r.Sections(ctx, from, to, func(s Section) error { return s.Write(ctx, out) })
}

// EachSection splits a patch.
func EachSection(patch io.Reader, visit func(Section) error) error {
	var text []byte
	for lines := bufio.NewReader(patch); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if len(text) > 0 && (len(line) == 0 || bytes.HasPrefix(line, []byte(sectionStart))) {
			if err := visit(Section{Text: text}); err != nil {
				return err
			}
			text = nil
		}
		if text = append(text, line...); len(line) == 0 {
			return nil
		}
	}
}

// A spool is a temporary file in the private folder.
type spool struct{ *os.File }

func (r *Repo) newSpool() (spool, error) {
	file, err := os.CreateTemp(r.private, "tmp-spool-")
	return spool{file}, err
}

func (s spool) Close() error { return errors.Join(s.File.Close(), os.Remove(s.Name())) }

// spoolOutput runs git to its end, and returns what it printed for reading.
func (r *Repo) spoolOutput(ctx context.Context, args ...string) (io.ReadCloser, error) {
	out, err := r.newSpool()
	if err != nil {
		return nil, err
	}
	command, args := r.command(nil, nil, args...)
	command.Stdout = out.File
	if _, err = command.Output(ctx, args...); err == nil {
		_, err = out.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return out, nil
}
