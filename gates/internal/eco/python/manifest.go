package python

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// sections are the tables of a TOML or INI file by their dotted names. A list's items stand on lines of their own.
type sections map[string]map[string]string

func sectionsOf(r *detect.Repo, file string) sections {
	return detect.Cached(r, "sections "+file, func() sections {
		found := sections{}
		if path.Ext(file) == ".toml" || path.Base(file) == "Pipfile" {
			found.add("", detect.TOML[map[string]any](r, file))
		} else if path.Ext(file) != ".json" && r.Has(file) {
			options := ini.LoadOptions{AllowPythonMultilineValues: true, IgnoreInlineComment: true, SkipUnrecognizableLines: true}
			parsed, err := ini.LoadSources(options, []byte(r.Text(file)))
			if err != nil {
				r.Note("%s: not a valid INI file (%s); fix it so that its settings can be read.", file, plain.Line(err.Error(), 100))
				return found
			}
			for _, section := range parsed.Sections() {
				found[section.Name()] = section.KeysHash()
			}
		}
		return found
	})
}

func (s sections) add(name string, table map[string]any) {
	s[name] = map[string]string{}
	for key, value := range table {
		s[name][key] = fmt.Sprint(value)
		switch value := value.(type) {
		case map[string]any:
			s.add(strings.TrimPrefix(name+"."+key, "."), value)
		case []any:
			s[name][key] = fmt.Sprintf(strings.Repeat("%v\n", len(value)), value...)
		}
	}
}

// section finds the file that configures a tool, and returns it with the keys of the tool's main section.
func section(r *detect.Repo, dir, tool string, ownFiles ...string) (file string, keys map[string]string) {
	names := []string{"tool." + tool + ".ini_options", "tool." + tool, "tool:" + tool, tool}
	own, files := r.First(dir, ownFiles...), []string{"pyproject.toml", "setup.cfg", "tox.ini"}
	if own != "" {
		names, files = append(names, ""), []string{path.Base(own)}
	}
	for _, file := range files {
		for _, name := range names {
			if keys, ok := sectionsOf(r, path.Join(dir, file))[name]; ok {
				return path.Join(dir, file), keys
			}
		}
	}
	return own, nil
}

var (
	// A requirement is a line such as `PyYAML[c]>=6`. In setup.py, which is code, any string may be one.
	requirement = lazy.Regexp(`(?m)^\s*([A-Za-z][\w.-]*)\s*(?:[\[(<>=~!;@#,]|$)`)
	// What a named environment of tox installs, such as a linter, is not the project's to have.
	listsPackage = lazy.Regexp(`dependenc|require|^testenv\.deps$|^(?:dev-)?packages\.`)
)

// requires reports whether a project lists one of the packages among its dependencies.
func requires(r *detect.Repo, dir string, packages ...string) bool {
	normal := strings.NewReplacer("_", "-", ".", "-").Replace
	declared := detect.Cached(r, "requirements "+dir, func() (names []string) {
		lines := strings.NewReplacer(`"`, "\n", "'", "\n").Replace(r.Text(path.Join(dir, "setup.py")))
		for _, file := range append(r.Glob(dir, "*requirements*.txt"), r.Glob(dir, "requirements/*.txt")...) {
			lines += "\n" + r.Text(file)
		}
		for _, file := range []string{"pyproject.toml", "setup.cfg", "tox.ini", "Pipfile"} {
			for name, keys := range sectionsOf(r, path.Join(dir, file)) {
				for key, value := range keys {
					// Poetry and Pipenv have the package in the key, and the others in the value.
					if listsPackage().MatchString(name + "." + key) {
						lines += "\n" + key + "\n" + value
					}
				}
			}
		}
		for _, match := range requirement().FindAllStringSubmatch(lines, -1) {
			names = append(names, normal(strings.ToLower(match[1])))
		}
		return names
	})
	return slices.ContainsFunc(packages, func(name string) bool { return slices.Contains(declared, normal(strings.ToLower(name))) })
}
