// Package lists has the operations on slices that the standard library lacks.
package lists

import "slices"

// Map converts each item. With no items it gives nil.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
