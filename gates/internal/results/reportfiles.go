package results

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

const maxReportFile = 256 << 20

// A stamp tells a file that this run wrote from one that was left by another.
type stamp struct{ modified, size int64 }

// ReportFiles are the globs of the files from which a gate's tests may be read, given the text of its scripts.
func (set Set) ReportFiles(gate config.Gate, scripts string) (globs []string) {
	if gate.Report != "" {
		return []string{gate.Report}
	}
	for _, e := range set.Ecosystems {
		if ContainsAny(gate.Run+scripts, e.Reporters.List()...) {
			globs = append(globs, e.Reports)
		}
	}
	return globs
}

func (inv *Invocation) stamps(globs []string) map[string]stamp {
	files := map[string]stamp{}
	for _, glob := range globs {
		base, pattern := doublestar.SplitPattern(path.Clean(filepath.ToSlash(glob)))
		if !filepath.IsAbs(base) {
			base = filepath.Join(inv.place.Root, inv.place.Dir, base)
		}
		matches, _ := doublestar.Glob(os.DirFS(base), pattern)
		for _, match := range matches {
			if info, err := os.Stat(filepath.Join(base, match)); err == nil && info.Mode().IsRegular() {
				files[filepath.Join(base, match)] = stamp{info.ModTime().UnixNano(), info.Size()}
			}
		}
	}
	return files
}

// readReportFiles uses the files in place of the output, unless the output named all the tests that they do.
func (inv *Invocation) readReportFiles(c *Collector) {
	now := inv.stamps(inv.reportGlobs)
	written := Scope{&Collector{Hints: Hints{IsTest: true, ecosystems: inv.ecosystems}}, inv.place}
	for _, file := range slices.Sorted(maps.Keys(now)) {
		if now[file] == inv.earlier[file] {
			continue
		}
		if err := readReportFile(written, file, now[file].size); err != nil {
			c.Report.Partial, written.Report.Partial = true, true
			Scope{c, inv.place}.Broke("", inv.place.Relative(file), fmt.Sprintf("the report %s cannot be read: %v", file, err))
		}
	}
	complete := len(c.committed) > 0 && !c.Report.Partial && Total(c.totals) >= Total(written.totals) && (c.totals.Failed > 0 || written.totals.Failed == 0)
	if len(written.Report.Runners) == 0 || complete {
		return
	}
	for _, runner := range written.Report.Runners {
		c.Recognise(runner)
	}
	c.Report.Broken = append(c.Report.Broken, written.Report.Broken...)
	c.Report.CutShort = c.Report.CutShort || written.Report.CutShort
	if Total(written.totals) < Total(c.totals) || written.totals.Failed == 0 && c.totals.Failed > 0 {
		// The files cover only a part of the run.
		if c.Report.Partial = true; len(c.committed) == 0 {
			c.committed = written.committed
		}
		if c.totals.Failed == 0 {
			c.totals.Failed = written.totals.Failed
		}
		return
	}
	c.committed, c.totals, c.Uncounted = written.committed, written.totals, false
	c.Report.Partial, c.Report.Subtotals = written.Report.Partial, append(c.Report.Subtotals, written.Report.Subtotals...)
}

func readReportFile(s Scope, name string, size int64) error {
	if size > maxReportFile {
		return fmt.Errorf("it is larger than %d MB", maxReportFile>>20)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if start, _ := text.Peek(512); bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) {
		return readJUnit(s, text)
	}
	stream := s.newStream()
	defer stream.end()
	return eachLine(text, stream.read)
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Class     string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Line      string        `xml:"line,attr"`
	Status    string        `xml:"status,attr"`
	Time      string        `xml:"time,attr"`
	Failures  []junitDetail `xml:"failure"`
	Errors    []junitDetail `xml:"error"`
	SkipNotes []junitDetail `xml:"skipped"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func readJUnit(s Scope, r io.Reader) error {
	decoder := xml.NewDecoder(transform.NewReader(r, withoutControls{}))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil || strings.HasPrefix(strings.ToLower(label), "utf") {
			// The byte-order mark has decided already.
			return input, nil
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	run, suite, isJUnit := s.NewRun("JUnit XML"), "", false
	for {
		token, err := decoder.Token()
		if element, ok := token.(xml.StartElement); ok {
			switch element.Name.Local {
			case "testsuites", "testsuite":
				isJUnit = true
				if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == "name" }); i >= 0 {
					suite = element.Attr[i].Value
				}
			case "testcase":
				var c junitCase
				if err = decoder.DecodeElement(&c, &element); err == nil {
					c.addTo(&run, suite)
				}
			}
		}
		if err != nil {
			if isJUnit {
				run.Commit(run.Named)
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
	}
}

func (c junitCase) addTo(run *Run, suite string) {
	status, details := facts.Passed, slices.Concat(c.Failures, c.Errors)
	if len(details) > 0 || c.Status == "fail" {
		status = facts.Failed
	} else if details = c.SkipNotes; len(details) > 0 || c.Status == "notrun" || c.Status == "disabled" {
		status = facts.Skipped
	}
	test := run.Add(run.Scrub(plain.Text(cmp.Or(c.Class, suite))), plain.Text(c.Name), status)
	if test.Took = Seconds(c.Time); c.File != "" {
		run.Locate(test, c.File, c.Line)
	}
	if len(details) == 0 {
		return
	}
	message, trace := details[0].Message, plain.Head(details[0].Text, maxLine)
	if head, _, _ := strings.Cut(trace, "\n\tat "); strings.Contains(head, message) {
		message = head
	} else {
		message += "\n" + head
	}
	run.Describe(test, plain.Text(message))
	for _, e := range run.Hints.ecosystems {
		if e.Locate != nil {
			e.Locate(run.Place, test, c.Class, trace)
		}
	}
}

// withoutControls blanks the control characters that runners copy into reports, and that XML forbids.
type withoutControls struct{ transform.NopResetter }

func (withoutControls) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	n := copy(dst, src)
	for i, c := range dst[:n] {
		if c < ' ' && c != '\n' && c != '\t' && c != '\r' {
			dst[i] = ' '
		}
	}
	if n < len(src) {
		err = transform.ErrShortDst
	}
	return n, n, err
}
