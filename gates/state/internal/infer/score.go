package infer

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

var wordPattern = lazy.Regexp(`[A-Z]?[a-z0-9]+|[A-Z]+`)

func words(name string) []string {
	return lists.Map(wordPattern().FindAllString(name, 20), strings.ToLower)
}

func squash(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "") }

func similarity(a, b string) float64 {
	longer := max(len(a), len(b), 1)
	if min(len(a), len(b))*5 < longer*4 {
		return 0
	}
	return 1 - float64(plain.Distance(a, b))/float64(longer)
}

// forms gives a name with its likely singulars and plurals.
func forms(name string) []string {
	all := []string{name, name + "s", name + "es", strings.TrimSuffix(name, "s")}
	if stem, found := strings.CutSuffix(name, "ies"); found {
		all = append(all, stem+"y")
	} else if stem, found := strings.CutSuffix(name, "es"); found {
		all = append(all, stem)
	} else if stem, found := strings.CutSuffix(name, "y"); found {
		all = append(all, stem+"ies")
	}
	return all
}

func tableScore(word, table string) float64 {
	word, table = squash(word), squash(table)
	best := 0.0
	for _, form := range forms(table) {
		switch {
		case form == word:
			return 1
		case min(len(form), len(word)) >= 3 && (strings.Contains(form, word) || strings.Contains(word, form)):
			best = 0.75
		case similarity(form, word) >= 0.85:
			best = max(best, 0.7)
		}
	}
	return best
}

// bestTable gives the table that best matches any of the words, with its score and the runner-up's.
// Of equal matches the longer wins outright: add_order_item is about order_items, not orders.
func bestTable(tables []*Table, words []string) (best *Table, score, runnerUp float64) {
	for _, table := range tables {
		own := 0.0
		for start := range words {
			for end := start + 1; end <= min(start+4, len(words)); end++ {
				s := tableScore(strings.Join(words[start:end], ""), table.Name)
				if s == 1 {
					own = max(own, s+0.1*float64(end-start-1))
				} else if end == start+1 {
					own = max(own, s)
				}
			}
		}
		if own > score {
			best, score, runnerUp = table, own, score
		} else {
			runnerUp = max(runnerUp, own)
		}
	}
	return best, score, runnerUp
}

func columnScore(param, column, table string) float64 {
	p, c := squash(param), squash(column)
	stem, isID := strings.CutSuffix(p, "id")
	switch {
	case param == column:
		return 1
	case strings.EqualFold(param, column):
		return 0.95
	case p == c || c == "id" && isID && (stem == "record" || slices.Contains(forms(squash(table)), stem)):
		return 0.9
	case stem != "" && stem == strings.TrimSuffix(c, "id"):
		return 0.85
	case similarity(p, c) >= 0.8:
		return min(similarity(p, c), 0.84)
	}
	return 0
}
