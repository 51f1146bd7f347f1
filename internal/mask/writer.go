package mask

import (
	"bytes"
	"io"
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
	return len(p), w.flush(w.safeEnd())
}

// safeEnd is how much of the pending text can hold no unfinished secret.
func (w *writer) safeEnd() int {
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	if block := bytes.LastIndex(w.pending[:end], []byte(keyBlockStart)); block >= 0 &&
		end-block < longestSecret && !bytes.Contains(w.pending[block:end], []byte("-----END ")) {
		end = bytes.LastIndexByte(w.pending[:block], '\n') + 1
	}
	if len(w.pending)-end > batchSize {
		// One endless line: mask it in place and hold back enough to finish a secret.
		w.pending = w.masker.Bytes(w.pending)
		return max(0, len(w.pending)-longestSecret)
	}
	return end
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
