package results

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// A Place is the checkout that a command ran in.
type Place struct {
	// Root is the checkout's folder, and realRoot the same with its links followed.
	Root, realRoot string
	// Dir is the command's folder, relative to the root.
	Dir string
}

func newPlace(root, dir string) Place {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		realRoot = root
	}
	return Place{Root: filepath.Clean(root), realRoot: filepath.Clean(realRoot), Dir: filepath.ToSlash(dir)}
}

// Scrub takes the checkout's own path out of a text, so that it reads the same in any copy.
func (p Place) Scrub(text string) string {
	for _, root := range [...]string{p.realRoot, p.Root} {
		if len(root) > 1 && strings.Contains(text, root) {
			text = strings.ReplaceAll(text, "file://"+root+"/", "")
			text = strings.ReplaceAll(text, root+string(filepath.Separator), "")
			text = strings.ReplaceAll(text, root, ".")
		}
	}
	return text
}

func (p Place) tidy(message string) string {
	return strings.Clone(plain.Head(strings.TrimSpace(p.Scrub(message)), maxMessage))
}

// Relative makes a printed path relative to the root. A path outside the checkout stays as it is.
func (p Place) Relative(printed string) string {
	printed = strings.TrimPrefix(printed, "file://")
	if filepath.IsAbs(printed) {
		return strings.Clone(filepath.ToSlash(p.Scrub(printed)))
	}
	return strings.Clone(path.Join(p.Dir, filepath.ToSlash(printed)))
}

func (p Place) Exists(file string) bool {
	_, err := os.Stat(filepath.Join(p.Root, file))
	return err == nil
}

// Locate sets a test's place from a frame of its stack, unless the frame is in somebody else's code.
func (p Place) Locate(test *facts.Test, printed, line string) {
	file := p.Relative(printed)
	foreign := filepath.IsAbs(file) || strings.HasPrefix(file, "../") || strings.Contains(file, "node:") || strings.Contains(file, "<") ||
		strings.Contains(file, "node_modules/") || strings.Contains(file, "site-packages/")
	if test != nil && !foreign {
		test.File, test.Line = file, Number(line)
	}
}

// ScriptFrame finds the file and the line at the end of a stack frame.
var ScriptFrame = lazy.Regexp(`([^\s()]+):(\d+):\d+\)?(?: \{)?$`)

// A Failure gathers the text and the place of a JavaScript error, without its stack and code frame.
type Failure struct {
	Test *facts.Test
	// BrokenFile is set in place of test for a file that did not load.
	BrokenFile string
	Open       bool
	Text       Excerpt
}

var codeFrame = lazy.Regexp(`^(?:> *)?\d* ?\|`)

func (f *Failure) Read(at Place, line string) {
	text := strings.TrimSpace(line)
	switch {
	case !f.Open || text == "" || strings.Contains(text, "|") && codeFrame().MatchString(text):
	case strings.HasPrefix(text, "at ") || strings.HasPrefix(text, "❯ "):
		if f.Test != nil && f.Test.Line == 0 {
			if m := ScriptFrame().FindStringSubmatch(text); m != nil {
				at.Locate(f.Test, m[1], m[2])
			}
		}
	default:
		f.Text.Add(text)
	}
}

// Close gives the text to its test or broken file, and starts afresh.
func (f *Failure) Close(s Scope) {
	if f.Test != nil {
		s.Describe(f.Test, f.Text.String())
	} else if f.Open {
		s.Broke(f.BrokenFile, f.BrokenFile, f.Text.String())
	}
	*f = Failure{}
}

// An Excerpt keeps the start and the end of a text of any length.
type Excerpt struct {
	head, Tail []byte
	cut        bool
}

const excerptHead, excerptTail = 1200, 780

func (e *Excerpt) Add(line string) {
	line = plain.Head(line, excerptTail-1)
	if len(e.Tail) == 0 && len(e.head)+len(line) < excerptHead {
		e.head = append(append(e.head, line...), '\n')
		return
	}
	if e.Tail = append(append(e.Tail, line...), '\n'); len(e.Tail) > 4*excerptTail {
		e.Tail, e.cut = append(e.Tail[:0], e.Tail[len(e.Tail)-excerptTail:]...), true
	}
}

func (e *Excerpt) String() string {
	if !e.cut && len(e.Tail) <= excerptTail {
		return string(e.head) + string(e.Tail)
	}
	return string(e.head) + afterCut(string(e.Tail[len(e.Tail)-excerptTail:]))
}

// afterCut marks a cut and drops the word that it went through, which may be a secret that can no longer be recognised.
func afterCut(text string) string {
	return "…" + strings.ToValidUTF8(text[max(0, strings.IndexAny(text[:len(text)/2], " \n")):], "")
}

func (e *Excerpt) Empty() bool { return len(e.head) == 0 }

// Number reads a count or a line number, and gives 0 for anything else.
func Number(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// Seconds reads a test's time, such as 0.25 or 1,200.5, and gives 0 for anything else.
func Seconds(number string) time.Duration {
	took, _ := time.ParseDuration(strings.ReplaceAll(strings.TrimSpace(number), ",", "") + "s")
	return max(took, 0)
}

func IndentOf(line string) (int, string) {
	text := strings.TrimLeft(line, " ")
	return len(line) - len(text), text
}

func StartsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

var countedWord = lazy.Regexp(`(\d+) ([a-z]+)`)

// CountWords reads totals such as "2 failed, 5 passed".
func CountWords(text string) evidence.TestCounts {
	var c evidence.TestCounts
	for _, m := range countedWord().FindAllStringSubmatch(text, -1) {
		switch m[2] {
		case "passed", "passing", "xpassed":
			c.Passed += Number(m[1])
		case "failed", "failing", "failure", "failures", "error", "errors", "timed":
			c.Failed += Number(m[1])
		case "skipped", "ignored", "pending", "todo", "xfailed", "expected":
			c.Skipped += Number(m[1])
		}
	}
	return c
}

const (
	NameSeparator = " > "
	MaxDepth      = 50
)

// Submatch tries a pattern only on a text that holds the part, which is much quicker.
func Submatch(text, part string, pattern func() *regexp.Regexp) []string {
	if !strings.Contains(text, part) {
		return nil
	}
	return pattern().FindStringSubmatch(text)
}
