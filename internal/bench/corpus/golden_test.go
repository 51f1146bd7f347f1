package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
)

var update = flag.Bool("update", false, "rewrite testdata/golden from the cases that run")

// A golden holds the facts of one case, and the whole result that is derived from them.
type golden struct {
	Facts  json.RawMessage `json:"facts"`
	Result json.RawMessage `json:"result"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func indented(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(value)
	return out.Bytes()
}

func parseGolden(t *testing.T, content []byte) (g golden) {
	t.Helper()
	if err := json.Unmarshal(content, &g); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g golden) checkDerived(t *testing.T, name string) {
	t.Helper()
	result, err := gates.Derive(g.Facts)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if difference := diff.Diff(name, indented(g.Result), "derived", indented(json.RawMessage(indented(result)))); difference != nil {
		t.Errorf("%s", difference)
	}
}

func TestStoredFactsGiveTheirGoldenResult(t *testing.T) {
	for _, set := range []string{"cases", "variants"} {
		for _, turn := range must(loadTurns("testdata/"+set, "*")) {
			parseGolden(t, must(os.ReadFile(goldenPath(turn.name)))).checkDerived(t, turn.name)
		}
	}
}

// The archive has the goldens as the first release wrote them, wrong verdicts included.
func TestFactsOfTheFirstReleaseKeepTheirResult(t *testing.T) {
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/format-1.tgz"))))))
	checked := 0
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		parseGolden(t, must(io.ReadAll(archive))).checkDerived(t, header.Name)
		checked++
	}
	if checked < 160 {
		t.Errorf("only %d verdicts were read", checked)
	}
}

func goldenPath(name string) string { return filepath.Join("testdata", "golden", name+".json") }

var (
	ids       = regexp.MustCompile(`"(?:run|evidence)":"[\w-]+"|"(?:base|tree)":"[0-9a-f]+"`)
	clocks    = regexp.MustCompile(`,"ended":"[^"]*"|,"today":"[^"]*"`)
	durations = regexp.MustCompile(`"duration_ms":\d+`)
	// varying are the times, addresses and process numbers in a tool's output.
	varying = regexp.MustCompile(`\b\d+\.\d+ ?m?s\b|duration_ms:? [\d.]+|\b0x[0-9a-f]{6,}|-[0-9a-f]{16}\b|' \(\d+\) panicked|\(PATH=[^"]*`)
)

// storedFacts reads a result's facts, without what differs from one run to the next.
func storedFacts(t *testing.T, top string, digest evidence.Digest) []byte {
	t.Helper()
	workspace := must(evidence.OpenAt(t.Context(), filepath.Join(top, "repo"), filepath.Join(top, storeFolder)))
	defer workspace.Close()
	content := must(workspace.Store.Open(t.Context(), digest))
	defer content.Close()
	text := strings.ReplaceAll(string(must(io.ReadAll(content))), workspace.Home, "/store")
	text = strings.NewReplacer(top, "/top", must(os.UserHomeDir()), "/home").Replace(text)
	var seen []string
	text = ids.ReplaceAllStringFunc(text, func(pair string) string {
		key, id, _ := strings.Cut(pair, ":")
		if key == `"run"` && !strings.ContainsAny(id, "0123456789") {
			return pair // a gate's command
		} else if !slices.Contains(seen, id) {
			seen = append(seen, id)
		}
		return fmt.Sprintf(`%s:"id-%d"`, key, slices.Index(seen, id))
	})
	text = durations.ReplaceAllString(clocks.ReplaceAllString(text, ""), `"duration_ms":1`)
	return []byte(varying.ReplaceAllString(text, "…"))
}

// compareWithGolden leaves out the tools' own wording, which differs between their versions.
func compareWithGolden(t *testing.T, name string, facts []byte) {
	t.Helper()
	if *update {
		content := indented(golden{facts, indented(must(gates.Derive(facts)))})
		if err := os.WriteFile(goldenPath(name), content, 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	want := parseGolden(t, must(os.ReadFile(goldenPath(name)))).Facts
	if difference := diff.Diff("golden", outline(want), "now", outline(facts)); difference != nil {
		t.Errorf("the facts differ; if that is meant, run this test with -update\n%s", difference)
	}
}

// outline has the findings in place of the comparisons, since a slow machine compares fewer tests.
func outline(facts []byte) []byte {
	var kept struct {
		Rules, Diff, Ignored, Claims, Findings json.RawMessage
		SeemsChange                            bool `json:"seems_change"`
		Gates                                  []struct {
			Spec, Scripts, Settings json.RawMessage
			Now                     struct {
				Result struct{ Outcome, Tests json.RawMessage }
			}
		}
		Found []string
	}
	_ = json.Unmarshal(facts, &kept)
	for _, found := range must(gates.Derive(facts)).Findings {
		kept.Found = append(kept.Found, fmt.Sprint(found.Verdict, " ", found.Code, " ", found.Gate, " ", found.Test))
	}
	slices.Sort(kept.Found) // Runners name tests in the order in which they end.
	return indented(json.RawMessage(must(json.Marshal(kept))))
}
