package mask

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// A View is what an agent can read without flow.
type View struct {
	// Task is what the person wrote.
	Task string
	// Paths lists the project's files, and Holds reports whether one of them has a word.
	Paths func() string
	Holds func(word string) bool
}

// mostSearches bounds the calls of one view's Holds.
const mostSearches = 50

type viewKey struct{}

// WithView says what [ForAgent] need not hide.
func WithView(ctx context.Context, view View) context.Context {
	var mu sync.Mutex
	held, search := map[string]bool{}, view.Holds
	view.Paths = sync.OnceValue(view.Paths)
	view.Holds = func(word string) bool {
		mu.Lock()
		defer mu.Unlock()
		if _, known := held[word]; !known && len(held) < mostSearches {
			held[word] = search(word)
		}
		return held[word]
	}
	return context.WithValue(ctx, viewKey{}, view)
}

// ForAgent masks a text that an agent must act on. It leaves a plain word that the task spells out and a name that a path does,
// and gives back the project's names that were masked for a part, as test_[masked]_reset. Its result is not fit to be stored.
func ForAgent(ctx context.Context, text string) string {
	all := Default()
	hidden := all.String(text)
	view, ok := ctx.Value(viewKey{}).(View)
	if !ok || !strings.Contains(hidden, Marker) {
		return hidden
	}
	inPaths := func(s secret) bool { return !looksRandom(s.value) && strings.Contains(view.Paths(), s.value) }
	isPlain := func(s secret) bool { return isWord(s.value[1:]) }
	hidden = all.only(func(s secret) bool { return !inPaths(s) && (!isPlain(s) || !strings.Contains(view.Task, s.value)) }).String(text)
	names := all.only(func(s secret) bool { return isPlain(s) || inPaths(s) })
	return names.Guess(hidden, func(word string) bool {
		// A marker by itself may stand for any secret.
		isValue := slices.ContainsFunc(names.secrets(), func(s secret) bool { return s.value == strings.Trim(word, "./-_") })
		return !isValue && (strings.Contains(view.Paths(), word) || strings.Contains(view.Task, word) || view.Holds(word))
	})
}
