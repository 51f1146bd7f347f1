package setting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// A Piece is a range of bytes that is a check. Its Key pairs it with its version in another tree.
type Piece struct {
	Key        string
	Start, End int
	// Loosens marks one that turns tests off.
	Loosens bool
}

// Pieces splits a file by the ranges that Find gives, in their order.
type Pieces struct {
	Find func(text string) []Piece
	// Join takes out a piece that the other version lacks, unless KeepNew is set.
	// One that only the other version has is lost, unless AppendMissing is set.
	KeepNew, AppendMissing bool
}

// rewrite replaces each piece. Pieces with the same key are told apart by their order.
func (p Pieces) rewrite(text string, replace func(key, piece string) string) string {
	var out strings.Builder
	seen, kept := map[string]int{}, 0
	for _, piece := range p.Find(text) {
		seen[piece.Key]++
		out.WriteString(text[kept:piece.Start] + replace(fmt.Sprintf("%s %06d", piece.Key, seen[piece.Key]), text[piece.Start:piece.End]))
		kept = piece.End
	}
	return out.String() + text[kept:]
}

// Cut returns the text without the pieces, and the pieces by their keys.
func (p Pieces) Cut(text string) (rest string, pieces map[string]string) {
	pieces = map[string]string{}
	return p.rewrite(text, func(key, piece string) string {
		pieces[key] = piece
		return ""
	}), pieces
}

// Split gives one topic, which names no tool.
func (p Pieces) Split(text string) (string, map[string]string) {
	rest, pieces := p.Cut(text)
	if len(pieces) == 0 {
		return strings.TrimRight(rest, "\r\n"), nil
	}
	return strings.TrimRight(rest, "\r\n"), map[string]string{"": fmt.Sprint(pieces)}
}

// Join leaves each piece in its place.
func (p Pieces) Join(productFrom, checksFrom string) string {
	_, wanted := p.Cut(checksFrom)
	joined := p.rewrite(productFrom, func(key, piece string) string {
		other, found := wanted[key]
		if delete(wanted, key); !found && p.KeepNew {
			return piece
		}
		return other
	})
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if p.AppendMissing {
			joined += "\n" + wanted[key] + "\n"
		}
	}
	return joined
}

// Matching finds pieces by a pattern, and pairs them by their first two words. Those that off matches turn tests off.
func Matching(pattern, off string) Pieces {
	compiled, loosens := lazy.Regexp(pattern), lazy.Regexp(off)
	return Pieces{Find: func(text string) (pieces []Piece) {
		for _, span := range compiled().FindAllStringIndex(text, -1) {
			piece := text[span[0]:span[1]]
			words := strings.Fields(piece)
			pieces = append(pieces, Piece{strings.Join(words[:min(len(words), 2)], " "), span[0], span[1], loosens().MatchString(piece)})
		}
		return pieces
	}}
}

// Examples finds doctests, each with the item that it documents. The item follows its examples, or else precedes them.
func Examples(example, item string, itemFollows bool) Pieces {
	examples, items := lazy.Regexp(example), lazy.Regexp(item)
	return Pieces{KeepNew: true, Find: func(text string) (pieces []Piece) {
		owners := items().FindAllStringIndex(text, -1)
		for _, span := range examples().FindAllStringIndex(text, -1) {
			for len(owners) > 1 && (itemFollows && owners[0][0] < span[1] || !itemFollows && owners[1][0] < span[0]) {
				owners = owners[1:]
			}
			if pieces = append(pieces, Piece{Start: span[0], End: span[1]}); len(owners) > 0 {
				pieces[len(pieces)-1].Key = text[owners[0][0]:owners[0][1]]
			}
		}
		return pieces
	}}
}
