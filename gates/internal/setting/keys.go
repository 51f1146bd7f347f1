package setting

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/flow/flow/internal/lazy"
)

// A Splitter separates a file that holds both product and checks, and can put two halves together.
type Splitter interface {
	// Split gives halves that are equal exactly when nothing in them has changed. The checks are listed by their topic.
	Split(text string) (product string, checks map[string]string)
	Join(productFrom, checksFrom string) string
}

// Keys splits a TOML, INI or JSON file by the names of its entries.
type Keys struct {
	file   string
	checks func() *regexp.Regexp
}

// ByKeys takes for checks the entries under the dotted names that a pattern matches.
func ByKeys(file, pattern string) Keys { return Keys{file, lazy.Regexp(`^(` + pattern + `)(?:\.|$)`)} }

// IsCheck takes an entry's dotted name.
func (k Keys) IsCheck(name string) bool { return k.checks().MatchString(name) }

// Split takes what the pattern matched for an entry's topic, such as "tool.ruff".
func (k Keys) Split(text string) (string, map[string]string) {
	var product strings.Builder
	checks := map[string]string{}
	for _, entry := range Read(k.file, text) {
		line := fmt.Sprintf("%q %q\n", entry.Path, entry.Value)
		if match := k.checks().FindStringSubmatch(strings.TrimPrefix(entry.Name(), ".")); match != nil {
			checks[match[1]] += line
		} else {
			product.WriteString(line)
		}
	}
	return product.String(), checks
}

// Join keeps the layout where it can, since linters check these files too.
func (k Keys) Join(productFrom, checksFrom string) string {
	product, _ := k.Split(productFrom)
	if other, _ := k.Split(checksFrom); other == product {
		return checksFrom
	}
	switch path.Ext(k.file) {
	case ".json":
		return k.joinJSON(productFrom, checksFrom)
	case ".toml":
		joined, _ := toml.Marshal(k.graft("", decodeTOML(productFrom), decodeTOML(checksFrom)))
		return string(joined)
	}
	return Pieces{Find: k.sections, AppendMissing: true}.Join(productFrom, checksFrom)
}

// graft returns the product's tree with the other's checks, or nil if nothing is left of it.
func (k Keys) graft(name string, product, checks any) any {
	if k.IsCheck(name) {
		return checks
	} else if list, ok := product.([]any); ok {
		others, _ := checks.([]any)
		others = append(others, make([]any, len(list))...)
		for i := range list {
			list[i] = k.graft(name, list[i], others[i])
		}
		return list
	}
	table, isTable := product.(map[string]any)
	others, _ := checks.(map[string]any)
	joined := map[string]any{}
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(table)), maps.Keys(others)) {
		if _, done := joined[key]; !done {
			joined[key] = k.graft(strings.TrimPrefix(name+"."+key, "."), table[key], others[key])
		}
	}
	maps.DeleteFunc(joined, func(_ string, value any) bool { return value == nil })
	if !isTable && (product != nil || len(joined) == 0) {
		return product
	}
	return joined
}

// joinJSON swaps the members at the top.
func (k Keys) joinJSON(productFrom, checksFrom string) string {
	root, _ := hujson.Parse([]byte(strings.TrimPrefix(productFrom, byteOrderMark)))
	other, _ := hujson.Parse([]byte(strings.TrimPrefix(checksFrom, byteOrderMark)))
	product, isObject := root.Value.(*hujson.Object)
	checks, hasChecks := other.Value.(*hujson.Object)
	if !isObject || !hasChecks {
		return checksFrom
	}
	isCheck := func(m hujson.ObjectMember) bool { return k.IsCheck(m.Name.Value.(hujson.Literal).String()) }
	wanted := slices.DeleteFunc(checks.Members, func(m hujson.ObjectMember) bool { return !isCheck(m) })
	var members []hujson.ObjectMember
	for _, member := range product.Members {
		if !isCheck(member) {
			members = append(members, member)
		} else if len(wanted) > 0 {
			members, wanted = append(members, wanted[0]), wanted[1:]
		}
	}
	if product.Members = append(members, wanted...); len(product.Members) > 0 {
		product.Members[len(product.Members)-1].Value.AfterExtra = nil // or it would be written with a comma
	}
	return root.String()
}

// sections finds an INI file's checks in its text. The library's writer would spell long values in a way that Python cannot read.
func (k Keys) sections(text string) (pieces []Piece) {
	at, inCheck := 0, false
	for line := range strings.Lines(text) {
		if header, ok := strings.CutPrefix(strings.TrimPrefix(line, byteOrderMark), "["); ok {
			name, _, _ := strings.Cut(header, "]")
			if inCheck = k.IsCheck(name); inCheck {
				pieces = append(pieces, Piece{Key: name, Start: at + strings.Index(line, "[")})
			}
		}
		if at += len(line); inCheck {
			pieces[len(pieces)-1].End = at - len(line) + len(strings.TrimRight(line, "\r\n"))
		}
	}
	return pieces
}
