package mask

import (
	"bytes"
	"encoding/json"
	"slices"
)

// JSON hides the secrets inside the strings of a valid JSON document, which stays valid.
func (m *Masker) JSON(document []byte) []byte {
	if !slices.ContainsFunc(m.values, escapedInJSON) && bytes.Equal(m.Bytes(document), document) {
		return document
	}
	var out []byte
	for {
		open := bytes.IndexByte(document, '"')
		if open < 0 {
			return append(out, document...)
		}
		end := open + 1
		for end < len(document)-1 && document[end] != '"' {
			if document[end] == '\\' {
				end++
			}
			end++
		}
		end = min(end+1, len(document))
		out = append(append(out, document[:open]...), m.literal(document[open:end])...)
		document = document[end:]
	}
}

// escapedInJSON is true of a value that is spelled differently inside a JSON string.
func escapedInJSON(value []byte) bool { return bytes.ContainsAny(value, "\"\\<>&\t") }

func (m *Masker) literal(quoted []byte) []byte {
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	masked := m.String(text)
	if masked == text {
		return quoted
	}
	encoded, _ := json.Marshal(masked)
	return encoded
}

// Screen returns a function that is [Masker.JSON] for a long series of documents. It passes over
// most of them in one scan, where JSON makes a search for each kind of secret.
func (m *Masker) Screen() func(document []byte) []byte {
	if slices.ContainsFunc(m.values, escapedInJSON) {
		return m.JSON
	}
	starts := slices.Clone(m.values)
	for _, s := range shapes {
		starts = append(starts, s.start)
	}
	opens := new([1 << 16]bool)
	for _, start := range starts {
		if len(start) < 2 {
			return m.JSON
		}
		opens[uint16(start[0])<<8|uint16(start[1])] = true
	}
	return func(document []byte) []byte {
		var pair uint16
		for i, c := range document {
			if pair = pair<<8 | uint16(c); opens[pair] && i > 0 && startsWithAny(document[i-1:], starts) {
				return m.JSON(document)
			}
		}
		return document
	}
}

func startsWithAny(text []byte, starts [][]byte) bool {
	for _, start := range starts {
		if start[0] == text[0] && bytes.HasPrefix(text, start) {
			return true
		}
	}
	return false
}
