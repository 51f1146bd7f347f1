package mask

import (
	"bytes"
	"io"
	"slices"
)

const (
	longestSecret = 8 << 10
	batchSize     = 64 << 10
)

type writer struct {
	masker  *Masker
	out     io.Writer
	pending []byte
}

// Writer masks a stream, including secrets that arrive in pieces. It passes text on line by line;
// Close passes on the rest and leaves out open.
func (m *Masker) Writer(out io.Writer) io.WriteCloser { return &writer{masker: m, out: out} }

func (w *writer) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	if last := bytes.LastIndexByte(p, '\n'); last >= 0 {
		if err := w.flush(safeEnd(w.pending[:len(w.pending)-len(p)+last+1])); err != nil {
			return 0, err
		}
	}
	if len(w.pending) > batchSize {
		return len(p), w.flushMidLine()
	}
	return len(p), nil
}

// safeEnd is how much of some whole lines can hold no unfinished secret.
func safeEnd(lines []byte) int {
	lineStart := func(at int) int { return bytes.LastIndexByte(lines[:at], '\n') + 1 }
	recent := max(0, len(lines)-longestSecret)
	if bytes.Contains(lines[recent:], []byte(keyBlockStart)) {
		if block := bytes.LastIndex(lines, []byte(keyBlockStart)); !bytes.Contains(lines[block:], []byte(keyBlockEnd)) {
			return lineStart(block)
		}
	}
	end := len(lines)
	for end > recent && bytes.HasSuffix(lines[:end], []byte(eventEnd)) && endsMidLine(lines[:end-len(eventEnd)]) {
		end = lineStart(end - 1)
	}
	return end
}

// flushMidLine is for an endless line. It masks all but the last word, which may go on, and holds back enough to finish a secret.
func (w *writer) flushMidLine() error {
	last := wordStart(w.pending, len(w.pending))
	masked := w.masker.Bytes(w.pending[:last])
	end := wordStart(masked, max(0, len(masked)-longestSecret))
	_, err := w.out.Write(masked[:end])
	w.pending = slices.Concat(masked[end:], w.pending[last:])
	return err
}

// wordStart goes back to the start of the word at a place, unless that is too long to be a secret.
func wordStart(text []byte, at int) int {
	from := max(0, at-longestSecret)
	if i := bytes.LastIndexAny(text[from:at], " \t\n,\""); i >= 0 {
		return from + i + 1
	}
	return at
}

func (w *writer) flush(end int) error {
	if end == 0 {
		return nil
	}
	_, err := w.out.Write(w.masker.Bytes(w.pending[:end]))
	w.pending = append(w.pending[:0], w.pending[end:]...)
	return err
}

func (w *writer) Close() error { return w.flush(len(w.pending)) }
