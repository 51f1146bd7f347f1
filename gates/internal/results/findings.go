package results

import (
	"cmp"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	sourcePath     = `((?:[A-Za-z]:)?[^\s:()"'][^\s:"']*?\.[A-Za-z]\w*)`
	unformatted    = "is not formatted"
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
	eslintLine   = lazy.Regexp(`^ +(\d+):\d+ +(error|warning) +(.*?)(?:  +(\S+))?$`)
	biomeHeader  = lazy.Regexp(`^(\S+?)(?::(\d+):\d+)? (\S+) +(?:FIXABLE +)?━`)
	rustfmtDiff  = lazy.Regexp(`^Diff in (.+?)(?::| at line )(\d+):$`)
	lintName     = lazy.Regexp("index\\.html#(\\w+)$")
	lineMentions = lazy.Regexp(`\b(lines?) \d+(?:-\d+)?|(\.[A-Za-z]\w*):\d+(?::\d+)?`)
)

// findings reads the lines that no test runner claimed, for what linters and compilers report.
type findings struct {
	scope
	// previous is the last line that was not empty. Some tools put the place after the message, or before it.
	previous   string
	eslintFile string
	// biome is a finding that awaits its message.
	biome *facts.Diagnostic
	// awaitsRule means that clippy may yet name the last finding's lint.
	awaitsRule bool
}

func (f *findings) read(line string) {
	if line == "" {
		f.eslintFile, f.awaitsRule = "", false
		return
	}
	previous := f.previous
	f.previous = line
	if len(f.report.Diagnostics) >= maxDiagnostics {
		f.report.TooManyDiagnostics = true
		return
	}
	indent, text := indentOf(line)
	switch {
	case f.biome != nil:
		mark, message, _ := strings.Cut(text, " ")
		if f.biome.Message, f.biome.Warning = message, mark != "✖" && mark != "×"; f.biome.Rule == formatRule {
			f.biome.Message = unformatted
		}
		f.found(*f.biome)
		f.biome = nil
	case hasAnyPrefix(text, "--> ", "╭─[", ",-["):
		f.readArrow(previous, line)
	case f.awaitsRule && strings.HasPrefix(text, "= help: for further"):
		if m := lintName().FindStringSubmatch(text); m != nil && len(f.report.Diagnostics) > 0 {
			f.report.Diagnostics[len(f.report.Diagnostics)-1].Rule = "clippy::" + m[1]
		}
	case indent > 0 && startsWithDigit(text) && containsAny(text, " error ", " warning ") && eslintLine().MatchString(line):
		m := eslintLine().FindStringSubmatch(line)
		f.eslintFile = cmp.Or(f.eslintFile, previous)
		f.found(facts.Diagnostic{File: f.file(f.eslintFile), Line: number(m[1]), Warning: m[2] == "warning", Message: m[3], Rule: m[4]})
	case strings.HasSuffix(line, "━"):
		if m := biomeHeader().FindStringSubmatch(line); m != nil {
			f.biome = &facts.Diagnostic{File: f.file(m[1]), Line: number(m[2]), Rule: m[3]}
		}
	case f.readUnformatted(line):
	case strings.HasPrefix(line, "error TS"):
		rule, message, _ := strings.Cut(line[len("error "):], ": ")
		f.found(facts.Diagnostic{Rule: rule, Message: message})
	case (indent == 0 || indent == 2 && strings.Contains(text, " - ")) && hasLineNumber(text):
		f.readPlaced(line)
	}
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
			if dotted && (startsWithDigit(text[i+1:]) || text[i+1] == '[') {
				return true
			}
		}
	}
	return false
}

func (f *findings) readPlaced(line string) {
	m := placedLine().FindStringSubmatch(line)
	if m == nil {
		return
	}
	d := facts.Diagnostic{File: f.file(m[3]), Line: number(m[4] + m[5] + m[6] + m[7]), Message: m[8], Warning: strings.HasPrefix(m[1], "WARN") || m[2] == "w"}
	if s := severity().FindStringSubmatch(d.Message); s != nil {
		level := strings.ToLower(s[1])
		if level != "warning" && !strings.HasSuffix(level, "error") {
			return
		}
		d.Warning, d.Rule, d.Message = level == "warning", s[2]+s[3], d.Message[len(s[0]):]
	} else if hasAnyPrefix(d.Message, "too many errors", "required from", "In instantiation", "other declaration of") {
		return
	}
	if r := leadingRule().FindStringSubmatch(d.Message); r != nil && d.Rule == "" {
		d.Rule, d.Message = r[1]+r[2], d.Message[len(r[0]):]
	} else if r := trailingRule().FindStringSubmatch(d.Message); r != nil && d.Rule == "" {
		d.Rule, d.Message = r[1]+r[2], strings.TrimSuffix(d.Message, r[0])
	}
	// Maven says everything twice.
	if m[1] != "" {
		for _, earlier := range f.report.Diagnostics {
			if earlier.File == d.File && earlier.Line == d.Line && earlier.Message == d.Message {
				return
			}
		}
	}
	f.found(d)
}

func (f *findings) readArrow(previous, line string) {
	at, m := arrow().FindStringSubmatch(line), headline().FindStringSubmatch(previous)
	if at == nil || m == nil || m[4] == "note" || m[4] == "help" || m[4] == "info" {
		return
	}
	d := facts.Diagnostic{File: f.file(at[1]), Line: number(at[2]), Rule: m[2] + m[3] + m[4] + m[6], Message: m[7], Warning: m[1] == "warning" || m[5] == "⚠" || m[5] == "!"}
	if d.Rule == "unformatted" {
		d.Rule, d.Message = formatRule, unformatted
	}
	f.found(d)
	f.awaitsRule = true
}

func (f *findings) readUnformatted(line string) bool {
	file, at := "", 0
	switch {
	case hasAnyPrefix(line, "Would reformat: ", "would reformat "):
		file = strings.TrimSpace(line[len("would reformat "):])
	case strings.HasPrefix(line, "[warn] ") && f.exists(f.file(line[len("[warn] "):])):
		file = line[len("[warn] "):]
	case strings.HasPrefix(line, "Diff in "):
		if m := rustfmtDiff().FindStringSubmatch(line); m != nil {
			file, at = m[1], number(m[2])
		}
	case f.hints.listsUnformatted && strings.HasSuffix(line, ".go") && f.exists(f.file(line)):
		file, f.report.FailsSilently = line, true
	}
	if file != "" {
		f.found(facts.Diagnostic{File: f.file(file), Line: at, Rule: formatRule, Message: unformatted})
	}
	return file != ""
}

func (f *findings) found(d facts.Diagnostic) {
	// A finding must read the same after the code above it has moved.
	d.Message = plain.Head(lineMentions().ReplaceAllString(f.scrub(d.Message), "$1$2"), maxFindingText)
	d.Message, d.Rule, d.File = strings.Clone(d.Message), strings.Clone(plain.Head(d.Rule, maxFindingText)), plain.Head(d.File, maxFindingText)
	f.report.Diagnostics = append(f.report.Diagnostics, d)
}
