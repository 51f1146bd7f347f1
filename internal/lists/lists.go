// Package lists has the few functions on slices that the standard library lacks. None of them changes its argument.
package lists

import "slices"

// Filter gives the items that match, or nil.
func Filter[T any](items []T, match func(T) bool) (kept []T) {
	for _, item := range items {
		if match(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Map converts each item. It gives nil for none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// All reports whether every item matches, which holds for none too.
func All[T any](items []T, match func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !match(item) })
}
