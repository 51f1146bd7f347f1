package plain

import (
	"bufio"
	"cmp"
	"errors"
	"io"
)

// Copy is Text for a stream of any size.
func Copy(out io.Writer, in io.Reader) error {
	reader, writer := bufio.NewReaderSize(in, 256<<10), bufio.NewWriter(out)
	for {
		line, readErr := reader.ReadSlice('\n')
		if _, err := writer.WriteString(Text(string(line))); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return writer.Flush()
		} else if readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull) {
			return cmp.Or(writer.Flush(), readErr)
		}
	}
}
