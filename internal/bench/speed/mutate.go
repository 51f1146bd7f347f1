package main

import (
	"crypto/rand"
	"path"
	"regexp"
	"strings"
)

// A mutant replaces one line.
type mutant struct {
	File                string
	Line                int
	Kind, Before, After string
	Fate                fate `json:",omitempty"`
	// Output is the end of what the screening printed.
	Output string `json:",omitempty"`
}

func (m mutant) path() string { return m.File }

// apply ends the line with a random comment, so that no run finds the mutant in a compiler's cache.
func (m mutant) apply(content string) string {
	lines := strings.Split(content, "\n")
	lines[m.Line-1] = m.After + " " + languages[path.Ext(m.File)].comment + " " + rand.Text()[:8]
	return strings.Join(lines, "\n")
}

// A rule rewrites the first group of its pattern. In the replacement, @ stands for the old text.
type rule struct {
	kind        string
	pattern     *regexp.Regexp
	replacement string
}

type language struct {
	comment string
	rules   []rule
}

func newRule(kind, pattern, replacement string) rule {
	return rule{kind, regexp.MustCompile(pattern), replacement}
}

// swaps takes pairs of words that stand in for each other.
func swaps(kind, edge string, pairs ...string) (rules []rule) {
	for i, word := range pairs {
		rules = append(rules, newRule(kind, edge+"("+regexp.QuoteMeta(word)+")"+edge, pairs[i^1]))
	}
	return rules
}

func newLanguage(comment, condition, not, nothing, noStatement string, operators, truths []string) language {
	rules := []rule{
		newRule("condition", condition, not+"(@)"),
		newRule("constant", `[^\w.](\d+)(?:[^\w.]|$)`, "(@ + 1)"),
		newRule("result", `\breturn ([^{]*[^\s{(\[,;])\s*;?\s*$`, nothing),
		newRule("statement", `^\s*([\w.\[\]]+(?:\(.*\)|\+\+|--| [-+*|]?= .*[^\s{(\[,]));?\s*$`, noStatement),
	}
	operators = append(operators, "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "+=", "-=")
	rules = append(rules, swaps("operator", " ", operators...)...)
	return language{comment, append(rules, swaps("constant", `\b`, truths...)...)}
}

var typeScript = newLanguage("//", `\bif \((.+?)\)(?: \{| \w.*)?\s*$`, "!", "undefined", ";",
	[]string{"&&", "||", "===", "!=="}, []string{"true", "false"})

var languages = map[string]language{
	".go":  newLanguage("//", `\bif (?:.*; )?(.+) \{\s*$`, "!", "nil", "", []string{"&&", "||"}, []string{"true", "false"}),
	".py":  newLanguage("#", `^\s*(?:el)?if (.+):\s*$`, "not ", "None", "pass", []string{"and", "or"}, []string{"True", "False"}),
	".ts":  typeScript,
	".tsx": typeScript,
}

var quoted = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`")

// mutantsOf lists the ways to break a line. The rules read text, so the compiler has the last word.
func mutantsOf(file string, number int, line string) (mutants []mutant) {
	language := languages[path.Ext(file)]
	code := quoted.ReplaceAllStringFunc(line, func(text string) string { return strings.Repeat(`"`, len(text)) })
	code, _, _ = strings.Cut(code, language.comment)
	for _, rule := range language.rules {
		for _, match := range rule.pattern.FindAllStringSubmatchIndex(code, -1) {
			from, to := match[2], match[3]
			if after := line[:from] + strings.Replace(rule.replacement, "@", line[from:to], 1) + line[to:]; after != line {
				mutants = append(mutants, mutant{File: file, Line: number, Kind: rule.kind, Before: line, After: after})
			}
		}
	}
	return mutants
}
