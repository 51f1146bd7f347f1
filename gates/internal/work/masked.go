package work

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/plumbing"
)

// mostGuesses bounds the searches for the masked words of one text.
const mostGuesses = 200

// Unmasked restores the names of the project's files and tests in a text that comes from a log, or from a model that saw it masked.
func (w *Work) Unmasked(text string) string {
	guesses := 0
	return plumbing.Of(w.Workspace.Store).Masker().Guess(text, func(word string) bool {
		guesses++
		return guesses <= mostGuesses && (strings.Contains(w.Config.Text, word) || names(w.Tree, word) || names(w.Base, word))
	})
}

func names(tree *snapshot.Tree, word string) bool {
	return slices.ContainsFunc(tree.Paths(), func(path string) bool {
		return strings.Contains(path, word) || all.Changes().RoleOf(path) == change.Test && strings.Contains(tree.Text(path), word)
	})
}
