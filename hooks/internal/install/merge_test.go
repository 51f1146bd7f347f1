package install

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/host"
)

var options = Options{Program: "/my tools/flow", Guard: true}

var settingsFiles = []string{
	"{\n  \"zeta\": 1.50,\n  \"alpha\": \"<&\\u00e9>\"\n}\n",
	"\ufeff{\r\n\t\"model\": \"x\"  \r\n}\r\n",
	`{"hooks":{"Stop":[{"matcher":"","hooks":[{"type":"command","command":"say done"}]}],"Other":[]},"big":12345678901234567890}`,
	"// mine\n{\n    \"a\": 1, // one\n    \"b\": 2 // two\n}",
}

func TestSettingsComeBackByteForByte(t *testing.T) {
	for _, h := range []*host.Host{host.Claude, host.Gemini} {
		for _, original := range settingsFiles {
			merged, err := mergeSettings("s.json", []byte(original), h, options)
			if err != nil || !bytes.Contains(merged, []byte("flow hook "+h.Name+" || exit 1")) {
				t.Fatalf("%q became %q, %v", original, merged, err)
			}
			if isJSON := func(b []byte) bool { return json.Valid(bytes.TrimPrefix(b, []byte(byteOrderMark))) }; isJSON([]byte(original)) && !isJSON(merged) {
				t.Errorf("not JSON: %s", merged)
			}
			if strings.Contains(original, "\r") && bytes.Count(merged, []byte("\n")) != bytes.Count(merged, []byte("\r\n")) {
				t.Errorf("mixed line ends: %q", merged)
			}
			if again, _ := mergeSettings("s.json", merged, h, options); !bytes.Equal(again, merged) {
				t.Errorf("a second run made %s", again)
			}
			if stripped, err := stripSettings("s.json", merged, h); string(stripped) != original {
				t.Errorf("%q came back as %q, %v", original, stripped, err)
			}
		}
	}
}

func TestAnEarlierEntryIsReplacedAndItsNeighbourStays(t *testing.T) {
	const before = `{"hooks":{"Stop":[{"hooks":[{"command":"lint"} , {"command":"/old/flow hook claude"}]},{"hooks":[{"command":"overflow hooks claude"}]}]}}`
	merged, err := mergeSettings("s.json", []byte(before), host.Claude, Options{Program: "/new/flow"})
	if text := string(merged); err != nil || !json.Valid(merged) || strings.Contains(text, "/old/") || !strings.Contains(text, "lint") || !strings.Contains(text, "overflow") || strings.Count(text, "/new") != 4 {
		t.Errorf("%s, %v", merged, err)
	}
}

func TestEachSystemsEntriesAreReplacedByTheOthers(t *testing.T) {
	for _, h := range host.All()[:5] {
		for _, programs := range [][2]string{{`C:\a hook #> b\flow.exe`, "/x`;'/flow"}, {"/x`;'/flow-2", `C:\é\flow.exe`}} {
			first, _ := mergeSettings("s.json", nil, h, Options{Program: programs[0], Guard: true})
			second, _ := mergeSettings("s.json", first, h, Options{Program: programs[1], Guard: true})
			if want, _ := mergeSettings("s.json", nil, h, Options{Program: programs[1], Guard: true}); !bytes.Equal(second, want) {
				t.Errorf("%s: got %s, want %s", h.Name, second, want)
			}
		}
	}
}

func TestCursorsLoopLimitStaysAboveMaxBlocks(t *testing.T) {
	if text, _ := mergeSettings("s.json", nil, host.Cursor, Options{Program: "/bin/flow", Blocks: 20}); !bytes.Contains(text, []byte(`"loop_limit": 22`)) {
		t.Errorf("%s", text)
	}
}

func TestOnlyEntriesThatTheHostWouldHeedCount(t *testing.T) {
	const stop = `{"Stop":[{"hooks":[{"command":"flow hook claude"}]}]}`
	for _, before := range []string{
		`{"hooks":` + stop + `,"hooks":{}}`,
		`{"hooks":{"Stop":[{"hooks":[{"command":"flow hook claude","async":true}]}]}}`,
	} {
		merged, err := mergeSettings("s.json", []byte(before), host.Claude, Options{Program: "/new/flow"})
		for text, want := range map[string]int{before: 0, string(merged): 3} {
			if read, _ := parseFile("s.json", host.Project, text); err != nil || len(hooksIn(read, host.Claude)) != want {
				t.Errorf("want %d hooks in %s, %v", want, text, err)
			}
		}
	}
}

func TestALineThatDoesMoreThanCallFlowStays(t *testing.T) {
	const before = `{"hooks":{"Stop":[{"hooks":[{"command":"make lint && flow hook claude"}]}]}}`
	merged, _ := mergeSettings("s.json", []byte(before), host.Claude, Options{Program: "/a;b's|c/flow"})
	if stripped, err := stripSettings("s.json", merged, host.Claude); string(stripped) != before {
		t.Errorf("came back as %s, %v", stripped, err)
	}
}

func TestSettingsThatCannotBeMergedAreNamedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":          "s.json:3: not valid JSON",
		"[]":                              "s.json:1: the settings must be an object",
		"{\n\"hooks\": []}":               `s.json:2: "hooks" must be an object`,
		"{\"hooks\": {\n\n\"Stop\": {}}}": `s.json:3: "Stop" must be a list`,
		"\xff\xfe{\x00}\x00":              "save it as UTF-8",
	} {
		if _, err := mergeSettings("s.json", []byte(content), host.Claude, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", content, err, want)
		}
	}
}

func TestTheInstalledTimeoutIsReadInEachHostsUnit(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, h := range host.All()[:5] {
		root := t.TempDir()
		if got := Timeout(root, h, h, host.Stop); got != h.DefaultTimeout {
			t.Errorf("%s with no entry: %s", h.Name, got)
		}
		edit, err := Add(root, h, Options{Program: "/bin/flow", Budget: time.Hour})
		if err == nil {
			err = edit.Apply()
		}
		if got := Timeout(root, h, h, host.Stop); err != nil || got != 61*time.Minute {
			t.Errorf("%s: %s, %v", h.Name, got, err)
		}
		if content, _ := os.ReadFile(filepath.Join(root, h.Settings.File)); bytes.Contains(content, []byte(": 3660000")) != (h == host.Gemini) {
			t.Errorf("%s: %s", h.Name, content)
		}
	}
}

func FuzzMergeSettings(f *testing.F) {
	for _, seed := range settingsFiles {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		merged, err := mergeSettings("s.json", content, host.Claude, options)
		if err != nil {
			return
		}
		stripped, err := stripSettings("s.json", merged, host.Claude)
		if err != nil || json.Valid(content) && (!json.Valid(merged) || stripped != nil && !json.Valid(stripped)) {
			t.Errorf("%q became %q and then %q, %v", content, merged, stripped, err)
		}
	})
}
