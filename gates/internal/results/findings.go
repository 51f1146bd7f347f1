package results

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	sourcePath     = `((?:[A-Za-z]:)?[^\s:()"'][^\s:"']*?\.[A-Za-z]\w*)`
	formatRule     = "format"
	maxFindingText = 400
)

var (
	// file:1:2: text, file:1:2 - text (tsc, pyright), file(1,2): text (tsc) and file:[1,2] text (Maven).
	placedLine   = lazy.Regexp(`^(?:vet: |\[(ERROR|WARN\w*)\] |([ew]): (?:file://)?|  )?` + sourcePath + `(?::(\d+)(?::\d+)?(?::| -)|\((\d+),\d+\):|:\[(\d+),\d+\]|:(\d+):\d+) +(\S.*)$`)
	severity     = lazy.Regexp(`^(?i:(fatal error|error|warning|note|info|information|help|hint))(?: (TS\d+)|\[([\w:-]+)\])?: *`)
	leadingRule  = lazy.Regexp(`^([A-Z]{1,5}\d{2,5}):? (?:\[\*\] )?|^\[([a-z-]+)\] `)
	trailingRule = lazy.Regexp(` +(?:\[([\w=+,./-]+)\]|\(([A-Za-z][\w-]+)\))$`)
	headline     = lazy.Regexp(`^(?:(error|warning)(?:\[([\w:-]+)\])?: |([A-Z]{1,5}\d{2,5}) (?:\[\*\] )?|([a-z][a-z-]+): (?:\[\*\] )?| +([⚠×x!]) (?:([\w-]+\(\S+\)): )?)(.+)$`)
	arrow        = lazy.Regexp(`^ *(?:--> |[╭,][─-]\[)(.+?):(?:cell \d+:)?(\d+):\d+\]?$`)
	lineMentions = lazy.Regexp(`\b(lines?) \d+(?:-\d+)?|(\.[A-Za-z]\w*):\d+(?::\d+)?`)
)

// Findings reads the lines that no test runner claimed, for what linters and compilers report.
type Findings struct {
	Scope
	// Previous is the last line that was not empty. Some tools put the place after the message, or before it.
	Previous string
	// Continues means that no empty line has come since the last finding, so that more may be said of it.
	Continues bool

	readers []func(line string) bool
}

// NewFindings starts reading findings.
func (s Scope) NewFindings() *Findings {
	f := &Findings{Scope: s}
	for _, e := range s.Hints.ecosystems {
		if e.Findings != nil {
			f.readers = append(f.readers, e.Findings(f))
		}
	}
	return f
}

// Read takes the next line.
func (f *Findings) Read(line string) {
	indent, text := IndentOf(line)
	switch {
	case len(f.Report.Diagnostics) >= maxDiagnostics:
		f.Report.TooManyDiagnostics = f.Report.TooManyDiagnostics || line != ""
	case slices.ContainsFunc(f.readers, func(read func(string) bool) bool { return read(line) }):
	case HasAnyPrefix(text, "--> ", "╭─[", ",-["):
		f.readArrow(f.Previous, line)
	case (indent == 0 || indent == 2 && strings.Contains(text, " - ")) && hasLineNumber(text):
		f.readPlaced(line)
	}
	f.Previous, f.Continues = cmp.Or(line, f.Previous), f.Continues && line != ""
}

// hasLineNumber is a quick test for a file name and a number among a line's first words.
func hasLineNumber(text string) bool {
	dotted, spaces := false, 0
	for i := 0; i < len(text)-1 && spaces < 2; i++ {
		switch text[i] {
		case ' ':
			dotted, spaces = false, spaces+1
		case '.':
			dotted = dotted || text[i+1] >= 'A'
		case ':', '(':
			if dotted && (StartsWithDigit(text[i+1:]) || text[i+1] == '[') {
				return true
			}
		}
	}
	return false
}

func (f *Findings) readPlaced(line string) {
	m := placedLine().FindStringSubmatch(line)
	if m == nil {
		return
	}
	d := facts.Diagnostic{File: f.Relative(m[3]), Line: Number(m[4] + m[5] + m[6] + m[7]), Message: m[8]}
	d.Warning = strings.HasPrefix(m[1], "WARN") || m[2] == "w"
	if s := severity().FindStringSubmatch(d.Message); s != nil {
		level := strings.ToLower(s[1])
		if level != "warning" && !strings.HasSuffix(level, "error") {
			return
		}
		d.Warning, d.Rule, d.Message = level == "warning", s[2]+s[3], d.Message[len(s[0]):]
	} else if HasAnyPrefix(d.Message, "too many errors", "required from", "In instantiation", "other declaration of") {
		return
	}
	if r := leadingRule().FindStringSubmatch(d.Message); r != nil && d.Rule == "" {
		d.Rule, d.Message = r[1]+r[2], d.Message[len(r[0]):]
	} else if r := trailingRule().FindStringSubmatch(d.Message); r != nil && d.Rule == "" {
		d.Rule, d.Message = r[1]+r[2], strings.TrimSuffix(d.Message, r[0])
	}
	// Maven says everything twice.
	isSame := func(e facts.Diagnostic) bool { return e.File == d.File && e.Line == d.Line && e.Message == d.Message }
	if m[1] == "" || !slices.ContainsFunc(f.Report.Diagnostics, isSame) {
		f.Found(d)
	}
}

func (f *Findings) readArrow(previous, line string) {
	at, m := arrow().FindStringSubmatch(line), headline().FindStringSubmatch(previous)
	if at == nil || m == nil || m[4] == "note" || m[4] == "help" || m[4] == "info" {
		return
	}
	d := facts.Diagnostic{File: f.Relative(at[1]), Line: Number(at[2]), Rule: m[2] + m[3] + m[4] + m[6], Message: m[7]}
	d.Warning = m[1] == "warning" || m[5] == "⚠" || m[5] == "!"
	f.Found(d)
	f.Continues = true
}

// Unformatted reports a file that a formatter would change, by its printed path.
func (f *Findings) Unformatted(file string, line int) {
	f.Found(facts.Diagnostic{File: f.Relative(file), Line: line, Rule: formatRule})
}

// Found adds a finding.
func (f *Findings) Found(d facts.Diagnostic) {
	if d.Rule == formatRule || d.Rule == "unformatted" {
		d.Rule, d.Message = formatRule, "is not formatted"
	}
	// A finding must read the same after the code above it has moved.
	d.Message = plain.Head(lineMentions().ReplaceAllString(f.Scrub(d.Message), "$1$2"), maxFindingText)
	d.Message, d.Rule, d.File = strings.Clone(d.Message), strings.Clone(plain.Head(d.Rule, maxFindingText)), plain.Head(d.File, maxFindingText)
	f.Report.Diagnostics = append(f.Report.Diagnostics, d)
}
