// Package textfile reads the files that people write, however their editor saved them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"golang.org/x/text/transform"
)

// Read returns a file's text as UTF-8 with LF line ends. It refuses a file of more than limit bytes.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", describe(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return "", describe(path, err)
	}
	return DecodeAtMost(path, data, limit)
}

// DecodeAtMost is [Decode], but refuses more than limit bytes.
func DecodeAtMost(name string, data []byte, limit int64) (string, error) {
	if int64(len(data)) > limit {
		return "", TooLarge(name, limit)
	}
	return Decode(name, data)
}

// TooLarge is the error for an input past its limit.
func TooLarge(name string, limit int64) error {
	size := fmt.Sprintf("%d MiB", limit>>20)
	if limit < 1<<20 {
		size = fmt.Sprintf("%d KiB", limit>>10)
	}
	return fmt.Errorf("%s: larger than the limit of %s; shorten or split it", name, size)
}

func describe(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w; check the path", path, err)
}

// Decode converts UTF-8 or UTF-16, with or without a byte-order mark, to UTF-8 with LF line ends.
// It does not guess at other encodings.
func Decode(name string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unmarked(data)), data)
	if err != nil {
		return "", fmt.Errorf("%s: broken UTF-16; save the file as UTF-8", name)
	}
	text := strings.TrimLeft(string(data), "\ufeff")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		for i, line := range strings.Split(text, "\n") {
			if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
				return "", fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", name, i+1)
			}
		}
	}
	return text, nil
}

// unmarked decodes text that has no byte-order mark. In UTF-16, one byte of each ASCII character is zero.
func unmarked(data []byte) transform.Transformer {
	switch pairs := len(data) >= 4 && len(data)%2 == 0; {
	case pairs && data[0] != 0 && data[1] == 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case pairs && data[0] == 0 && data[1] != 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}
