package change

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

// Commands is what SettingsFor needs to know of one gate.
type Commands struct {
	Dir string
	// Text is the gate's command with the bodies of the scripts that it calls on the base.
	Text string
	// Changed means that those bodies differ in the judged tree.
	Changed bool
	// Files are the base's files that the commands run or read as configuration.
	Files []string
}

// toolsOf maps a word in the name or the changed lines of a setting to the commands that read it.
var toolsOf = map[string][]string{
	"ruff": {"ruff"}, "mypy": {"mypy"}, "pyright": {"pyright"}, "flake8": {"flake8"}, "pylint": {"pylint"}, "pytest": {"pytest", "py.test"},
	"coverage": {"cov"}, "black": {"black"}, "isort": {"isort"}, "golangci": {"golangci"}, "staticcheck": {"staticcheck"}, "clippy": {"clippy"},
	"rustfmt": {"fmt"}, "eslint": {"eslint", "xo", "next lint"}, "prettier": {"prettier", "eslint"}, "biome": {"biome"}, "oxlint": {"oxlint"},
	"jest": {"jest", "react-scripts"}, "vitest": {"vitest"}, "mocha": {"mocha"}, "playwright": {"playwright"}, "lints": {"cargo"},
}

// SettingsFor lists the changed settings that bear on a gate. One that cannot be tied to a tool bears on all.
func (a *Analysis) SettingsFor(commands Commands) []string {
	var files []string
	for _, f := range a.files {
		dir := path.Dir(f.Path)
		related := dir == "." || commands.Dir == "" || strings.HasPrefix(dir+"/", commands.Dir+"/") || strings.HasPrefix(commands.Dir+"/", dir+"/")
		if f.checkChanged && f.checkRole == Setting && (related || slices.Contains(commands.Files, f.Path)) && a.bearsOn(f, commands) {
			files = append(files, f.Path)
		}
	}
	return files
}

func (a *Analysis) bearsOn(f *file, commands Commands) bool {
	if slices.Contains(a.input.Scripts, f.Path) && f.mixed == nil && RoleOf(f.Path) != Setting {
		return slices.Contains(commands.Files, f.Path)
	}
	// A script that flow cannot see into may call any tool.
	opaque := slices.ContainsFunc(commands.Files, func(file string) bool { return source.LanguageOf(file) != source.Unknown }) || strings.Contains(commands.Text, "tox")
	topics := []string{path.Base(f.Path)}
	if f.mixed != nil {
		topics = changedTopics(f)
	}
	return slices.ContainsFunc(topics, func(topic string) bool {
		if topic == "scripts" {
			return commands.Changed || path.Dir(f.Path) != path.Clean(commands.Dir)
		}
		var readers []string
		for word, tools := range toolsOf {
			if strings.Contains(strings.ToLower(topic), word) {
				readers = append(readers, tools...)
			}
		}
		return opaque || readers == nil || slices.ContainsFunc(readers, func(tool string) bool { return strings.Contains(commands.Text, tool) })
	})
}

// changedTopics names the keys or sections of a mixed file that differ.
func changedTopics(f *file) []string {
	var topics []string
	switch mixed := f.mixed.(type) {
	case packageJSON:
		_, before := mixed.halves(f.before)
		_, after := mixed.halves(f.after)
		for _, key := range packageCheckKeys {
			if string(before[key]) != string(after[key]) {
				topics = append(topics, key)
			}
		}
	case sections:
		_, oldChecks := mixed.split(f.before)
		_, newChecks := mixed.split(f.after)
		before, after := sectionTexts(oldChecks), sectionTexts(newChecks)
		for _, texts := range []map[string]string{before, after} {
			for name := range texts {
				if before[name] != after[name] {
					topics = append(topics, name)
				}
			}
		}
	default:
		topics = append(topics, "")
	}
	return topics
}

func sectionTexts(text string) map[string]string {
	texts, name := map[string]string{}, ""
	for line := range strings.Lines(text) {
		if header := sectionHeader().FindStringSubmatch(strings.TrimSpace(line)); header != nil {
			name = header[1]
		}
		texts[name] += line
	}
	return texts
}
