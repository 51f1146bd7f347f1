// Package setting reads files of settings, and separates the checks from the product in a file that holds both.
package setting

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"

	"github.com/flow/flow/internal/lazy"
)

// An Entry is one value with the keys that lead to it. Each item of a list is an entry of its own.
type Entry struct {
	Path  []string
	Value string
}

// Key is the last of the keys, and Parent the one before it.
func (e Entry) Key() string { return e.Path[len(e.Path)-1] }

// Parent is Key for an entry at the top.
func (e Entry) Parent() string { return e.Path[max(0, len(e.Path)-2)] }

// Name joins the keys with dots.
func (e Entry) Name() string { return strings.Join(e.Path, ".") }

const byteOrderMark = "\ufeff"

// Read lists a file's entries. Settings that are code, or that do not parse, are read by their lines.
func Read(file, text string) []Entry {
	text = strings.TrimPrefix(text, byteOrderMark)
	var tree map[string]any
	// Decoding errors leave the tree empty.
	switch name, extension := path.Base(file), path.Ext(file); {
	case extension == ".toml":
		tree = decodeTOML(text)
	case extension == ".ini", extension == ".cfg", slices.Contains([]string{".flake8", ".coveragerc", ".pylintrc", "pylintrc"}, name):
		tree = decodeINI(text)
	case strings.HasPrefix(extension, ".json"), extension == ".yml", extension == ".yaml", strings.HasSuffix(name, "rc"):
		if standard, err := hujson.Standardize([]byte(text)); err == nil {
			_ = json.Unmarshal(standard, &tree)
		} else if !strings.HasPrefix(extension, ".json") {
			_ = yaml.Unmarshal([]byte(text), &tree)
		}
	}
	if tree == nil {
		return readLines(text)
	}
	return flatten(nil, tree)
}

func flatten(keys []string, node any) (entries []Entry) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			entries = append(entries, flatten(append(slices.Clip(keys), key), node[key])...)
		}
		if len(node) > 0 || keys == nil {
			return entries
		}
	case []any:
		for _, item := range node {
			entries = append(entries, flatten(keys, item)...)
		}
		if len(node) > 0 {
			return entries
		}
	default:
		return []Entry{{keys, fmt.Sprint(node)}}
	}
	return []Entry{{keys, ""}}
}

// decodeTOML leaves out the first few lines that are wrong, so that fixing one changes only its own part of the file.
func decodeTOML(text string) map[string]any {
	lines := strings.SplitAfter(strings.TrimPrefix(text, byteOrderMark), "\n")
	for range 5 {
		tree := map[string]any{}
		err := toml.Unmarshal([]byte(strings.Join(lines, "")), &tree)
		wrong, located := errors.AsType[*toml.DecodeError](err)
		if err == nil {
			return tree
		} else if !located {
			break
		}
		line, _ := wrong.Position()
		lines[min(line, len(lines))-1] = "\n"
	}
	return nil
}

// decodeINI reads as Python's configparser does.
func decodeINI(text string) map[string]any {
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, AllowPythonMultilineValues: true, SkipUnrecognizableLines: true,
		SpaceBeforeInlineComment: true, IgnoreContinuation: true, ReaderBufferSize: len(text) + 1}, []byte(text))
	if err != nil {
		return nil
	}
	tree := map[string]any{}
	for _, section := range file.Sections() {
		values := map[string]any{}
		for _, key := range section.Keys() {
			values[key.Name()], tree[section.Name()] = comment().ReplaceAllString(key.Value(), ""), values
		}
	}
	return tree
}

var (
	comment = lazy.Regexp(`(?m)(?:^|\s)(?:#|//).*`)
	keyLine = lazy.Regexp(`^\s*(?:-\s+)?["']?([\w@/.*-]+)["']?\s*[:=]\s*(.*)$`)
)

// readLines nests the keys by their indentation.
func readLines(text string) (entries []Entry) {
	keys, indents := []string{""}, []int{-1}
	for line := range strings.SplitSeq(comment().ReplaceAllString(text, ""), "\n") {
		if match := keyLine().FindStringSubmatch(line); match != nil {
			indent := len(line) - len(strings.TrimLeft(line, " \t-"))
			depth, _ := slices.BinarySearch(indents, indent)
			keys, indents, line = append(keys[:depth:depth], match[1]), append(indents[:depth], indent), match[2]
		}
		entries = append(entries, Entry{keys, strings.TrimSpace(line)})
	}
	return entries
}
