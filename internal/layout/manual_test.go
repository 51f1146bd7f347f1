package layout_test

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(project, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryFindingCodeIsDocumented(t *testing.T) {
	manual := read(t, "docs/findings.md")
	code := regexp.MustCompile(`(?:Code:|\bcode\w* *=|Code\w* *=)\s*"([A-Z][A-Z_]+)"`)
	listed := regexp.MustCompile(`"([A-Z][A-Z_]+)"`)
	found := 0
	sources(t, func(file string, content []byte) {
		pattern := code
		if path.Base(file) == "codes.go" {
			pattern = listed
		}
		// The reason codes of `flow state` follow another tool's format, and have a page of their own.
		if strings.HasPrefix(file, "gates/state/") || strings.HasPrefix(file, "cmd/flow/internal/state/") || strings.Contains(file, "/statework/") {
			return
		}
		for _, match := range pattern.FindAllSubmatch(content, -1) {
			if found++; !strings.Contains(manual, "`"+string(match[1])+"`") {
				t.Errorf("%s: %s is not in docs/findings.md", file, match[1])
			}
		}
	})
	if found == 0 {
		t.Error("no code was found")
	}
}

func TestEveryPageIsListedAndEveryLinkLeadsSomewhere(t *testing.T) {
	pages, _ := fs.Glob(project, "docs/*.md")
	readme := read(t, "README.md")
	fenced := regexp.MustCompile("(?s)```.*?```")
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]*)?\)`)
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md", "SECURITY.md") {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			if _, err := fs.Stat(project, path.Join(path.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
