package mask

import (
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// isEnvFile takes .env, .env.local, .envrc, prod.env and the like, but no template.
func isEnvFile(name string) bool {
	if name == ".envrc" || name == ".dev.vars" || name == ".flaskenv" {
		return true
	} else if !strings.Contains(name, ".env") {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	isTemplate := slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "sample", "template", "tmpl", "tpl", "dist", "schema"}, word)
	})
	return !isTemplate && (words[0] == "env" || words[0] == "envrc" || strings.HasSuffix(name, ".env"))
}

var (
	// An assignment may be commented out: an old key often still works.
	assignment   = lazy.Regexp(`(?m)^[ \t#]*(?:(?:export|set|declare -x)[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*(?:=|:[ \t])[ \t]*(.*)`)
	quotedValue  = lazy.Regexp(`^(?s:"((?:\\.|[^"\\])*)"|'([^']*)'|` + "`([^`]*)`)")
	comment      = lazy.Regexp(`[ \t]+#.*`)
	reference    = lazy.Regexp(`^\$(?:[({].*|[A-Z_][A-Z0-9_]*)$`)
	wordsOfValue = lazy.Regexp(`[\w+/=~-]{12,}`)
	wordsOfURL   = lazy.Regexp(`[\w+%~-]{12,}`)
)

// secretsInFile reads each line by itself, so that a bad one hides no other. The loaders of these files differ on
// quotes, escapes, comments and variables, so a value is taken in each way in which one of them reads it.
func secretsInFile(path, text string) (secrets []secret) {
	earlier, shown := map[string]string{}, map[string]bool{}
	lookUp := func(name string) string {
		name, otherwise, _ := strings.Cut(name, ":-")
		for _, value := range []string{earlier[name], os.Getenv(name)} {
			if value != "" && len(value) < longestSecret {
				return value
			}
		}
		return otherwise
	}
	for _, at := range assignment().FindAllStringSubmatchIndex(text, -1) {
		name, line := text[at[2]:at[3]], strings.TrimSpace(text[at[4]:at[5]])
		beforeHash, _, _ := strings.Cut(line, "#")
		readings := []string{line, beforeHash, strings.TrimLeft(comment().ReplaceAllString(line, ""), `"'`)}
		if m := quotedValue().FindStringSubmatch(text[at[4]:min(len(text), at[4]+longestSecret)]); m != nil {
			value := m[1] + m[2] + m[3]
			// A quote that was left open ends at the next entry's, and the entries between are no part of it.
			if first, rest, _ := strings.Cut(value, "\n"); strings.HasSuffix(rest, "=") && assignment().MatchString(rest) {
				value = first
			}
			readings = []string{value, strings.NewReplacer(`\n`, "\n", `\r`, "", `\"`, `"`, `\\`, `\`, `\$`, "$").Replace(value)}
		}
		earlier[name] = os.Expand(readings[len(readings)-1], lookUp)
		var parts []string
		for _, value := range slices.Compact(append(readings, earlier[name])) {
			if !reference().MatchString(value) && !strings.HasPrefix(value, "# ") {
				parts = slices.Concat(parts, partsInFile(name, value))
			}
		}
		if len(parts) == 0 {
			shown[earlier[name]] = true
		}
		for _, word := range wordsOf(name) {
			shown[strings.ToLower(word)] = true
		}
		secrets = appendSpellings(secrets, secret{source: path + " " + name, inFile: true}, parts)
	}
	// A plain word that the file shows anyway, as in DB_PASSWORD=password or beside DB_USER=postgres, would only garble the code.
	return slices.DeleteFunc(secrets, func(s secret) bool { return shown[s.value] && isWord(s.value) })
}

// partsInFile is secretParts, with whatever looks random. A plain address, as in AUTH_URL, is no secret.
func partsInFile(name, value string) (parts []string) {
	words := wordsOfValue()
	if strings.Contains(value, "://") {
		words, name = wordsOfURL(), ""
	} else if isPath(value) {
		return nil
	} else if !strings.ContainsAny(value, spaces) && looksRandom(value) {
		parts = append(parts, value)
	}
	for _, word := range words.FindAllString(value, -1) {
		if looksRandom(word) {
			parts = append(parts, word)
		}
	}
	return append(parts, secretParts(name, value)...)
}
