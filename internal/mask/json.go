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
