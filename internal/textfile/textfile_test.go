package textfile

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":              "aé\nb",
		"marked, CRLF":       "\xef\xbb\xbfaé\r\nb",
		"marked twice, CR":   "\xef\xbb\xbf\xef\xbb\xbfaé\rb",
		"UTF-16LE":           "\xff\xfea\x00\xe9\x00\n\x00b\x00",
		"UTF-16BE":           "\xfe\xff\x00a\x00\xe9\x00\n\x00b",
		"UTF-16LE, unmarked": "a\x00\xe9\x00\n\x00b\x00",
		"UTF-16BE, unmarked": "\x00a\x00\xe9\x00\n\x00b",
	} {
		if text, err := Decode("f", []byte(saved)); err != nil || text != "aé\nb" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	for _, saved := range []string{"a\ncaf\xe9", "\xef\xbb\xbfa\ncaf\xe9", "a\nb\x00"} {
		if _, err := Decode("f", []byte(saved)); err == nil || !strings.HasPrefix(err.Error(), "f:2: not UTF-8") {
			t.Errorf("%q: got %v", saved, err)
		}
	}
}
