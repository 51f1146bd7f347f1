package mask

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/internal/plain"
)

func streamed(masker *Masker, text string, size int) string {
	var out strings.Builder
	w := masker.Writer(&out)
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = w.Write(piece)
	}
	_ = w.Close()
	return out.String()
}

func TestNoReadingOfMaskedTextHoldsASecret(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	_ = flag.Set("rapid.nofailfile", "true")
	splitters := rapid.SampledFrom([]string{"\x1b[31m", "\x1b[0m", "\x1b[38;5;200m", "\x1b[K", "\r", "\b", "\x00", "\u202e",
		"\x1b]8;;http://example.invalid\x1b\\", "\x1b]8;;\a"})
	filler := rapid.SampledFrom([]string{" ", "\n", "\r\n", "ok ", "✓ ", "\x1b[1m ", "10%\r ", strings.Repeat("long ", 14_000)})
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`Z[A-Za-z0-9 "<&/é]{7,30}Q`).Draw(t, "value")
		masker, tell := New([]string{"TOKEN=" + value}), value
		if rapid.Bool().Draw(t, "known only by its shape") {
			value = "ghp_" + rapid.StringMatching(`[A-Z0-9]{36}`).Draw(t, "key") + "LAST"
			tell = "LAST"
		}
		pieces := strings.Split(value, "")
		for range rapid.IntRange(0, 3).Draw(t, "splits") {
			pieces[rapid.IntRange(0, len(pieces)-1).Draw(t, "at")] += splitters.Draw(t, "splitter")
		}
		around := rapid.Map(rapid.SliceOfN(filler, 0, 3), func(parts []string) string { return strings.Join(parts, "") })
		before, after := around.Draw(t, "before"), around.Draw(t, "after")
		size := rapid.SampledFrom([]int{1, 7, 4096, 1 << 20}).Draw(t, "size")
		if got := streamed(masker, before+after, size); got != before+after {
			t.Fatalf("text with no secret became %q", plain.Ends(got, 300))
		}
		text := before + strings.Join(pieces, "") + " " + after
		var inJSON string
		document, _ := json.Marshal(text)
		if err := json.Unmarshal(masker.JSON(document), &inJSON); err != nil {
			t.Fatal(err)
		}
		for _, masked := range []string{masker.String(text), streamed(masker, text, size), inJSON} {
			for _, read := range []string{masked, plain.Text(masked), plain.Text(strings.ReplaceAll(masked, "\r", ""))} {
				if strings.Contains(read, tell) {
					t.Fatalf("%q still shows it", plain.Ends(masked, 300))
				}
			}
			if masker.String(masked) != masked || strings.Count(masked, "\n") != strings.Count(text, "\n") {
				t.Fatalf("%q changes when masked again, or has lost lines", plain.Ends(masked, 300))
			}
		}
	})
}

func TestEscapedAndShortenedSecretsAreHidden(t *testing.T) {
	masker, body := New([]string{`TOKEN=made"up<and&longer`}), strings.Repeat("aB3+", 16)
	for text, want := range map[string]string{
		`made\"up\u003cand\u0026longer`:             "[masked]",
		`made&quot;up&lt;and&amp;longer`:            "[masked]",
		`made%22up%3Cand%26longer`:                  "[masked]",
		`made\"up\u001b[0m\u003cand\u0026longer`:    "[masked]",
		`got made"up<a… and …and&longer.`:           "got [masked]… and …[masked].",
		"ghp_0123456789… pg://u:made-up… h://a:80…": "[masked]… pg://u:[masked]… h://a:80…",
		`{"Output":"made\"up"}` + "\n" + `{"Output":"\u003cand\u0026longer\n"}` + "\n": `{"Output":"[masked]"}` + "\n" +
			`{"Output":"[masked]\n"}` + "\n",
	} {
		if got := streamed(masker, text, 5); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	if got := masker.String("…\n" + body + "\n-----END PRIVATE KEY-----"); got != "…\n[masked]\n-----END PRIVATE KEY-----" {
		t.Errorf("the end of a key: got %q", got)
	}
}

func TestJSONKeepsItsOwnWords(t *testing.T) {
	masker := New([]string{"A_PASS=rejected", "B_PASS=evidence"})
	got := masker.JSON([]byte(`{"verdict":"rejected","evidence":"rejected evidence"}`))
	if string(got) != `{"verdict":"rejected","evidence":"[masked] [masked]"}` {
		t.Errorf("got %s", got)
	}
}

// BenchmarkGrowth masks a 4 MiB line and one of ten times that, as a message and as a stream. Linear means the same MB/s.
func BenchmarkGrowth(b *testing.B) {
	masker := New([]string{"TOKEN=made-up-value"})
	for _, c := range []struct{ name, unit string }{
		{"prose", "the tests pass, and nothing else changed "}, {"secrets", "made-up-value "}, {"colours", "\x1b[31mmade-up\x1b[0m-value "},
		{"token starts", "-eyJ"}, {"addresses", "a://b:c"}, {"key starts", "-sk-ghp_"},
	} {
		for _, size := range []int{4 << 20, 40 << 20} {
			text := bytes.Repeat([]byte(c.unit), size/len(c.unit))
			b.Run(fmt.Sprintf("%s/message/%dMiB", c.name, size>>20), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					masker.Bytes(text)
				}
			})
			b.Run(fmt.Sprintf("%s/stream/%dMiB", c.name, size>>20), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					w := masker.Writer(io.Discard)
					for piece := range slices.Chunk(text, 4096) {
						_, _ = w.Write(piece)
					}
				}
			})
		}
	}
}
