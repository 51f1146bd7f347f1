// Package search ranks passages of the work tree and of other folders by how well they match some words.
package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/plain"
)

const (
	shownLines   = 10
	maxQueryWord = 32
	hitsPerFile  = 2
)

// Files reads what the searcher may read. A hit in any other file is left out.
type Files interface {
	Lines(path string) ([]string, error)
}

// A Hit is a passage, as it is now.
type Hit struct {
	// Path is from the repository's root, or absolute for a file outside it.
	Path string
	// First is the number of the first of the lines.
	First int
	Lines []string
}

// Find returns the best passages, best first. It brings the index up to date beforehand.
func (x *Index) Find(ctx context.Context, files Files, query string, limit int) ([]Hit, error) {
	terms := words(query)
	terms = terms[:min(len(terms), maxQueryWord)]
	if len(terms) == 0 {
		return nil, errors.New("give some words to look for; `search` finds an exact text")
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.refresh(ctx, files); err != nil {
		return nil, err
	}
	// Terms hold only letters and digits, so in quotes none is an operator.
	rows, err := x.db.QueryContext(ctx, `SELECT path, first FROM
		(SELECT rowid, bm25(terms, 3, 1) AS score FROM terms WHERE terms MATCH ? ORDER BY score LIMIT ?) AS best
		JOIN passages ON passages.id = best.rowid ORDER BY score, path, first`, `"`+strings.Join(terms, `" OR "`)+`"`, limit*20)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var hits []Hit
	perFile := map[string]int{}
	for len(hits) < limit && rows.Next() {
		var hit Hit
		if err := rows.Scan(&hit.Path, &hit.First); err != nil {
			return nil, err
		} else if perFile[hit.Path]++; perFile[hit.Path] > hitsPerFile {
			continue
		}
		if lines, err := files.Lines(hit.Path); err == nil && hit.First <= len(lines) {
			passage := lines[hit.First-1 : min(len(lines), hit.First-1+passageLines)]
			start := densest(passage, terms)
			hit.First, hit.Lines = hit.First+start, passage[start:min(len(passage), start+shownLines)]
			hits = append(hits, hit)
		}
	}
	return hits, rows.Err()
}

// densest returns where to start showing a passage: just above its line with the most terms.
func densest(lines, terms []string) int {
	best, most := 0, 0
	for i, line := range lines {
		line, count := strings.ToLower(line), 0
		for _, term := range terms {
			// Leaving off the ending comes close enough to the index's stemming.
			if stem := term[:max(min(len(term), 4), len(term)-3)]; strings.Contains(line, stem) {
				count += len(stem)
			}
		}
		if count > most {
			best, most = i, count
		}
	}
	return max(0, min(best-2, len(lines)-shownLines))
}

// Format writes hits for a model, each under the path and lines that cite it.
func Format(hits []Hit) string {
	if len(hits) == 0 {
		return "Nothing matches those words."
	}
	var text strings.Builder
	for _, hit := range hits {
		fmt.Fprintf(&text, "%s:%d-%d\n", hit.Path, hit.First, hit.First+len(hit.Lines)-1)
		for i, line := range hit.Lines {
			fmt.Fprintf(&text, "%d|%s\n", hit.First+i, plain.Head(line, 200))
		}
	}
	return text.String()
}

// words splits text into lower-case words. A name such as parseHTTPDate gives itself and its parts.
func words(text string) []string {
	var found []string
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }) {
		runes := []rune(name)
		if slices.ContainsFunc(runes, unspaced) {
			for i := range max(1, len(runes)-1) {
				found = append(found, strings.ToLower(string(runes[i:min(len(runes), i+2)])))
			}
			continue
		}
		found = append(found, strings.ToLower(name))
		start := 0
		for i := 1; i < len(runes); i++ {
			if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
				found, start = append(found, strings.ToLower(string(runes[start:i]))), i
			}
		}
		if start > 0 {
			found = append(found, strings.ToLower(string(runes[start:])))
		}
	}
	return found
}

// unspaced scripts are indexed in pairs of characters.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
