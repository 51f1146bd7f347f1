package results

import (
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// A place is the checkout that a command ran in.
type place struct {
	// root is the checkout's folder, and realRoot the same with its links followed.
	root, realRoot string
	// dir is the command's folder, relative to the root.
	dir string
}

func newPlace(root, dir string) place {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		realRoot = root
	}
	return place{root: filepath.Clean(root), realRoot: filepath.Clean(realRoot), dir: filepath.ToSlash(dir)}
}

// scrub takes the checkout's own path out of a text, so that it reads the same in any copy.
func (p place) scrub(text string) string {
	for _, root := range [...]string{p.realRoot, p.root} {
		if len(root) > 1 && strings.Contains(text, root) {
			text = strings.ReplaceAll(text, "file://"+root+"/", "")
			text = strings.ReplaceAll(text, root+string(filepath.Separator), "")
			text = strings.ReplaceAll(text, root, ".")
		}
	}
	return text
}

func (p place) tidy(message string) string {
	return strings.Clone(plain.Head(strings.TrimSpace(p.scrub(message)), maxMessage))
}

// file makes a printed path relative to the root. A path outside the checkout stays as it is.
func (p place) file(printed string) string {
	printed = strings.TrimPrefix(printed, "file://")
	if filepath.IsAbs(printed) {
		return strings.Clone(filepath.ToSlash(p.scrub(printed)))
	}
	return strings.Clone(path.Join(p.dir, filepath.ToSlash(printed)))
}

func (p place) exists(file string) bool {
	_, err := os.Stat(filepath.Join(p.root, file))
	return err == nil
}

// locate sets a test's place from a frame of its stack, unless the frame is in somebody else's code.
func (p place) locate(test *facts.Test, printed, line string) {
	file := p.file(printed)
	foreign := filepath.IsAbs(file) || strings.HasPrefix(file, "../") || strings.Contains(file, "node:") || strings.Contains(file, "<") ||
		strings.Contains(file, "node_modules/") || strings.Contains(file, "site-packages/")
	if test != nil && !foreign {
		test.File, test.Line = file, number(line)
	}
}

var scriptFrame = lazy.Regexp(`([^\s()]+):(\d+):\d+\)?(?: \{)?$`)

// A failure gathers the text and the place of a JavaScript error, without its stack and code frame.
type failure struct {
	test *facts.Test
	// brokenFile is set in place of test for a file that did not load.
	brokenFile string
	open       bool
	text       excerpt
}

var codeFrame = lazy.Regexp(`^(?:> *)?\d* ?\|`)

func (f *failure) read(at place, line string) {
	text := strings.TrimSpace(line)
	switch {
	case !f.open || text == "" || strings.Contains(text, "|") && codeFrame().MatchString(text):
	case strings.HasPrefix(text, "at ") || strings.HasPrefix(text, "❯ "):
		if f.test != nil && f.test.Line == 0 {
			if m := scriptFrame().FindStringSubmatch(text); m != nil {
				at.locate(f.test, m[1], m[2])
			}
		}
	default:
		f.text.add(text)
	}
}

func (f *failure) close(s scope) {
	if f.test != nil {
		s.describe(f.test, f.text.String())
	} else if f.open {
		s.broke(f.brokenFile, f.brokenFile, f.text.String())
	}
	*f = failure{}
}

// An excerpt keeps the start and the end of a text of any length.
type excerpt struct {
	head, tail []byte
	cut        bool
}

const excerptHead, excerptTail = 1200, 780

func (e *excerpt) add(line string) {
	line = plain.Head(line, excerptTail-1)
	if len(e.tail) == 0 && len(e.head)+len(line) < excerptHead {
		e.head = append(append(e.head, line...), '\n')
		return
	}
	if e.tail = append(append(e.tail, line...), '\n'); len(e.tail) > 4*excerptTail {
		e.tail, e.cut = append(e.tail[:0], e.tail[len(e.tail)-excerptTail:]...), true
	}
}

func (e *excerpt) String() string {
	if !e.cut && len(e.tail) <= excerptTail {
		return string(e.head) + string(e.tail)
	}
	return string(e.head) + "…" + strings.ToValidUTF8(string(e.tail[len(e.tail)-excerptTail:]), "")
}

func (e *excerpt) empty() bool { return len(e.head) == 0 }

// number reads a count or a line number, and gives 0 for anything else.
func number(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func indentOf(line string) (int, string) {
	text := strings.TrimLeft(line, " ")
	return len(line) - len(text), text
}

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

var countedWord = lazy.Regexp(`(\d+) ([a-z]+)`)

// countWords reads totals such as "2 failed, 5 passed".
func countWords(text string) counts {
	var c counts
	for _, m := range countedWord().FindAllStringSubmatch(text, -1) {
		switch m[2] {
		case "passed", "passing", "xpassed":
			c.Passed += number(m[1])
		case "failed", "failing", "failure", "failures", "error", "errors", "timed":
			c.Failed += number(m[1])
		case "skipped", "ignored", "pending", "todo", "xfailed", "expected":
			c.Skipped += number(m[1])
		}
	}
	return c
}

// An outline follows the indented headings that enclose a test.
type outline []heading

type heading struct {
	indent int
	title  string
}

const (
	nameSeparator = " > "
	maxDepth      = 50
)

func (o *outline) leave(indent int) {
	for len(*o) > 0 && (*o)[len(*o)-1].indent >= indent {
		*o = (*o)[:len(*o)-1]
	}
}

func (o *outline) enter(indent int, title string) {
	if o.leave(indent); len(*o) < maxDepth {
		*o = append(*o, heading{indent, title})
	}
}

func (o *outline) name(indent int, title string) string {
	o.leave(indent)
	for i := len(*o) - 1; i >= 0; i-- {
		title = (*o)[i].title + nameSeparator + title
	}
	return title
}
