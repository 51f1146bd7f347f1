package claims

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const outputLanguages words = " text txt console shell sh bash zsh shell-session terminal output log plaintext plain tap "

var (
	pastedTotal = lazy.Regexp(`^(?:[=\s]*|Tests:?\s+|test result: \w+\. )(?:\d+ \w+[,;|\s]+)*(\d+) pass(?:ed|ing)\b|^[#ℹ] pass (\d+)$|^Ran (\d+) tests? in |^(?:\[INFO\] )?Tests run: (\d+),`)
	pastedTest  = lazy.Regexp(`^--- PASS: (\S+)|^(\S+::\S+) PASSED|^PASSED (\S+::\S+)|^test (\S+) \.\.\. ok$|^(test\w+) \(\S+\) \.\.\. ok$|^(?:[✔✓√]|ok \d+ -) ([^#]+?)(?: \(?[\d.]+ ?m?s\)?)?$`)
	pastedFault = lazy.Regexp(`^(?:--- )?FAIL|\bFAILED\b|\b[1-9]\d* (?:failed|failing|errors?)\b|^[#ℹ] fail [1-9]|^not ok|^[✖✗✘×]|^panic:|^Traceback|(?:Failures|Errors): [1-9]`)
	runnerLine  = lazy.Regexp(`^[#ℹ] (?:tests|fail|duration_ms) \d|^✔ .* \(\d+\.\d+ms\)$`)
	pastedGoOK  = lazy.Regexp(`^ok\s+\S+\s+(?:[\d.]+s|\(cached\))`)
)

// pastedOutput reads a block as a terminal's transcript, one command at a time.
func (v *vocabulary) pastedOutput(text string) []facts.Claim {
	var found []facts.Claim
	command := ""
	var output []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if typed, isPrompt := strings.CutPrefix(line, "$ "); isPrompt {
			found = append(found, v.outputClaims(command, output)...)
			command, output = typed, nil
		} else if line != "" && len(line) <= maxLiteral {
			output = append(output, line)
		}
	}
	return append(found, v.outputClaims(command, output)...)
}

func (v *vocabulary) outputClaims(command string, output []string) []facts.Claim {
	subject, isKnown := v.commandSubject(command)
	// An unknown command may run anything, anywhere.
	unsure := command != "" && !isKnown
	tests := subject
	if tests.Check != config.KindTest {
		tests = facts.Subject{Check: config.KindTest}
	}
	var totals, names []facts.Claim
	fault := ""
	for _, line := range output {
		claim := facts.Claim{Kind: facts.SaysPasses, Text: plain.Line(line, maxText), Subject: tests, Total: true, Unsure: unsure}
		if name := firstGroup(pastedTest().FindStringSubmatch(line)); name != "" {
			if !strings.Contains(name, ".test.") && !strings.Contains(name, ".spec.") && len(names) < maxPerKind {
				claim.Kind, claim.Subject = facts.SaysNamedPasses, facts.Subject{Name: name}
				names = append(names, claim)
			}
			continue
		}
		if fault == "" && pastedFault().MatchString(line) {
			fault = claim.Text
		}
		switch total := firstGroup(pastedTotal().FindStringSubmatch(line)); {
		case total != "":
			if claim.Count, _ = strconv.Atoi(total); claim.Count == 0 {
				continue
			}
		case pastedGoOK().MatchString(line) && !strings.Contains(line, "no tests"):
			claim.Tool, claim.Scope = "go test", strings.Fields(strings.ToLower(line))[1:2]
		case strings.HasPrefix(line, "Success: no issues found"):
			claim.Subject = facts.Subject{Check: config.KindTypes, Tool: "mypy", Scope: subject.Scope}
		case line == "All checks passed!" && cmp.Or(subject.Tool, "ruff") == "ruff":
			claim.Subject = facts.Subject{Check: config.KindLint, Tool: "ruff", Scope: subject.Scope}
		default:
			continue
		}
		totals = append(totals, claim)
	}
	if fault != "" {
		return []facts.Claim{{Kind: facts.SaysFails, Text: fault, Subject: facts.Subject{Check: subject.Check}, Unsure: true}}
	}
	isRunner := len(totals) > 0 || slices.ContainsFunc(output, runnerLine().MatchString)
	for i := range names {
		// Installers and bundlers print ticks too.
		names[i].Unsure = unsure || !isRunner && subject.Check != config.KindTest && !isTestName(names[i].Name)
	}
	return append(names, totals...)
}

func firstGroup(match []string) string {
	if match == nil {
		return ""
	}
	return cmp.Or(match[1:]...)
}
