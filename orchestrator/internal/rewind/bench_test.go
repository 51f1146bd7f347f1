package rewind

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

// BenchmarkRecord times what a run adds at its start and at its end, beside `git status`.
func BenchmarkRecord(b *testing.B) {
	for _, size := range []int{5000, 50000} {
		b.Run(fmt.Sprint(size, " files"), func(b *testing.B) {
			files := testkit.Files{".gitignore": "node_modules/\n"}
			for i := range size {
				files[fmt.Sprintf("src/area%d/package%d/file%d.txt", i/500, i/20, i)] = fmt.Sprintln(i % 100)
				files[fmt.Sprintf("node_modules/package%d/file%d.js", i/40, i/2)] = ""
			}
			repo := testkit.NewRepo(b, files)
			repo.Sh("git repack -adq; sleep 1.1; git status")
			workspace := repo.Open()
			tree, err := workspace.Snapshot(b.Context())
			var record *Record
			for _, step := range []struct {
				name string
				do   func()
			}{
				{"git status", func() { repo.Sh("git status") }},
				{"start", func() {
					if record, err = Take(b.Context(), workspace, tree, nil); err == nil {
						_, err = json.Marshal(record)
					}
				}},
				{"end", func() { _, _, err = Since(b.Context(), workspace, record) }},
			} {
				b.Run(step.name, func(b *testing.B) {
					for b.Loop() {
						if step.do(); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
