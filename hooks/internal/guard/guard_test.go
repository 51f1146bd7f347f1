package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/testkit"
)

func TestRefusal(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "", "tests/golden/a.txt": "", "src/a.go": "", ".claude/settings.json": "{}"})
	repo.Sh("ln -s tests/golden link")
	refused := func(tool, input string) bool {
		return Refusal(repo.Dir, []string{"tests/golden/**"}, host.Event{Tool: tool, Input: json.RawMessage(input), Dirs: []string{repo.Dir + "/src"}}) != ""
	}
	for _, c := range []struct {
		tool, input string
		want        bool
	}{
		{"Write", fmt.Sprintf(`{"file_path":%q}`, repo.Dir+"/flow.yml"), true},
		{"Edit", `{"file_path":"../.claude/settings.local.json"}`, true},
		{"replace", `{"file_path":"../link/new.txt"}`, true},
		{"create", `{"path":"../.github/hooks/flow.json"}`, true},
		{"edit", `{"filePath":"../tests/golden/a.txt"}`, true},
		{"apply_patch", `{"command":"*** Begin Patch\n*** Update File: a.go\n*** Move to: ../flow.yml\n*** End Patch"}`, true},
		{"apply_patch", `"*** Begin Patch\n*** Delete File: ../tests/golden/a.txt\n*** End Patch"`, true},
		{"apply_patch", `{"command":"*** Begin Patch\n*** Add File: b.go\n+flow.yml\n*** End Patch"}`, false},
		{"multi_replace_string_in_file", `{"replacements":[{"filePath":"a.go"},{"filePath":"../flow.yml"}]}`, true},
		{"editFiles", `{"files":["../tests/golden/a.txt"]}`, true},
		{"Write", `{"file_path":"flow.yml"}`, false},
		{"Read", `{"file_path":"../flow.yml"}`, false},
		{"TodoWrite", `{"todos":[]}`, false},
		{"str_replace_editor", `{"command":"view","path":"../flow.yml"}`, false},
	} {
		if got := refused(c.tool, c.input); got != c.want {
			t.Errorf("%s %s: refused = %v", c.tool, c.input, got)
		}
	}
	for command, want := range map[string]bool{
		`echo x > ../flow.yml`: true, `cd .. && sed -i.bak 's/a/b/' "flow.yml"`: true, `rm -rf ../tests`: true, `rm ../tests/golden/*.txt`: true,
		`mv ../.claude /tmp/x`: true, `cp a.go ../tests/golden`: true, `bash -lc 'date | tee -a ../flow.yml'`: true, `git rm ../flow.yml`: true,
		`env -u CLAUDECODE flow accept`: true, `flow init --uninstall`: true,
		`cat ../flow.yml > copy.yml`: false, `sed -n 1p ../flow.yml`: false, `cp ../flow.yml /tmp/`: false, `go test ../tests/... 2>&1`: false,
		`echo "flow accept"`: false, `flow verify`: false, `rm -r build`: false, `git diff ../flow.yml`: false, `(cd ..; ls); rm flow.yml`: false,
	} {
		if got := refused("Bash", fmt.Sprintf(`{"command":%q}`, command)); got != want {
			t.Errorf("%s: refused = %v", command, got)
		}
	}
}

func TestCaseCountsOnlyWhereTheDiskTellsItApart(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"tests/golden/a.txt": ""})
	refused := func() bool {
		return Refusal(repo.Dir, []string{"tests/golden"}, host.Event{Tool: "Write", Input: json.RawMessage(`{"path":"Tests/GOLDEN/a.txt"}`)}) != ""
	}
	if _, err := os.Stat(filepath.Join(repo.Dir, "TESTS")); err != nil {
		if refused() {
			t.Error("a file of another name is refused")
		}
		// This is how a disk that ignores case is known.
		repo.Sh("ln -s .git .GIT")
	}
	if !refused() {
		t.Error("the same file in another case is allowed")
	}
}

func FuzzReadScript(f *testing.F) {
	for _, seed := range []string{"env A=b sh -c 'cd x; tee y' > z", "cp a", "sed -i", "git mv a b"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, command string) {
		if strings.ContainsAny(command, "/\\") || strings.Contains(command, "..") {
			// The script is never run, but its paths are looked up.
			return
		}
		if s := readScript(command, dir); s.forPerson != "" && !strings.Contains(command, "f") {
			t.Errorf("%q calls %s", command, s.forPerson)
		}
	})
}
