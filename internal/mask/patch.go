package mask

import (
	"bytes"
	"compress/zlib"
	"encoding/ascii85"
	"encoding/binary"
	"io"
	"math/bits"
	"strings"
)

// Patch takes the secrets out of a git patch, and names the files that had any.
func Patch(patch []byte) (masked []byte, files []string) {
	masker := Default()
	for len(patch) > 0 {
		section := patch
		if next := bytes.Index(patch, []byte("\ndiff --git ")); next >= 0 {
			section = patch[:next+1]
		}
		patch = patch[len(section):]
		if !holdsSecret(masker, section) {
			masked = append(masked, section...)
			continue
		}
		var hidden []byte
		for line := range bytes.Lines(section) {
			hidden = append(hidden, masker.Bytes(line)...)
		}
		title, _, _ := strings.Cut(string(hidden), "\n")
		if holdsSecret(masker, hidden) {
			hidden = []byte(title + "\n[left out: this file holds a secret]\n")
		}
		masked = append(masked, hidden...)
		files = append(files, lastPath(title))
	}
	return masked, files
}

// lastPath is the new name in a section's first line.
func lastPath(title string) string {
	title = strings.ReplaceAll(title, `"`, "")
	return strings.TrimPrefix(title[strings.LastIndex(title, " b/")+1:], "b/")
}

// holdsSecret looks at one file's part of a patch. The signs in its margin, and the packing of
// binary content, would hide a secret from the masker but not from a reader.
func holdsSecret(masker *Masker, section []byte) bool {
	text, hunks, _ := bytes.Cut(section, []byte("\nGIT binary patch\n"))
	content := append(bytes.Clone(section), 0)
	for line := range bytes.Lines(text) {
		content = append(content, line[1:]...)
	}
	for hunk := range bytes.SplitSeq(hunks, []byte("\n\n")) {
		content = append(append(content, 0), unpackHunk(hunk)...)
	}
	return !bytes.Equal(masker.Bytes(content), content)
}

// largestUnpacked bounds what one binary hunk may expand to.
const largestUnpacked = 2 << 30

const gitBase85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

// unpackHunk returns the bytes that a binary hunk carries.
func unpackHunk(hunk []byte) []byte {
	kind, lines, _ := bytes.Cut(hunk, []byte("\n"))
	var digits []byte
	for line := range bytes.Lines(lines) {
		// A line's first letter is its length. Only the last line is padded, and zlib ends before that.
		for _, digit := range bytes.TrimSuffix(line[1:], []byte("\n")) {
			digits = append(digits, '!'+byte(strings.IndexByte(gitBase85, digit)&0x7f))
		}
	}
	packed, err := zlib.NewReader(ascii85.NewDecoder(bytes.NewReader(digits)))
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(packed, largestUnpacked))
	if bytes.HasPrefix(kind, []byte("delta ")) {
		return inserted(content)
	}
	return content
}

// inserted joins the new bytes of a git delta. The rest of it only points into the old file.
func inserted(delta []byte) (content []byte) {
	for range 2 {
		_, n := binary.Uvarint(delta)
		delta = delta[max(n, 0):]
	}
	for len(delta) > 0 {
		op, length := delta[0], int(delta[0])
		if op >= 0x80 {
			length = bits.OnesCount8(op & 0x7f)
		}
		length = min(length, len(delta)-1)
		if op < 0x80 {
			content = append(content, delta[1:1+length]...)
		} else {
			content = append(content, 0)
		}
		delta = delta[1+length:]
	}
	return content
}
