package golang

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
)

const maxOpenTests = 20_000

// A goPackage is the output of one test binary.
type goPackage struct {
	results.Run
	verbose bool
	// verdict is the binary's own last word, PASS or FAIL.
	verdict string
	open    map[string]*goCase
	// speaker printed the lines that follow.
	speaker *goCase
	// serial is the top-level test that no other can start beside.
	serial       *goCase
	crash, stray results.Excerpt
	inStack      bool
}

type goCase struct {
	test *facts.Test
	kept bool
	log  results.Excerpt
	// nestedAt is where the tests begin that this one printed, or 0.
	nestedAt int
}

var goMarks = results.Marks{Passed: "PASS", Failed: "FAIL", Skipped: "SKIP"}

// goResult reads "--- PASS: TestName (0.00s)", which may follow output that lacked a line feed.
func goResult(line string) (status facts.Status, name string, indent int) {
	if !strings.HasSuffix(line, "s)") {
		return "", "", 0
	}
	at, end := strings.LastIndex(line, "--- "), strings.LastIndex(line, " (")
	if at < 0 || end < at+len("--- PASS: x") || line[at+8:at+10] != ": " {
		return "", "", 0
	}
	if status = goMarks.Status(line[at+4 : at+8]); status == "" {
		return "", "", 0
	}
	return status, line[at+10 : end], at
}

func (p *goPackage) read(line string) bool {
	if strings.HasPrefix(line, "=== ") && p.readMarker(line) {
		return true
	}
	if status, name, indent := goResult(line); status != "" && p.readResult(line[:indent], name, status) {
		p.speaker.test.Took = results.Seconds(line[strings.LastIndexByte(line, '(')+1 : len(line)-len("s)")])
		return true
	}
	switch {
	case line == "PASS" || line == "FAIL":
		if p.verbose || len(p.Tests) > 0 {
			p.verdict = line
		}
		if len(p.open) > 0 {
			p.verdict = ""
		}
	case results.HasAnyPrefix(line, "panic: ", "fatal error: ") || !p.crash.Empty():
		p.readCrash(line)
	case p.speaker != nil:
		p.speaker.log.Add(strings.TrimPrefix(line, "    "))
	case line != "" && len(p.stray.Tail) == 0:
		p.stray.Add(line)
	}
	return p.verbose && p.verdict == ""
}

// readCrash keeps a panic's words and the frames that are in the checkout, without the addresses that differ on every run.
func (p *goPackage) readCrash(line string) {
	p.inStack = p.inStack || strings.HasPrefix(line, "goroutine ")
	if len(p.crash.Tail) > 0 || line == "" || strings.HasPrefix(line, "[signal ") {
		return
	}
	if !p.inStack {
		p.crash.Add(line)
	} else if frame := p.Scrub(line); frame != line {
		frame, _, _ = strings.Cut(frame, " +0x")
		p.crash.Add(frame)
	}
}

func (p *goPackage) readMarker(line string) bool {
	verb, name, _ := strings.Cut(line[4:], " ")
	name = strings.TrimLeft(name, " ")
	switch verb {
	case "RUN":
		if !results.HasAnyPrefix(name, "Test", "Example", "Fuzz") {
			return false
		}
		p.start(name)
	case "PAUSE":
		if p.serial == p.open[name] {
			p.serial = nil
		}
	case "CONT", "NAME":
		p.speaker = p.open[name]
	default:
		return false
	}
	return p.verbose
}

func (p *goPackage) start(name string) {
	p.flush()
	p.verbose, p.verdict = true, ""
	if p.open == nil {
		p.open = map[string]*goCase{}
	}
	started := &goCase{test: &facts.Test{Name: name, Status: facts.Unfinished}}
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		for ; slash >= 0; slash = strings.LastIndexByte(name[:slash], '/') {
			if parent := p.open[name[:slash]]; parent != nil {
				parent.test.Parent = true
				break
			}
		}
	} else if p.serial == nil {
		p.serial = started
	} else if p.serial.nestedAt == 0 {
		p.serial.nestedAt = len(p.Tests)
	}
	started.kept = p.Keep(started.test)
	if p.speaker = started; len(p.open) < maxOpenTests {
		p.open[name] = started
	} else {
		p.Overflowed = true
	}
}

func (p *goPackage) readResult(before, name string, status facts.Status) bool {
	ended := p.open[name]
	indented := strings.HasPrefix(before, " ")
	switch {
	case ended == nil && p.verbose && !p.Overflowed, indented && !strings.Contains(name, "/"), indented && strings.TrimSpace(before) != "":
		return false
	case ended == nil:
		if !results.HasAnyPrefix(name, "Test", "Example", "Fuzz") {
			return false
		}
		if last := p.speaker; last != nil && strings.HasPrefix(name, last.test.Name+"/") {
			last.test.Parent = true
		}
		ended = &goCase{test: &facts.Test{Name: name, Status: facts.Unfinished}}
	}
	p.flush()
	delete(p.open, name)
	p.Settle(ended.test, status)
	if !ended.kept {
		p.Keep(ended.test)
	}
	if ended == p.serial {
		p.dropNested(ended)
		p.serial = nil
	}
	p.speaker, p.crash, p.stray, p.inStack = ended, results.Excerpt{}, results.Excerpt{}, false
	return true
}

// dropNested forgets the tests of an inner run, which a test printed as its own output.
func (p *goPackage) dropNested(outer *goCase) {
	if outer.nestedAt == 0 || outer.nestedAt > len(p.Tests) {
		return
	}
	own := slices.DeleteFunc(p.Tests[outer.nestedAt:], func(t *facts.Test) bool {
		if t == outer.test || strings.HasPrefix(t.Name, outer.test.Name+"/") {
			return false
		}
		results.Tally(&p.Named, t.Status, -1)
		delete(p.open, t.Name)
		return true
	})
	p.Tests = p.Tests[:outer.nestedAt+len(own)]
}

// flush stores the speaker's log once it has ended. Without -v, and for examples, the log follows the result.
func (p *goPackage) flush() {
	if c := p.speaker; c != nil && (c.test.Status == facts.Failed || c.test.Status == facts.Skipped) {
		p.Describe(c.test, c.log.String())
	}
}

// explain gives a crash to the tests that it ended.
func (p *goPackage) explain() {
	p.flush()
	for _, c := range p.open {
		p.Describe(c.test, c.log.String()+p.crash.String())
	}
	if c := p.speaker; c != nil && c.test.Status == facts.Failed && !p.crash.Empty() {
		p.Describe(c.test, c.log.String()+p.crash.String())
	}
}
