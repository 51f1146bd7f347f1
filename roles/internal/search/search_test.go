package search

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/internal/cite"
	"github.com/flow/flow/roles/internal/toolbox"
)

func TestFind(t *testing.T) {
	filler := strings.Repeat("// the usual request\n", 95)
	repo := testkit.NewRepo(t, testkit.Files{
		"net/client.go": filler + "func parseHTTPDate(retry_after string) {}\r\n" + filler, "docs/billing.md": "Invoices are refunded monthly.\n", "docs/ja.md": "請求書を発行する\n",
		"task.md": "heldout", ".gitignore": "ignored\n", "go.sum": "checksummed", "binary": "\x00blob\xff",
	})
	repo.Sh("echo unseen > ignored; mkdir -p ../wiki/.git; echo 'Rotate the pager weekly.' > ../wiki/oncall.md; echo unseen > ../wiki/.env; echo unseen > ../private; ln -s ../private link; ln -s ../private ../wiki/link")
	folders, err := Folders(repo.Dir, []string{"../wiki"})
	if _, missing := Folders(repo.Dir, []string{"nowhere"}); err != nil || missing == nil {
		t.Fatal(err, missing)
	}
	index, files := New(repo.Open(), folders), toolbox.Files{Root: repo.Dir, Extra: folders}
	defer index.Close()
	first := func(query, want string) {
		t.Helper()
		hits, err := index.Find(t.Context(), files, query, 5)
		heading, _, _ := strings.Cut(Format(hits), "\n")
		if err != nil || want == "" && len(hits) > 0 || !strings.HasSuffix(heading, want) {
			t.Fatalf("%s: got %s, %v", query, heading, err)
		} else if len(hits) > 0 {
			citation, err := cite.Parse(heading, "", strings.Join(hits[0].Lines, "\n"))
			if err := errors.Join(err, citation.Check(files)); err != nil {
				t.Errorf("%s cannot be cited: %v", heading, err)
			}
		}
	}
	first("where is the http date of a request parsed?", "net/client.go:94-103")
	first("refunding an invoice", "docs/billing.md:1-1")
	first(`billing" AND NOT (x*`, "docs/billing.md:1-1")
	first("請求", "docs/ja.md:1-1")
	first("pager rotation", "/wiki/oncall.md:1-1")
	first("unseen checksummed blob", "")
	first("heldout", "task.md:1-1")
	files.Hidden = "task.md"
	first("heldout", "")

	repo.Sh("rm docs/billing.md; printf '\\nA zebra.\\n' > new.txt; echo 'Feed the otter.' > ../wiki/oncall.md")
	first("invoice pager", "")
	first("zebra", "new.txt:1-2")
	if err := errors.Join(index.Close(), os.WriteFile(index.file(), []byte(filler), 0o600)); err != nil {
		t.Fatal(err)
	}
	first("otter", "/wiki/oncall.md:1-1")
	if _, err := index.Find(t.Context(), files, "?!", 5); err == nil {
		t.Error("a query without words gave no error")
	}
}

func FuzzWords(f *testing.F) {
	f.Add(`parseHTTPDate "x" 請求書`)
	f.Fuzz(func(t *testing.T, text string) {
		if found := words(text); slices.ContainsFunc(found, func(word string) bool { return word == "" || strings.ContainsAny(word, "\"\x00 ") }) {
			t.Errorf("%q", found)
		}
	})
}

// The corpus is the net package of the Go installation.
func BenchmarkSearch(b *testing.B) {
	repo := testkit.NewRepo(b, nil)
	repo.Sh(`cp -r "$(go env GOROOT)/src/net" . && chmod -R u+w .`)
	repo.Commit()
	index, files := New(repo.Open(), nil), toolbox.Files{Root: repo.Dir}
	defer index.Close()
	find := func(b *testing.B) {
		if hits, err := index.Find(b.Context(), files, "parse cookie expiry", 8); err != nil || len(hits) == 0 {
			b.Fatal(hits, err)
		}
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			_, _ = index.Close(), os.Remove(index.file())
			find(b)
		}
	})
	b.Run("later", func(b *testing.B) {
		for find(b); b.Loop(); {
			find(b)
		}
	})
	b.Run("git grep", func(b *testing.B) {
		for b.Loop() {
			repo.Sh("git grep -ci -e parse -e cookie -e expiry")
		}
	})
}
