package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// An entry is a top-level key of front matter with the lines under it. It is cut by lines, since another tool's need not be valid YAML.
type entry struct{ key, value, text string }

var (
	frontKeys   = []string{"gates", "state", "holdout", "allow", "max_iterations", "kind", "title"}
	holdsCheck  = lazy.Regexp(`\b(?:run|query|registry)["']?\s*:`)
	comment     = lazy.Regexp(`(?m)(?:^|\s)#.*`)
	innerKey    = lazy.Regexp(`(\w+)["']?\s*:`)
	listsChecks = lazy.Regexp(`^\s*(?:- |\[\s*\{)(?s:.*[\n,{])?[\s-]*(?:run|query)\s*:`)
	// buriedChecks is one of flow's lists that was indented by mistake.
	buriedChecks = lazy.Regexp(`\n[\s\p{Zs}]+(?:gates|holdout|state):`)
)

func entriesOf(text string) (entries []entry) {
	margin, start, end := -1, 0, 0
	cut := func() {
		e := entry{text: text[start:end]}
		if margin >= 0 {
			at := strings.IndexAny(e.text+"\n", ":=\n")
			e.key, e.value = strings.Trim(e.text[:at], "\"' \t"), e.text[min(at+1, len(e.text)):]
		}
		entries, start = append(entries, e), end
	}
	for line := range strings.Lines(text) {
		content := strings.TrimLeftFunc(line, unicode.IsSpace)
		indent := len(line) - len(content)
		if isKey := content != "" && content[0] != '#' && content[0] != '-'; isKey && (margin < 0 || indent <= margin) {
			cut()
			margin = indent
		}
		end += len(line)
	}
	cut()
	return entries
}

// isForeign reports whether an entry is another tool's. A slip in one of flow's keys is not: it would drop a check unnoticed.
func (e entry) isForeign() bool {
	value := strings.ToLower(strings.Trim(comment().ReplaceAllString(e.value, ""), "\"' \t\n"))
	if strings.HasPrefix(e.key, "{") || buriedChecks().MatchString(e.text) && holdsCheck().MatchString(e.text) {
		return false
	}
	switch meant := e.meantKey(); meant {
	case "":
		// Checks under a key such as `checks` were meant to run. Those under `steps` are a workflow's.
		return e.key != "" && (!listsChecks().MatchString(e.value) || strings.HasSuffix(e.key, "steps"))
	case "state":
		// A list of maps under flow's own word is its checks, however they are spelt.
		isList := strings.HasPrefix(strings.ToLower(e.key), meant) && strings.IndexAny(value, "-[") == 0 && strings.ContainsAny(value, ":{")
		return value != "" && value != "[]" && !isList && !hasKeyOfStateCheck(value)
	case "kind":
		return value != "" && !slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(value, kind) || isSlip(value, kind) })
	case "title":
		return strings.EqualFold(e.key, meant) && decode("", e.text, 0, &FrontMatter{}) != nil
	}
	return false
}

// hasKeyOfStateCheck leaves out the keys that any tool may have, such as name and count.
func hasKeyOfStateCheck(value string) bool {
	return slices.ContainsFunc(innerKey().FindAllStringSubmatch(value, -1), func(match []string) bool {
		return isSlip(match[1], "query") || isSlip(match[1], "registry") || slices.Contains([]string{"run", "table", "expect", "changed_by"}, match[1])
	})
}

// meantKey gives the key of flow's that the entry has, or nearly has.
func (e entry) meantKey() string {
	bare := func(key string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	written := bare(e.key)
	for _, key := range frontKeys {
		// Two wrong letters make another word of a short one, unless a check follows.
		isTelling := key == "max_iterations" || slices.Contains(frontKeys[:3], key) && holdsCheck().MatchString(e.value)
		if isSlip(written, bare(key)) || isTelling && plain.Distance(written, bare(key)) <= 2 {
			return key
		}
	}
	return ""
}

// isSlip reports whether a word is another but for one wrong letter or the order of its letters. "dates" is no slip for "gates".
func isSlip(written, word string) bool {
	sorted := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	if written == "" || len(written) > len(word)+1 || written[0] != word[0] {
		return false
	}
	return plain.Distance(written, word) <= 1 || slices.Equal(sorted(written), sorted(word))
}

// splitForeign leaves blank lines in the place of what it takes out, so that errors keep their lines.
func splitForeign(text string) (_, _ string) {
	entries := entriesOf(text)
	// Among flow's keys alone, `kind: bug` is a fault.
	onlyOwn := !slices.ContainsFunc(entries, func(e entry) bool { return e.key != "" && !slices.Contains(frontKeys, e.key) }) &&
		slices.ContainsFunc(entries, func(e entry) bool { return e.key != "" && e.key != "title" && !e.isForeign() })
	if onlyOwn || !slices.ContainsFunc(entries, entry.isForeign) {
		return text, ""
	}
	var own, foreign strings.Builder
	for _, e := range entries {
		isForeign := e.isForeign()
		if isForeign {
			own.WriteString(strings.Repeat("\n", strings.Count(e.text, "\n")))
		} else {
			own.WriteString(e.text)
		}
		// The title may be all that another tool says of the subject. A comment may be a check that was set aside.
		for line := range strings.Lines(e.text) {
			if (isForeign || e.key == "title") && !strings.HasPrefix(line, "#") {
				foreign.WriteString(line)
			}
		}
	}
	return own.String(), foreign.String()
}
