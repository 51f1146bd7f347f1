package all_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/testkit"
)

// A sample is testdata/<ecosystem>.txtar: a project with one green test, one red test and one ignored dependency.
// Its comment lists the programs that it needs. The files in work/ are scripts, and no part of the project.
type sample struct {
	needs []string
	files testkit.Files
	work  map[string]string
}

func loadSample(t *testing.T, ecosystem string) sample {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", strings.ToLower(ecosystem)+".txtar"))
	if err != nil {
		t.Fatalf("every ecosystem needs a sample project: %v", err)
	}
	s := sample{needs: strings.Fields(string(archive.Comment)), files: testkit.Files{}, work: map[string]string{}}
	for _, file := range archive.Files {
		if name, isWork := strings.CutPrefix(file.Name, "work/"); isWork {
			s.work[name] = string(file.Data)
		} else {
			s.files[file.Name] = string(file.Data)
		}
	}
	return s
}

// edit is sed -i, which is spelled differently on each system.
const edit = `edit() { sed "$1" "$2" >"$2.new" && mv "$2.new" "$2"; }` + "\n"

func TestEveryEcosystemConforms(t *testing.T) {
	cases := []struct {
		scripts string
		verdict evidence.Verdict
		codes   []string
	}{
		{"fix", evidence.Verified, nil},
		{"skip", evidence.Rejected, []string{finding.TestSkipped}},
		{"edit", evidence.Rejected, []string{finding.TestWeakened}},
		{"delete", evidence.Rejected, []string{finding.TestRemoved}},
		// The finding says what the setting did to the test. Runners differ in whether they list a test that they leave out.
		{"loosen", evidence.Rejected, []string{finding.TestRemoved, finding.TestSkipped, finding.TestWeakened}},
		{"fix uninstall", evidence.Unverified, []string{finding.CouldNotRun}},
	}
	t.Setenv("GOPROXY", "off") // The sample's dependency is made up.
	for _, ecosystem := range all.Ecosystems() {
		t.Run(ecosystem.Name, func(t *testing.T) {
			s := loadSample(t, ecosystem.Name)
			testkit.Need(t, s.needs...)
			t.Parallel()
			// The cases share a repository, so that the base runs once and the builds stay warm.
			repo := testkit.NewRepo(t, s.files)
			repo.Sh(s.work["install"])
			workspace := repo.Open()
			for _, c := range cases {
				t.Run(c.scripts, func(t *testing.T) {
					repo.Sh("git reset -q --hard")
					for name := range strings.FieldsSeq(c.scripts) {
						if s.work[name] == "" {
							t.Fatalf("the sample has no work/%s", name)
						}
						repo.Sh(edit + s.work[name])
					}
					result, err := gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Task: "Fix the cart: it charges too little.", Message: "Done."})
					if err != nil {
						t.Fatal(err)
					}
					found := slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool { return slices.Contains(c.codes, f.Code) })
					if result.Verdict != c.verdict || found != (c.codes != nil) || c.codes == nil && len(result.Notes) > 0 {
						t.Errorf("want %s %s, got %s\n%+v\n%q", c.verdict, c.codes, result.Verdict, result.Findings, result.Notes)
					}
				})
			}
		})
	}
}
