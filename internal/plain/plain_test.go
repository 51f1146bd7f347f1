package plain

import (
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextCannotDriveATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[31mred\x1b[0m\r\n":      "red\n",
		"\x1b]0;title\x07after":       "after",
		"10%\r100%\nnext\tcell":       "100%\nnext\tcell",
		"bell\a back\b \u202eflipped": "bell back flipped",
		"é\xff":                       "é\ufffd",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCutsKeepWholeCharacters(t *testing.T) {
	text := strings.Repeat("é", 100)
	for limit := 4; limit < 40; limit++ {
		if head, ends := Head(text, limit), Ends(text, limit); len(head) > limit || !utf8.ValidString(head+ends) || !strings.Contains(ends, "bytes cut") {
			t.Errorf("limit %d: %q, %q", limit, head, ends)
		}
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "plain", "a b", "it's", "$(id) `id` *", "new\nline", "~", "#"} {
		if out, err := exec.Command("sh", "-c", "printf '[%s]' "+Quote(word)).Output(); err != nil || string(out) != "["+word+"]" {
			t.Errorf("%q: got %q, %v", word, out, err)
		}
	}
}
