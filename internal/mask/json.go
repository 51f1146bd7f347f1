package mask

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// JSON hides the secrets inside the strings of a valid JSON document, which stays valid. Its keys and
// its words for kinds and outcomes stay as they are, even if a password is `evidence` or `rejected`.
func (m *Masker) JSON(document []byte) []byte {
	if !hasControls(document) && !bytes.Contains(document, []byte(`\`)) && !m.finds(document) {
		return document
	}
	return eachString(document, func(key, text string, isKey bool) string {
		if isWord(text) && (isKey || slices.Contains(vocabularies, key)) || isHash(text) && slices.Contains(hashes, key) {
			return text
		}
		return m.String(text)
	})
}

// These keys have values that are flow's own words, or git's.
var (
	vocabularies = []string{"type", "kind", "status", "outcome", "verdict", "code", "fate", "role"}
	hashes       = []string{"commit", "tree", "base"}
)

func isWord(text string) bool {
	return strings.Trim(text, upper+"_") == "" || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}

func isHash(text string) bool { return len(text) >= 40 && strings.Trim(text, digits+"abcdef") == "" }

// eachString changes the strings of a document. key is the last key before the string.
func eachString(document []byte, change func(key, text string, isKey bool) string) []byte {
	out, key := make([]byte, 0, len(document)), ""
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
		quoted, isKey := document[open:end], bytes.HasPrefix(document[end:], []byte(":"))
		if text, ok := unquote(quoted); ok {
			if changed := change(key, text, isKey); changed != text {
				quoted, _ = json.Marshal(changed)
			}
			if isKey {
				key = text
			}
		}
		out, document = append(append(out, document[:open]...), quoted...), document[end:]
	}
}

func unquote(quoted []byte) (text string, ok bool) {
	if len(quoted) >= 2 && !bytes.Contains(quoted, []byte(`\`)) {
		return string(quoted[1 : len(quoted)-1]), true
	}
	err := json.Unmarshal(quoted, &text)
	return text, err == nil
}

// RestoreJSON is [Masker.Restore] for the strings of a document.
func (m *Masker) RestoreJSON(document []byte) []byte {
	restore := m.restorer()
	return eachString(document, func(_, text string, _ bool) string { return restore(text) })
}

// Value returns a copy of a value that has been through a change of its JSON, such as [Masker.JSON].
func Value[T any](value T, change func(document []byte) []byte) (changed T, err error) {
	document, err := json.Marshal(value)
	if err != nil {
		return changed, err
	}
	err = json.Unmarshal(change(document), &changed)
	return changed, err
}
