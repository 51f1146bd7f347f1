package related

import (
	"cmp"
	"slices"
	"strings"
)

// A word is the hash of a name. That is quick to compare and to load, and keeps the source's text out of the store.
type word uint32

func wordOf(text string) word {
	sum := hash64(text)
	return word(sum ^ sum>>32)
}

// hash64 is FNV-1a, without the allocations of hash/fnv.
func hash64(text string) uint64 {
	sum := uint64(14695981039346656037)
	for i := range len(text) {
		sum = (sum ^ uint64(text[i])) * 1099511628211
	}
	return sum
}

func set[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Clone(slices.Compact(items))
}

func has(sorted []word, w word) bool {
	_, found := slices.BinarySearch(sorted, w)
	return found
}

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80 }

func endsIdentifier(r rune) bool {
	return r < 0x80 && r != '_' && !isLetter(byte(r)) && (r < '0' || r > '9')
}

// appendPathParts adds what may be the names of files and folders in a string.
func appendPathParts(words []word, text string) []word {
	if len(text) > 200 {
		return words
	}
	isPhrase := strings.Contains(text, " ")
	for field := range strings.FieldsSeq(text) {
		if isPhrase && !strings.ContainsAny(field, "./") && !strings.HasPrefix(text, "//go:embed") {
			continue
		}
		for part := range strings.FieldsFuncSeq(field, func(r rune) bool { return strings.ContainsRune("\"'`/\\=:", r) }) {
			words = append(words, wordOf(part))
		}
	}
	return words
}

// appendTerms adds the plain words of a name or a sentence: parseURLs gives parse and url. Only their first letters count.
func appendTerms(terms []word, text string) []word {
	const shortest, stem = 3, 6
	text = text[:min(len(text), 400)]
	for start, i := 0, 0; i <= len(text); i++ {
		ends := i == len(text) || !isLetter(text[i])
		if !ends && (i == start || !isUpper(text[i]) || isUpper(text[i-1]) && (i+2 >= len(text) || isUpper(text[i+1]) || !isLetter(text[i+2]))) {
			continue
		}
		if i-start >= shortest {
			var lower [stem]byte
			n := copy(lower[:], strings.TrimSuffix(text[start:i], "s"))
			for j := range n {
				lower[j] |= 0x20
			}
			terms = append(terms, wordOf(string(lower[:n])))
		}
		if start = i; ends {
			start++
		}
	}
	return terms
}
