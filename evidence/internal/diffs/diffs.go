// Package diffs masks the patch between two trees one file at a time, for reports and bundles.
package diffs

import (
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/internal/gittree"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
)

// A Source gives the patch between two trees. That of an [evidence.Workspace] is streamed.
type Source interface {
	Patch(ctx context.Context, from, to evidence.TreeID) ([]byte, error)
}

// previewSize is how much of a patch is kept for people. Later files have only their headers.
const previewSize = 8 << 20

// Masked is what is left in memory of a patch.
type Masked struct {
	// Preview is the patch without the content of large files.
	Preview []byte
	// Files had a secret taken out.
	Files []string
}

// Mask writes the whole masked patch to out. With a nil out it gives only the preview, and reads no large file.
func Mask(ctx context.Context, out io.Writer, source Source, from, to evidence.TreeID) (m Masked, err error) {
	err = eachSection(ctx, source, from, to, func(section gittree.Section) error {
		var files []string
		section.Text, files = mask.Patch(section.Text)
		m.addToPreview(section)
		if out == nil {
			return nil
		}
		if found, err := holdsSecret(ctx, section.Blobs); err != nil {
			return err
		} else if found {
			title, _, _ := strings.Cut(string(section.Text), "\n")
			section = gittree.Section{Text: []byte(title + "\n[left out: this file holds a secret]\n")}
			files = []string{gittree.HeaderPath(strings.TrimPrefix(title, "diff --git "))}
		}
		m.Files = append(m.Files, files...)
		return section.Write(ctx, out)
	})
	return m, err
}

func eachSection(ctx context.Context, source Source, from, to evidence.TreeID, visit func(gittree.Section) error) error {
	if workspace, ok := source.(*evidence.Workspace); ok {
		return plumbing.Of(workspace).Sections(ctx, from, to, visit)
	}
	patch, err := source.Patch(ctx, from, to)
	if err != nil {
		return err
	}
	return gittree.EachSection(bytes.NewReader(patch), visit)
}

const tooLarge = "[left out: too large to show]\n"

func (m *Masked) addToPreview(section gittree.Section) {
	if section.Blobs == nil && len(m.Preview)+len(section.Text) <= previewSize {
		m.Preview = append(m.Preview, section.Text...)
		return
	}
	for line := range bytes.Lines(section.Text) {
		if string(line) == tooLarge || bytes.HasPrefix(line, []byte("--- ")) || bytes.HasPrefix(line, []byte("GIT binary")) {
			break
		}
		m.Preview = append(m.Preview, line...)
	}
	m.Preview = append(m.Preview, tooLarge...)
}

// holdsSecret reports whether masking would change any of the blobs.
func holdsSecret(ctx context.Context, blobs []gittree.Blob) (bool, error) {
	for _, blob := range blobs {
		before, after := crc32.NewIEEE(), crc32.NewIEEE()
		masked := mask.Default().Writer(after)
		if err := cmp.Or(blob.Copy(ctx, io.MultiWriter(before, masked)), masked.Close()); err != nil || before.Sum32() != after.Sum32() {
			return true, err
		}
	}
	return false, nil
}
