package mask

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/internal/lazy"
)

// Tagged gives markers that say which variable they stand for, so that [Masker.Restore] can put its value back.
// It is for flow's working state, which is compared with fresh text later.
func (m *Masker) Tagged() *Masker {
	return &Masker{secrets: m.secrets, past: m.past, index: m.index, tagged: true}
}

func (s *secret) marker() string {
	sum := sha256.Sum256([]byte(s.source))
	return fmt.Sprintf("[masked:%x]", sum[:4])
}

var taggedMarker = lazy.Regexp(`\[masked:[0-9a-f]{8}\]`)

// Restore undoes [Masker.Tagged] with the variables' present values. What it cannot restore becomes a [Marker].
func (m *Masker) Restore(text string) string { return m.restorer()(text) }

func (m *Masker) restorer() func(text string) string {
	values := sync.OnceValue(func() map[string]string {
		values := map[string]string{}
		for _, s := range m.secrets() {
			values[s.marker()] = s.value
		}
		return values
	})
	return func(text string) string {
		if !strings.Contains(text, "[masked:") {
			return text
		}
		return taggedMarker().ReplaceAllStringFunc(text, func(marker string) string { return cmp.Or(values()[marker], Marker) })
	}
}

var maskedWord = lazy.Regexp(`[\w./-]*(?:\[masked\][\w/-]*(?:\.\w+)*)+`)

// Guess restores each word with a [Marker] in it for which just one of the secrets gives a word that exists.
// It is for text that was masked with no tags. Secrets that look random are in no name, and are not tried.
func (m *Masker) Guess(text string, exists func(word string) bool) string {
	if !strings.Contains(text, Marker) {
		return text
	}
	guessed := map[string]string{}
	return maskedWord().ReplaceAllStringFunc(text, func(word string) string {
		if _, tried := guessed[word]; !tried {
			var fits []string
			for _, s := range m.secrets() {
				if whole := strings.ReplaceAll(word, Marker, s.value); !looksRandom(s.value) && !slices.Contains(fits, whole) && exists(whole) {
					fits = append(fits, whole)
				}
			}
			if guessed[word] = word; len(fits) == 1 {
				guessed[word] = fits[0]
			}
		}
		return guessed[word]
	})
}

// Fits reports whether two words may be the same but for what is masked in one of them.
func Fits(a, b string) bool {
	covers := func(masked, whole string) bool {
		parts := strings.Split(masked, Marker)
		return len(parts) > 1 && strings.HasPrefix(whole, parts[0]) && strings.HasSuffix(whole, parts[len(parts)-1])
	}
	return a == b || covers(a, b) || covers(b, a)
}
