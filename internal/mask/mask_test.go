package mask

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

var environment = []string{
	"OPENAI_API_KEY=plain-secret-value", `DB_PASSWORD=quo"te&more`, "SHORT_TOKEN=abc", "KEYBOARD=dvorak-layout", "TOKEN_FILE=relative/token.txt", "SSH_KEY=/",
}

func TestSecretsAreHiddenAndOtherTextIsNot(t *testing.T) {
	tail := strings.Repeat("aB3", 13)
	for text, want := range map[string]string{
		"key plain-secret-value.":             "key [masked].",
		"sk-" + tail:                          "[masked]",
		"\x1b[31msk-proj-" + tail + "\x1b[0m": "\x1b[31m[masked]\x1b[0m",
		"token=gh" + "p_" + tail:              "token=[masked]",
		"AKIA" + "ABCDEFGHIJKLMNOP":           "[masked]",
		"Authorization: Bearer " + tail:       "Authorization: Bearer [masked]",
		"postgres://app:p@ss@db.test:5432/x":  "postgres://app:[masked]@db.test:5432/x",
		"-----BEGIN RSA PRIVATE KEY-----\nAAAA\nBBBB\n-----END RSA PRIVATE KEY-----\n": "-----BEGIN RSA PRIVATE KEY-----\n[masked]\n-----END RSA PRIVATE KEY-----\n",
		"abc dvorak-layout relative/token.txt":                                         "",
		"task-" + tail:                                                                 "",
		"sk-learn-is-a-library-for-many-things":                                        "",
		"postgres:///x?user=a&password=p4ss&b=1":                                       "postgres:///x?user=a&password=[masked]&b=1",
		"login(password=given)":                                                        "",
		"http://localhost:8080/a@b":                                                    "",
		"postgres://app:${PASSWORD}@db/x":                                              "",
	} {
		if want == "" {
			want = text
		}
		if got := New(environment).String(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
		for _, size := range []int{1, 7} {
			var out strings.Builder
			w := New(environment).Writer(&out)
			for piece := range slices.Chunk([]byte(text), size) {
				_, _ = w.Write(piece)
			}
			if err := w.Close(); err != nil || out.String() != want {
				t.Errorf("%q in pieces of %d: got %q, %v", text, size, out.String(), err)
			}
		}
	}
}

func TestTheEndsOfAnAbbreviatedKeyAreHidden(t *testing.T) {
	masker := New([]string{"API_KEY=made_up_Q7w8e9r0t1y2u3i4o5TAILTAIL", "DB_PASSWORD=correct-horse-battery"})
	for text, want := range map[string]string{
		"assert 'made_up_Q7w8...3i4o5TAILTAIL' == 'x'": "assert '[masked]...[masked]' == 'x'",
		"'made_up_Q7w8e9r0t1[16 chars]'":               "'[masked][16 chars]'",
		"ends in t1y2u3i4o5TAILTAIL.":                  "ends in [masked].",
		"keys look like made_up_...":                   "keys look like made_up_...",
		"correct-horse...":                             "correct-horse...",
	} {
		if got := masker.String(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAnEndlessLineIsMaskedAndKept(t *testing.T) {
	var out strings.Builder
	w := New(environment).Writer(&out)
	for piece := range slices.Chunk([]byte(strings.Repeat("filler plain-secret-value ", 20_000)), 4096) {
		_, _ = w.Write(piece)
	}
	if out.Len() == 0 {
		t.Error("all of it was held in memory")
	}
	if _ = w.Close(); out.String() != strings.Repeat("filler [masked] ", 20_000) {
		t.Error("the output differs")
	}
}

func FuzzJSONStaysValid(f *testing.F) {
	f.Add(`a quo"te&more \ plain-secret-value`)
	f.Add(`x://u:p\"@h`)
	f.Fuzz(func(t *testing.T, text string) {
		document, _ := json.Marshal([]string{text, `quo"te&more`})
		var decoded []string
		if err := json.Unmarshal(New(environment).JSON(document), &decoded); err != nil || decoded[1] != "[masked]" || strings.Contains(decoded[0], "plain-secret-value") {
			t.Errorf("%q, %v", decoded, err)
		}
	})
}
