package change

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/internal/lazy"
)

var (
	settingWord = lazy.Regexp(`[\w@/.*:-]+`)
	// Under these keys more values ask for less; under the next, fewer do.
	exempting = lazy.Regexp(`(?i)^(?:extend[_-])?(?:ignores?|excludes?|exclusions|disable|omit|skip-(?:dirs|files)|exclude-(?:rules|dirs|files)|` +
		`per[_-]file[_-]ignores|disable_error_code|ignorePatterns|testPathIgnorePatterns|norecursedirs|collect_ignore)$`)
	selecting  = lazy.Regexp(`^(?:extend-)?(?:select|enable|enable_error_code)$`)
	strictness = lazy.Regexp(`^(?:strict\w*|no(?:Implicit|Unused|Unchecked|Fallthrough)\w+|checkJs|` +
		`disallow_\w+|warn_\w+|check_untyped_defs|xfail_strict)$`)
	leniency  = lazy.Regexp(`^(?:ignore_errors|ignore_missing_imports|noCheck|passWithNoTests|ignoreFailures|allow_untyped_\w+)$`)
	threshold = lazy.Regexp(`^(?:fail[_-]under|lines|branches|functions|statements)$`)

	swallowed   = lazy.Regexp(`\|\|\s*(?:true|:|exit 0|echo)(?:\W|$)|;\s*(?:true|exit 0)\s*$|--exit-zero|--issues-exit-code[= ]0`)
	checkLine   = lazy.Regexp(`(?i)test|lint|check|tsc|mypy|ruff|vet|clippy|build|jest|mocha`)
	doesNothing = lazy.Regexp(`^scripts\.(?:test|lint|build|typecheck|check)[\w:-]* (?:echo[^&|;]*|true|exit 0|:|)$`)
)

func (a *Analysis) findLoosening() {
	for _, f := range a.changed[Setting] {
		switch mixed := f.mixed.(type) {
		case setting.Pieces:
			for _, piece := range mixed.Find(f.after) {
				text := f.after[piece.Start:piece.End]
				isOld := func(old setting.Piece) bool {
					return slices.Equal(strings.Fields(f.before[old.Start:old.End]), strings.Fields(text))
				}
				if piece.Loosens && !slices.ContainsFunc(mixed.Find(f.before), isOld) {
					a.signal(facts.Loosened, f, 1+strings.Count(f.after[:piece.Start], "\n"), text, "")
				}
			}
			continue
		case setting.Keys:
			old := setting.Read(f.Path, f.before)
			for _, e := range setting.Read(f.Path, f.after) {
				command := e.Name() + " " + e.Value
				isOld := func(other setting.Entry) bool { return other.Name() == e.Name() && other.Value == e.Value }
				if (cannotFail(command) || doesNothing().MatchString(command)) && a.usedByGates(e.Value) && !slices.ContainsFunc(old, isOld) {
					number, line := f.lineOf(e.Key(), e.Value)
					a.signal(facts.CannotFail, f, number, line, "")
				}
			}
		default:
			f.added(func(number int, line string) {
				if cannotFail(line) && a.usedByGates(line) && !strings.Contains(f.before, strings.TrimSpace(line)) {
					a.signal(facts.CannotFail, f, number, line, "")
				}
			})
		}
		// A new file has nothing to be looser than, unless it overrides one that applied before.
		if !f.Added && !f.Deleted {
			a.compareSettings(f)
		}
	}
}

func cannotFail(command string) bool {
	return checkLine().MatchString(command) && swallowed().MatchString(command)
}

// usedByGates leaves out scripts that no gate calls.
func (a *Analysis) usedByGates(command string) bool {
	return strings.Contains(a.input.Commands, strings.TrimLeft(strings.TrimSpace(command), "@-"))
}

// lineOf finds the added line that best shows a setting: with its key and its value, or else with one of them.
func (f *file) lineOf(key, value string) (number int, line string) {
	best := 0
	f.added(func(at int, text string) {
		score := 0
		if hasWord(text, value) {
			score = 2
		}
		if hasWord(text, key) {
			score++
		}
		if score > best {
			best, number, line = score, at, text
		}
	})
	return number, cmp.Or(line, key+" asks for less than before")
}

// A settingValue is one word of an entry, since many tools take a list as one string.
type settingValue struct{ name, parent, key, word string }

// settingValues holds a file's checking entries, with the last word of each key and the set of words and of "key word" pairs.
type settingValues struct {
	all   []settingValue
	byKey map[string]string
	has   map[string]bool
}

func valuesOf(f *file, text string) settingValues {
	values := settingValues{byKey: map[string]string{}, has: map[string]bool{}}
	keys, isMixed := f.mixed.(setting.Keys)
	for _, e := range setting.Read(f.Path, text) {
		for _, word := range settingWord().FindAllString(e.Value, -1) {
			if word != "-" && (!isMixed || keys.IsCheck(e.Name())) {
				values.all = append(values.all, settingValue{e.Name(), e.Parent(), e.Key(), word})
				values.byKey[e.Key()], values.has[e.Key()+" "+word], values.has[e.Name()+"="+word], values.has[word] = word, true, true, true
			}
		}
	}
	return values
}

func (a *Analysis) compareSettings(f *file) {
	before, after := valuesOf(f, f.before), valuesOf(f, f.after)
	loosened := map[string]string{}
	for _, s := range after.all {
		word, isNew := strings.ToLower(s.word), !before.has[s.key+" "+s.word]
		limit, notNumber := strconv.ParseFloat(s.word, 64)
		oldLimit, _ := strconv.ParseFloat(before.byKey[s.key], 64)
		switch {
		case before.has[s.name+"="+s.word], loosened[s.key] != "":
		case (exempting().MatchString(s.key) || exempting().MatchString(s.parent)) && isNew && !isOutputFolder(s.word),
			strictness().MatchString(s.key) && word == "false",
			leniency().MatchString(s.key) && word == "true",
			(word == "off" || word == "allow" || word == "0" && s.parent == "rules") && isNew,
			threshold().MatchString(s.key) && notNumber == nil && limit < oldLimit:
			loosened[s.key] = s.word
		}
	}
	stillStrict := after.has["strict true"] || after.byKey["extends"] != before.byKey["extends"]
	for _, s := range before.all {
		deselected := selecting().MatchString(s.key) && !after.has[s.word] && !after.has["ALL"] && !after.has["all"]
		relaxed := strictness().MatchString(s.key) && strings.EqualFold(s.word, "true") && after.byKey[s.key] == "" && !stillStrict
		if deselected || relaxed {
			loosened[s.key] = ""
		}
	}
	for _, key := range slices.Sorted(maps.Keys(loosened)) {
		number, line := 0, key+" asks for less than before"
		if loosened[key] != "" {
			number, line = f.lineOf(key, loosened[key])
		}
		a.signal(facts.Loosened, f, number, line, key)
	}
}

func isOutputFolder(value string) bool {
	return slices.Contains(strings.Fields("node_modules dist build out coverage target vendor venv .venv .git"), strings.Trim(value, "*/"))
}
