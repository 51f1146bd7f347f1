// Package plain turns text from commands, models and users into text that is safe to print.
package plain

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences, and every control character but the line feed and the tab.
// Of a line that was redrawn with carriage returns, the last drawing is kept.
func Text(s string) string {
	if isPlainASCII(s) {
		return s
	}
	lines := strings.Split(strings.ToValidUTF8(s, "\ufffd"), "\n")
	for i, line := range lines {
		line = strings.TrimRight(ansi.Strip(line), "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		lines[i] = strings.Map(func(r rune) rune {
			if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
				return -1
			}
			return r
		}, line)
	}
	return strings.Join(lines, "\n")
}

func isPlainASCII(s string) bool {
	for i := range len(s) {
		if c := s[i]; c >= 0x7f || c < ' ' && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// Line is Text on one line of at most limit bytes.
func Line(s string, limit int) string {
	return Head(strings.Join(strings.Fields(Text(s)), " "), limit)
}

const ellipsis = "…"

// Head keeps the start of s within limit bytes and marks a cut.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:runeStart(s, max(0, limit-len(ellipsis)))] + ellipsis
}

// Ends keeps the start and the end of s within about limit bytes and says how much was cut.
func Ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := runeStart(s, limit/3), runeStart(s, len(s)-limit*2/3)
	return fmt.Sprintf("%s\n[%d bytes cut]\n%s", s[:head], tail-head, s[tail:])
}

func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// Count writes a number with a regular noun: "1 test", "2 tests".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first limit items and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Duration rounds d to what a person wants to read.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Quote makes s one word of a POSIX shell command.
func Quote(s string) string {
	needsQuotes := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@%+,=", r)
	}
	if s != "" && !strings.ContainsFunc(s, needsQuotes) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// InDir makes a command run in a folder, if one is given.
func InDir(dir, command string) string {
	if dir == "" {
		return command
	}
	return "cd " + Quote(dir) + " && " + command
}

// A Tail keeps the last Limit bytes written to it. It is safe for concurrent use.
type Tail struct {
	Limit int
	mu    sync.Mutex
	kept  []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-t.Limit):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}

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

// Distance is the number of single-letter edits between two words.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Words lists a text's runs of letters and digits in lower case, without all that copying may change: spacing, quotes and Markdown.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
