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
	return m.json(document, func([]string, string) bool { return false })
}

// Events is [Masker.JSON] for the events of a log. It leaves what flow needs to take the run up again, or back.
func (m *Masker) Events(document []byte) []byte {
	return m.json(document, func(keys []string, text string) bool {
		at := strings.Join(keys, ".")
		return slices.Contains(places, at) || slices.Contains(choices, at) && !looksRandom(text) && !strings.ContainsAny(text, "@ ")
	})
}

// In an event, places say where things are, and choices who does the work and how.
var (
	places  = strings.Fields("run evidence start.dir data.task_path data.hidden data.work_tree")
	choices = strings.Fields("role data.before data.after data.agent data.model data.duty data.hand_off data.stop")
)

func (m *Masker) json(document []byte, stays func(keys []string, text string) bool) []byte {
	if !hasControls(document) && !bytes.Contains(document, []byte(`\`)) && !m.finds(document) {
		return document
	}
	return eachString(document, func(keys []string, text string, isKey bool) string {
		key := keys[len(keys)-1]
		if isWord(text) && (isKey || slices.Contains(vocabularies, key)) || isHash(text) && slices.Contains(hashes, key) {
			return text
		} else if !isKey && stays(keys[1:], text) {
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

// eachString changes the strings of a document. keys lead to the string, after an empty one for the document.
func eachString(document []byte, change func(keys []string, text string, isKey bool) string) []byte {
	out, keys := make([]byte, 0, len(document)), []string{""}
	for {
		open := bytes.IndexByte(document, '"')
		if open < 0 {
			return append(out, document...)
		}
		for _, c := range document[:open] {
			if c == '{' {
				keys = append(keys, "")
			} else if c == '}' && len(keys) > 1 {
				keys = keys[:len(keys)-1]
			}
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
			if changed := change(keys, text, isKey); changed != text {
				quoted, _ = json.Marshal(changed)
			}
			if isKey {
				keys[len(keys)-1] = text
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
	return eachString(document, func(_ []string, text string, _ bool) string { return restore(text) })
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
