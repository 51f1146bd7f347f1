package python

import "github.com/flow/flow/gates/internal/source"

// statements goes by logical lines. A compound statement is its header alone.
func statements(f *source.File) (found []source.Statement) {
	label := -1
	add := func(s source.Statement) {
		if s.From = s.First; label >= 0 {
			s.From, label = label, -1
		}
		found = append(found, s)
	}
	for i := 0; i < len(f.Tokens); {
		end := f.Skip(i) + 1
		for end < len(f.Tokens) && (!f.StartsLine(end) || f.At(end-1) == `\`) {
			end = f.Skip(end) + 1
		}
		if colon := headerEnd(f, i, end); colon < end {
			s := source.Statement{First: i, Last: colon, IsCompound: true}
			if f.Is(i, "if elif while") && colon > i+1 {
				s.Condition = [2]int{i + 1, colon - 1}
			}
			if f.At(i) == "elif" {
				s.Place = source.Bare
			}
			s.Declares = f.Is(i, "def class") || f.At(i+1) == "def"
			if f.Is(i, "except case") {
				label = i
			} else if !f.Is(i, "else try finally") {
				add(s)
			}
			i = colon + 1
		}
		for i < end {
			next := f.Find(";", i, end)
			add(source.Statement{First: i, Last: next - 1, Declares: declares(f, i, next)})
			i = next + 1
		}
		i = end
	}
	return found
}

// headerEnd is the colon that opens a block, or end.
func headerEnd(f *source.File, i, end int) int {
	isSoft := f.Is(i, "match case") && !f.Is(i+1, "= . : ,")
	if !isSoft && !f.Is(i, "if elif else for while try except finally with def class async") {
		return end
	}
	colon := f.Find(": lambda", i, end)
	for f.At(colon) == "lambda" && colon < end {
		colon = f.Find(": lambda", f.Find(":", colon, end)+1, end)
	}
	return colon
}

func declares(f *source.File, first, end int) bool {
	if first >= end {
		return true
	}
	last := f.Tokens[end-1]
	isDoc := last.Kind == source.String && (end-first == 1 || f.Tokens[first].Kind == source.String && f.Find(". % , +", first, end) == end ||
		end-first == 2 && f.Tokens[first].End == last.Start && len(f.At(first)) <= 2)
	onlyAnnotates := f.At(first+1) == ":" && f.Find("=", first, end) == end
	isAlias := f.At(first) == "type" && f.Is(first+2, "= [")
	return isDoc || onlyAnnotates || isAlias || f.Is(first, "@ . global nonlocal import from")
}
