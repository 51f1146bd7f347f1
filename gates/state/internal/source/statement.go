package source

import (
	"fmt"
	"slices"
	"strings"
)

// A Statement is SQL that a user wrote, known to be one query.
type Statement struct {
	// SQL has no closing semicolon.
	SQL string
	// Ordered means that the outermost query has an ORDER BY.
	Ordered bool
}

// ParseStatement accepts a single statement that starts like a query. It gives an early, clear
// refusal; what keeps a query from writing is the connection.
func ParseStatement(sql string, postgres bool) (Statement, error) {
	if strings.ContainsRune(sql, 0) {
		return Statement{}, fmt.Errorf("%w: the query holds a NUL character", ErrNotReading)
	}
	var statement Statement
	first, depth, ended := "", 0, false
	for at := 0; at < len(sql); {
		length, blank := token(sql[at:], postgres)
		word := strings.ToLower(sql[at : at+length])
		at += length
		switch {
		case blank:
			continue
		case word == ";":
			ended = true
			continue
		case ended:
			return Statement{}, fmt.Errorf("%w, with one statement; make a check of each", ErrNotReading)
		case word == "(":
			depth++
		case word == ")":
			depth--
		case first == "":
			first = word
		case word == "order" && depth == 0:
			statement.Ordered = true
		}
		statement.SQL = sql[:at]
	}
	if !slices.Contains([]string{"select", "with", "values", "table", "show", "pragma"}, first) {
		return Statement{}, fmt.Errorf("%w; start the query with SELECT or WITH, not %.20q", ErrNotReading, first)
	}
	return statement, nil
}

// token measures the first token of sql, and says whether it is space or a comment.
func token(sql string, postgres bool) (length int, blank bool) {
	through := func(start int, closer string) int {
		if end := strings.Index(sql[start:], closer); end >= 0 {
			return start + end + len(closer)
		}
		return len(sql)
	}
	switch c := sql[0]; {
	case c <= ' ':
		return 1, true
	case strings.HasPrefix(sql, "--"):
		if end := strings.IndexAny(sql, "\r\n"); postgres && end >= 0 {
			return end, true
		}
		return through(2, "\n"), true
	case strings.HasPrefix(sql, "/*") && postgres:
		return nestedComment(sql), true
	case strings.HasPrefix(sql, "/*"):
		return through(2, "*/"), true
	case c == '\'' || c == '"' || c == '`' && !postgres:
		return through(1, sql[:1]), false
	case c == '[' && !postgres:
		return through(1, "]"), false
	case postgres && (strings.HasPrefix(sql, "e'") || strings.HasPrefix(sql, "E'")):
		return escapedString(sql), false
	}
	length = len(sql) - len(strings.TrimLeftFunc(sql, func(r rune) bool {
		return r == '_' || r == '$' || r > 127 || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	}))
	if tagEnd := strings.IndexByte(sql[min(1, length):length], '$'); postgres && sql[0] == '$' && tagEnd >= 0 {
		return through(tagEnd+2, sql[:tagEnd+2]), false
	}
	return max(length, 1), false
}

func nestedComment(sql string) int {
	for i, depth := 0, 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(sql)
}

func escapedString(sql string) int {
	for i := 2; i < len(sql); i++ {
		if sql[i] == '\\' || strings.HasPrefix(sql[i:], "''") {
			i++
		} else if sql[i] == '\'' {
			return i + 1
		}
	}
	return len(sql)
}
