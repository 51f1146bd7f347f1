package gittree

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A literal hunk is a file's whole content, deflated, in lines of base 85. A line's first letter is the number of its bytes.
const (
	binaryStart = "GIT binary patch\n"
	base85      = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	lineLengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

func writeLiteral(ctx context.Context, out *bufio.Writer, blob Blob) error {
	fmt.Fprintf(out, "literal %d\n", blob.Size)
	lines := &lineEncoder{out: out, stopped: ctx.Err}
	deflated, _ := zlib.NewWriterLevel(lines, zlib.BestSpeed)
	if err := cmp.Or(blob.Copy(ctx, deflated), deflated.Close(), lines.flush()); err != nil {
		return err
	}
	return out.WriteByte('\n')
}

type lineEncoder struct {
	out     *bufio.Writer
	stopped func() error
	pending [len(lineLengths)]byte
	filled  int
}

func (e *lineEncoder) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(e.pending[e.filled:], rest)
		if e.filled, rest = e.filled+n, rest[n:]; e.filled == len(e.pending) {
			if err := e.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), e.stopped()
}

func (e *lineEncoder) flush() error {
	if e.filled == 0 {
		return nil
	}
	clear(e.pending[e.filled:])
	line := append(e.out.AvailableBuffer(), lineLengths[e.filled-1])
	for at := 0; at < e.filled; at += 4 {
		v := binary.BigEndian.Uint32(e.pending[at:])
		line = append(line, base85[v/(85*85*85*85)], base85[v/(85*85*85)%85], base85[v/(85*85)%85], base85[v/85%85], base85[v%85])
	}
	e.filled = 0
	_, err := e.out.Write(append(line, '\n'))
	return err
}

var errBadHunk = errors.New("a binary hunk is malformed")

// readLiteral copies the content of the hunk whose lines come next.
func readLiteral(out io.Writer, lines *bufio.Reader, size int64) error {
	decoder := &lineDecoder{lines: lines}
	for value, digit := range []byte(base85) {
		decoder.values[digit] = byte(value)
	}
	inflated, err := zlib.NewReader(decoder)
	if err == nil {
		_, err = io.CopyN(out, inflated, size)
	}
	return err
}

type lineDecoder struct {
	lines   *bufio.Reader
	values  [256]byte
	decoded bytes.Buffer
}

func (d *lineDecoder) Read(p []byte) (int, error) {
	if d.decoded.Len() == 0 {
		line, err := d.lines.ReadSlice('\n')
		if err != nil {
			return 0, errBadHunk
		}
		length, digits := strings.IndexByte(lineLengths, line[0])+1, bytes.TrimSuffix(line[1:], []byte("\n"))
		if length == 0 || len(digits) != (length+3)/4*5 {
			return 0, errBadHunk
		}
		for group := range slices.Chunk(digits, 5) {
			var v uint32
			for _, digit := range group {
				v = v*85 + uint32(d.values[digit])
			}
			d.decoded.Write(binary.BigEndian.AppendUint32(d.decoded.AvailableBuffer(), v))
		}
		d.decoded.Truncate(length)
	}
	return d.decoded.Read(p)
}
