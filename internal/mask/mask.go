// Package mask hides secrets before text is stored or shown to a model.
package mask

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const (
	replacement = "[masked]"
	// Shorter values are too often ordinary words, and masking those would garble output.
	shortestSecret = 8
)

// A Masker hides the secret values of one environment, and well-known key shapes.
type Masker struct{ values [][]byte }

// Default masks the secrets of this process's environment.
func Default() *Masker { return New(os.Environ()) }

// New makes a Masker from NAME=value pairs.
func New(environ []string) *Masker {
	m := &Masker{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if !SecretName(name) || isPath(value) {
			continue
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestSecret && !strings.HasPrefix(line, "-----") {
				m.values = append(m.values, []byte(line))
			}
		}
	}
	slices.SortFunc(m.values, func(a, b []byte) int { return cmp.Compare(len(b), len(a)) })
	return m
}

// SecretName reports whether an environment variable's name marks its value as a secret.
func SecretName(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	words := strings.Split(name, "_")
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "SOCK", "NAME", "TYPE", "MODE", "HELPER":
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "KEY", "PASS", "PAT", "AUTH", "AUTHORIZATION", "CREDENTIAL", "CREDENTIALS", "COOKIE":
			return true
		}
		return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY"},
			func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	})
}

func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// A shape is found by its literal start, which keeps the regular expression off most of the text.
// The first group of rest is what gets hidden.
type shape struct {
	start []byte
	rest  func() *regexp.Regexp
	// inWord lets the start follow a letter or a digit.
	inWord bool
	// after, if set, lists the characters that must come just before the start.
	after string
}

func key(start, rest string) shape {
	return shape{start: []byte(start), rest: lazy.Regexp("^(" + regexp.QuoteMeta(start) + rest + ")")}
}

var shapes = []shape{
	key("sk-", `(?:(?:proj|ant|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,}[\w-]*)`),
	key("sk_live_", `\w{16,}`),
	key("rk_live_", `\w{16,}`),
	key("gh", `[pousr]_[A-Za-z0-9]{30,}`),
	key("github_pat_", `\w{30,}`),
	key("glpat-", `[\w-]{20,}`),
	key("xox", `[abeprs]-[A-Za-z0-9-]{10,}`),
	key("AKIA", `[A-Z0-9]{16}`),
	key("ASIA", `[A-Z0-9]{16}`),
	key("AIza", `[\w-]{35}`),
	key("npm_", `[A-Za-z0-9]{36}`),
	key("hf_", `[A-Za-z0-9]{30,}`),
	key("pypi-AgE", `[\w-]{30,}`),
	key("eyJ", `[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`),
	{start: []byte("Bearer "), rest: lazy.Regexp(`^Bearer ([\w.~+/=-]{20,})`)},
	{start: []byte("://"), rest: lazy.Regexp(`^://[^\s:/@"']*:([^\s/"'$][^\s/"']*)@`), inWord: true},
	{start: []byte("password="), rest: lazy.Regexp(`^password=([^\s&"'$][^\s&"']*)`), after: "?&"},
	{start: []byte(keyBlockStart), rest: lazy.Regexp(`^-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*((?:[A-Za-z0-9+/=\s]|\\n)*[A-Za-z0-9+/=])`), inWord: true},
}

const keyBlockStart = "-----BEGIN "

// String returns s with its secrets hidden.
func (m *Masker) String(s string) string { return string(m.Bytes([]byte(s))) }

// Bytes returns text with its secrets hidden. It may return text itself, and never changes it.
func (m *Masker) Bytes(text []byte) []byte {
	for _, value := range m.values {
		if bytes.Contains(text, value) {
			text = bytes.ReplaceAll(text, value, []byte(replacement))
		}
	}
	for _, s := range shapes {
		text = s.hide(text)
	}
	return text
}

func (s shape) hide(text []byte) []byte {
	var out []byte
	kept := 0
	for at := 0; ; {
		i := bytes.Index(text[at:], s.start)
		if i < 0 {
			break
		}
		start := at + i
		at = start + len(s.start)
		if !s.inWord && continuesWord(text[:start]) && s.after == "" || s.after != "" && !s.follows(text[:start]) {
			continue
		}
		if match := s.rest().FindSubmatchIndex(text[start:min(len(text), start+longestSecret)]); match != nil {
			out = append(append(out, text[kept:start+match[2]]...), replacement...)
			kept = start + match[3]
			at = max(at, kept)
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[kept:]...)
}

// follows also knows the ampersand as JSON escapes it.
func (s shape) follows(before []byte) bool {
	return len(before) > 0 && strings.IndexByte(s.after, before[len(before)-1]) >= 0 || bytes.HasSuffix(before, []byte(`\u0026`))
}

// continuesWord is false after a colour code or an escape such as \n, though both end in a letter.
func continuesWord(before []byte) bool {
	n := len(before)
	if n == 0 || n > 1 && before[n-2] == '\\' {
		return false
	}
	last := before[n-1]
	if last == 'm' && bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("[")) {
		return false
	}
	return last >= 'a' && last <= 'z' || last >= 'A' && last <= 'Z' || last >= '0' && last <= '9'
}
