package eco

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/flow/flow/internal/lazy"
)

// PathsIn lists what a manifest points at, as written: absolute, or from the manifest's folder. Paths that lead
// only downwards may be left out.
func (set Set) PathsIn(name string, content []byte) []string {
	for _, e := range set {
		if e.Footprint.PathsIn != nil && MatchName(e.Footprint.PathManifests.List(), name) {
			return e.Footprint.PathsIn(name, content)
		}
	}
	return PathsInSettings(name, content)
}

// MatchName reports whether a file's name fits one of some patterns.
func MatchName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		before, after, wild := strings.Cut(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, before) && strings.HasSuffix(name[len(before):], after)
	})
}

var (
	localURL = lazy.Regexp(`(?:^|[\s@])(?:file|link|portal):(?://)?([^\s#;]+)`)
	upwards  = lazy.Regexp(`(?:^|[\s"'=:(>}])/?((?:[\w.-]+/)*\.\.(?:/[\w@.+-]+)+)`)
	editable = lazy.Regexp(`(?m)^(?:-e|--editable)[ =]+(/\S+)`)
)

// PathsInSettings reads JSON and TOML by their values, and any other file by its words.
func PathsInSettings(name string, content []byte) (paths []string) {
	var document any
	switch path.Ext(name) {
	case ".toml":
		_ = toml.Unmarshal(content, &document)
	case ".json":
		if standard, err := hujson.Standardize(slices.Clone(content)); err == nil {
			_ = json.Unmarshal(standard, &document)
		}
	}
	if document != nil {
		return pathsInValue("", document)
	}
	text := string(content)
	for _, match := range slices.Concat(localURL().FindAllStringSubmatch(text, -1), upwards().FindAllStringSubmatch(text, -1),
		editable().FindAllStringSubmatch(text, -1)) {
		paths = append(paths, match[1])
	}
	return paths
}

func pathsInValue(key string, value any) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			paths = append(paths, pathsInValue(key, inner)...)
		}
	case []any:
		for _, inner := range value {
			paths = append(paths, pathsInValue(key, inner)...)
		}
	case string:
		value = strings.TrimPrefix(value, "<rootDir>/")
		if match := localURL().FindStringSubmatch(value); match != nil {
			value = strings.TrimPrefix(match[1], "/${PROJECT_ROOT}/")
		} else if !strings.HasPrefix(path.Clean(value)+"/", "../") && (key != "path" || !filepath.IsAbs(value)) {
			return nil
		}
		// A pattern stands for the folder that it searches.
		if at := strings.IndexAny(value, "*$"); at >= 0 {
			value = path.Dir(value[:at])
		}
		return []string{value}
	}
	return paths
}
