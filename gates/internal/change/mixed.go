package change

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

// A splitter separates a file that holds both product and checks, and can put two halves together.
type splitter interface {
	// split gives halves that are equal exactly when nothing in them has changed.
	split(text string) (product, checks string)
	join(productFrom, checksFrom string) string
}

// splitterOf also says which role the checks in the file have.
func splitterOf(file string) (splitter, Role) {
	switch path.Base(file) {
	case "package.json":
		return packageJSON{}, Setting
	case "pyproject.toml", "setup.cfg", "Cargo.toml":
		return sections{}, Setting
	case "pom.xml":
		return matches{mavenChecks}, Setting
	case "CMakeLists.txt":
		return matches{cmakeChecks}, Setting
	case "build.gradle", "build.gradle.kts":
		return matches{gradleChecks}, Setting
	}
	if source.LanguageOf(file) == source.Rust {
		return inlineTests{}, Test
	}
	return nil, Source
}

type packageJSON struct{}

var packageCheckKeys = strings.Fields("scripts jest mocha ava tap nyc c8 xo eslintConfig eslintIgnore prettier tsd standard")

func (packageJSON) halves(text string) (product, checks map[string]json.RawMessage) {
	checks = map[string]json.RawMessage{}
	if json.Unmarshal([]byte(text), &product) != nil || product == nil {
		return map[string]json.RawMessage{}, checks
	}
	for _, key := range packageCheckKeys {
		if value, ok := product[key]; ok {
			checks[key] = value
			delete(product, key)
		}
	}
	return product, checks
}

func (p packageJSON) split(text string) (string, string) {
	product, checks := p.halves(text)
	return indented(product), indented(checks)
}

func (p packageJSON) join(productFrom, checksFrom string) string {
	product, _ := p.halves(productFrom)
	_, checks := p.halves(checksFrom)
	// Values are swapped in place where they can be, since linters check this file's layout too.
	_, present := p.halves(productFrom)
	inPlace := len(present) == len(checks)
	for key, value := range checks {
		product[key] = value
		inPlace = inPlace && present[key] != nil && strings.Count(productFrom, string(present[key])) == 1
		if inPlace {
			productFrom = strings.Replace(productFrom, string(present[key]), string(value), 1)
		}
	}
	if inPlace {
		return productFrom
	}
	return indented(product)
}

func indented(object map[string]json.RawMessage) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(object)
	return out.String()
}

// sections splits TOML and INI files by their headers.
type sections struct{}

var (
	sectionHeader = lazy.Regexp(`^\[\[?\s*([\w.:"' *-]+?)\s*\]\]?\s*(?:#.*)?$`)
	checkSection  = lazy.Regexp(`^(?:tool$|(?:tool[.:])?(?:pytest|ruff|mypy|pyright|basedpyright|ty|coverage|pylint|flake8|black|isort|pycodestyle)\b|(?:workspace\.)?lints\b|test$|profile\.test\b)`)
)

// testSwitch is a key of Cargo's that decides which tests run, in a section that is otherwise the product's.
var testSwitch = lazy.Regexp(`(?m)^(?:autotests|test|doctest|harness)\s*=\s*false.*\n|^default-members\s*=.*\].*\n`)

func (s sections) split(text string) (string, string) {
	product, checks := s.bySection(text)
	return testSwitch().ReplaceAllString(product, ""), strings.Join(testSwitch().FindAllString(product, -1), "") + checks
}

func (sections) bySection(text string) (string, string) {
	var product, checks strings.Builder
	current := &product
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		if header := sectionHeader().FindStringSubmatch(line); header != nil {
			if current = &product; checkSection().MatchString(header[1]) {
				current = &checks
			}
		}
		if line != "" {
			current.WriteString(line + "\n")
		}
	}
	return product.String(), checks.String()
}

func (s sections) join(productFrom, checksFrom string) string {
	product, _ := s.bySection(productFrom)
	other, checks := s.bySection(checksFrom)
	return matches{func(text string) []string { return testSwitch().FindAllString(text, -1) }}.join(product, other) + checks
}

// matches takes the pieces of a build file that decide which tests run for its checks. Its join puts
// back the pieces that were edited and takes out those that were added; one that was removed has no place to go.
type matches struct{ find func(text string) []string }

var (
	mavenPattern  = lazy.Regexp(`(?s)<(?:skipTests|maven\.test\.skip|maven\.test\.failure\.ignore|testFailureIgnore|skipExec|skip)>\s*true\s*</[\w.]+>|<exclude>[^<]*Test[^<]*</exclude>`)
	cmakePattern  = lazy.Regexp(`(?i)\b(?:add_test|set_tests_properties|set_property\s*\(\s*TEST\b)(?:[^()]*\()?[^()]*\)`)
	gradlePattern = lazy.Regexp(`(?m)^.*(?:ignoreFailures\s*=\s*true|excludeTestsMatching|exclude\W+\S*Test|test\.enabled\s*=\s*false).*$`)
)

func cmakeChecks(text string) []string  { return cmakePattern().FindAllString(text, -1) }
func mavenChecks(text string) []string  { return mavenPattern().FindAllString(text, -1) }
func gradleChecks(text string) []string { return gradlePattern().FindAllString(text, -1) }

func (m matches) split(text string) (string, string) {
	return m.join(text, ""), strings.Join(m.find(text), "\n")
}

func (m matches) join(productFrom, checksFrom string) string {
	present, wanted := m.find(productFrom), m.find(checksFrom)
	opening := func(piece string) []string {
		words := strings.Fields(piece)
		return words[:min(len(words), 2)]
	}
	for _, piece := range present {
		if slices.Contains(wanted, piece) {
			continue
		}
		replacement := ""
		if at := slices.IndexFunc(wanted, func(old string) bool {
			return !slices.Contains(present, old) && slices.Equal(opening(old), opening(piece))
		}); at >= 0 {
			replacement = wanted[at]
		}
		productFrom = strings.Replace(productFrom, piece, replacement, 1)
	}
	return productFrom
}

// inlineTests splits a Rust file's test modules from the rest.
type inlineTests struct{}

func (inlineTests) split(text string) (string, string) {
	var product, checks strings.Builder
	kept := 0
	for _, span := range source.Parse(".rs", text).InlineTests() {
		product.WriteString(text[kept:span[0]])
		checks.WriteString(text[span[0]:span[1]] + "\n")
		kept = span[1]
	}
	return strings.TrimRight(product.String()+text[kept:], "\n") + "\n", checks.String()
}

func (i inlineTests) join(productFrom, checksFrom string) string {
	product, _ := i.split(productFrom)
	_, checks := i.split(checksFrom)
	return product + "\n" + checks
}
