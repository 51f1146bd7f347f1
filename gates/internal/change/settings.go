package change

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	settingKey  = lazy.Regexp(`^\s*(?:-\s+)?["']?([\w@/.*-]+)["']?\s*[:=]\s*(.*)$`)
	settingWord = lazy.Regexp(`[\w@/.*:-]+`)
	// Under these keys more values ask for less; under the next, fewer do.
	exempting = lazy.Regexp(`(?i)^(?:extend-)?(?:ignores?|excludes?|exclusions|disable|omit|skip-(?:dirs|files)|exclude-(?:rules|dirs|files)|per-file-ignores|disable_error_code|` +
		`ignorePatterns|testPathIgnorePatterns|norecursedirs|collect_ignore)$`)
	selecting  = lazy.Regexp(`^(?:extend-)?(?:select|enable|enable_error_code)$`)
	strictness = lazy.Regexp(`^(?:strict\w*|noImplicit\w+|noUnused\w+|noUnchecked\w+|noFallthrough\w+|checkJs|disallow_\w+|warn_\w+|check_untyped_defs|xfail_strict)$`)
	leniency   = lazy.Regexp(`^(?:ignore_errors|ignore_missing_imports|noCheck|passWithNoTests|ignoreFailures|allow_untyped_\w+)$`)
	threshold  = lazy.Regexp(`^(?:fail[_-]under|lines|branches|functions|statements)$`)

	swallowed   = lazy.Regexp(`\|\|\s*(?:true|:|exit 0|echo)(?:\W|$)|;\s*(?:true|exit 0)\s*"?,?$|--exit-zero|--issues-exit-code[= ]0`)
	checkLine   = lazy.Regexp(`(?i)test|lint|check|tsc|mypy|ruff|vet|clippy|build|jest|mocha`)
	doesNothing = lazy.Regexp(`^\s*"(?:test|lint|build|typecheck|check)[\w:-]*"\s*:\s*"(?:echo[^&|;]*|true|exit 0|:|)"`)
	buildSwitch = lazy.Regexp(`(?i)skip|ignore|exclude|abled`)
)

// A setting is one value with the keys that lead to it.
type setting struct{ section, parent, key, value string }

// flatten reads TOML, INI, YAML, JSON and JavaScript settings alike, by their lines.
func flatten(text string) map[setting]int {
	settings := map[setting]int{}
	type level struct {
		indent int
		key    string
	}
	var stack []level
	section := ""
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, " #")
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' || strings.HasPrefix(trimmed, "//") {
			continue
		}
		if header := sectionHeader().FindStringSubmatch(strings.TrimRight(line, " \r")); header != nil {
			section, stack = header[1], []level{{-1, header[1][strings.LastIndexByte(header[1], '.')+1:]}}
			continue
		}
		if match := settingKey().FindStringSubmatch(line); match != nil {
			indent := len(line) - len(strings.TrimLeft(line, " \t-"))
			for len(stack) > 0 && stack[len(stack)-1].indent >= indent {
				stack = stack[:len(stack)-1]
			}
			stack, trimmed = append(stack, level{indent, match[1]}), match[2]
		}
		at := setting{section: section}
		if n := len(stack); n > 0 {
			at.key, at.parent = stack[n-1].key, stack[max(0, n-2)].key
		}
		for _, at.value = range settingWord().FindAllString(trimmed, -1) {
			if at.value != "-" {
				settings[at] = i + 1
			}
		}
	}
	return settings
}

func (a *Analysis) findLoosening() {
	for _, f := range a.files {
		if !f.checkChanged || f.checkRole != Setting {
			continue
		}
		f.added(func(number int, line string) {
			build, inBuildFile := f.mixed.(matches)
			switch {
			case strings.Contains(f.before, strings.TrimRight(strings.TrimSpace(line), ",")):
			case checkLine().MatchString(line) && swallowed().MatchString(line) && a.usedByGates(line), doesNothing().MatchString(line) && a.usedByGates(line):
				a.signal(facts.CannotFail, f, number, line, "")
			case inBuildFile && buildSwitch().MatchString(line) && len(build.find(line)) > 0:
				a.signal(facts.Loosened, f, number, line, "")
			}
		})
		// A new file has nothing to be looser than, unless it overrides one that applied before.
		if !f.Added && !f.Deleted {
			a.compareSettings(f)
		}
	}
}

// usedByGates leaves out scripts that no gate calls.
func (a *Analysis) usedByGates(line string) bool {
	if match := settingKey().FindStringSubmatch(line); match != nil && strings.HasPrefix(match[2], `"`) {
		line, _ = strconv.Unquote(strings.TrimRight(match[2], ", \r"))
	}
	return strings.Contains(a.input.Commands, strings.TrimLeft(strings.TrimSpace(line), "@-"))
}

func (a *Analysis) compareSettings(f *file) {
	before, after := flatten(f.before), flatten(f.after)
	values := func(settings map[setting]int) (byKey map[string]string, pairs map[string]bool) {
		byKey, pairs = map[string]string{}, map[string]bool{}
		for s := range settings {
			byKey[s.key], pairs[s.key+" "+s.value], pairs[s.value] = s.value, true, true
		}
		return byKey, pairs
	}
	oldValues, oldPairs := values(before)
	newValues, newPairs := values(after)
	// The earliest line stands for its key, so that the result does not depend on the order of a map.
	first := map[string]int{}
	note := func(key string, line int) {
		if at, seen := first[key]; !seen || line < at {
			first[key] = line
		}
	}
	for s, line := range after {
		if _, was := before[s]; was || f.mixed != nil && !isCheckSetting(f.Path, s) {
			continue
		}
		value := strings.ToLower(s.value)
		limit, isNumber := strconv.ParseFloat(s.value, 64)
		oldLimit, _ := strconv.ParseFloat(oldValues[s.key], 64)
		switch {
		case (exempting().MatchString(s.key) || exempting().MatchString(s.parent)) && !oldPairs[s.key+" "+s.value] && !isOutputFolder(s.value),
			strictness().MatchString(s.key) && value == "false",
			leniency().MatchString(s.key) && value == "true",
			(value == "off" || value == "allow") && !oldPairs[s.key+" "+s.value],
			threshold().MatchString(s.key) && isNumber == nil && limit < oldLimit:
			note(s.key, line)
		}
	}
	for s := range before {
		dropped := selecting().MatchString(s.key) && !newPairs[s.value] && !newPairs["ALL"] && !newPairs["all"]
		if dropped || strictness().MatchString(s.key) && strings.EqualFold(s.value, "true") && newValues[s.key] == "" && !newPairs["strict true"] && newValues["extends"] == oldValues["extends"] {
			note(s.key, 0)
		}
	}
	lines := strings.Split(f.after, "\n")
	for _, key := range slices.Sorted(maps.Keys(first)) {
		text := key + " asks for less than before"
		if line := first[key]; line > 0 {
			text = lines[line-1]
		}
		a.signal(facts.Loosened, f, first[key], text, key)
	}
}

func isCheckSetting(file string, s setting) bool {
	return path.Base(file) == "package.json" || checkSection().MatchString(s.section)
}

func isOutputFolder(value string) bool {
	return slices.Contains(strings.Fields("node_modules dist build out coverage target vendor venv .venv .git"), strings.Trim(value, "*/"))
}
