// Package mask hides secrets before text is stored or shown to a model.
package mask

import (
	"os"
	"slices"
	"sync"

	"github.com/flow/flow/internal/lists"
)

// Marker stands where a secret was.
const Marker = "[masked]"

// A Masker hides the values of some secrets, and well-known key shapes. It reads nothing before its first use.
type Masker struct {
	secrets func() []secret
	past    func() []trace
	index   func() *index
	// tagged markers say which secret they stand for.
	tagged bool
}

func newMasker(secrets func() []secret, past func() []trace) *Masker {
	secrets = sync.OnceValue(secrets)
	return &Masker{secrets: secrets, past: past, index: sync.OnceValue(func() *index { return newIndex(secrets(), past()) })}
}

func (m *Masker) only(wanted func(secret) bool) *Masker {
	return newMasker(func() []secret { return lists.Filter(m.secrets(), wanted) }, m.past)
}

// Default masks the secrets of this process's environment and of all the projects that it has open.
// Where one workspace is at hand, use its store's masker.
func Default() *Masker { return ofProjects(func(*Project) bool { return true }) }

// New makes a Masker from NAME=value pairs.
func New(environ []string) *Masker {
	return newMasker(func() []secret { return secretsOf(environ) }, func() []trace { return nil })
}

// With also masks the secrets among more NAME=value pairs.
func (m *Masker) With(environ []string) *Masker {
	return newMasker(func() []secret { return slices.Concat(m.secrets(), secretsOf(environ)) }, m.past)
}

func ofProjects(wanted func(*Project) bool) *Masker {
	environ, projects := os.Environ(), openProjects(wanted)
	return newMasker(func() []secret {
		secrets := secretsOf(environ)
		for _, p := range projects {
			present, _ := p.read()
			secrets = append(secrets, present...)
		}
		return secrets
	}, func() (traces []trace) {
		for _, p := range projects {
			_, past := p.read()
			traces = append(traces, past...)
		}
		return traces
	})
}

// String returns s with its secrets hidden.
func (m *Masker) String(s string) string { return string(m.Bytes([]byte(s))) }

// Bytes returns text with its secrets hidden. It may return text itself, and never changes it.
// A line that shows a secret only without its escape sequences and control characters loses them.
func (m *Masker) Bytes(text []byte) []byte {
	if len(text) < shortestFragment {
		return text
	}
	if hasControls(text) {
		text = m.cleanWhereSplit(text)
	}
	return m.hide(text)
}

// hide replaces the secrets that are whole in the text as it is.
func (m *Masker) hide(text []byte) []byte { return m.replace(text, m.index().find(text)) }

func (m *Masker) replace(text []byte, spans []span) []byte {
	if len(spans) == 0 {
		return text
	}
	out, kept := make([]byte, 0, len(text)), 0
	for _, s := range spans {
		marker := Marker
		if m.tagged && s.secret != nil {
			marker = s.secret.marker()
		}
		out, kept = append(append(out, text[kept:s.start]...), marker...), s.end
	}
	return append(out, text[kept:]...)
}

func (m *Masker) finds(text []byte) bool { return len(m.index().find(text)) > 0 }
