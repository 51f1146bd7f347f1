package layout_test

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/finding"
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
	documented := regexp.MustCompile("(?m)^\\| (`[A-Z_`, ]+`) \\|").FindAllStringSubmatch(read(t, "docs/findings.md"), -1)
	var codes []string
	for _, row := range documented {
		codes = append(codes, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	slices.Sort(codes)
	if table := slices.Sorted(slices.Values(finding.Codes())); !slices.Equal(codes, table) {
		t.Errorf("docs/findings.md has\n%v\nand the table has\n%v", codes, table)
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
