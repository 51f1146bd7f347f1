package results_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

const junitReport = `<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest">
  <testcase name="adds" classname="shop.CartTest"><system-out>` + "\x1b[1m" + `</system-out></testcase>
  <testcase name="total" classname="shop.CartTest"><failure message="expected 4 but was 3">AssertionError: expected 4 but was 3
	at org.junit.Assert.fail(Assert.java:89)
	at shop.CartTest.total(CartTest.java:12)</failure></testcase>
  <testcase name="later" classname="shop.CartTest"><skipped message="not yet"/></testcase>
</testsuite>`

const junitResults = `1 passed, 1 failed, 1 skipped
passed [shop.CartTest] adds
failed [shop.CartTest] total @src/test/java/shop/CartTest.java:12 "AssertionError: expected 4 but was 3"
skipped [shop.CartTest] later "not yet"
`

func TestReportFiles(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(junitReport, "UTF-8", "UTF-16", 1))
	must(t, err)
	declared := config.Gate{Run: "./check", Report: "out/*"}
	for name, c := range map[string]struct {
		gate                     config.Gate
		file, text, output, want string
	}{
		"declared":                              {declared, "out/new.xml", junitReport, "", "JUnit XML; " + junitResults},
		"UTF-16":                                {declared, "out/new.xml", utf16, "", "JUnit XML; " + junitResults},
		"rewritten":                             {declared, "out/stale.xml", junitReport + "\n", "", "JUnit XML; " + junitResults},
		"only stale":                            {declared, "other", "", "", "\n"},
		"TAP":                                   {declared, "out/new.tap", "\ufeff1..1\r\nok 1 - adds\r\n", "", "TAP; 1 passed\npassed [] adds\n"},
		"truncated":                             {declared, "out/new.xml", "<testsuite>\n<testcase", "", "JUnit XML; 0 passed; partial; broken\nbroken [] @out/new.xml \"the report out/new.xml cannot be read: XML syntax error on line 2: unexpected EOF\"\n"},
		"Maven":                                 {config.Gate{Run: "./mvnw test"}, "core/target/surefire-reports/TEST-a.xml", junitReport, "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1\n", "maven; JUnit XML; " + junitResults},
		"Gradle":                                {config.Gate{Run: "./gradlew test"}, "build/test-results/test/TEST-a.xml", junitReport, "", "JUnit XML; " + junitResults},
		"a green file does not hide red output": {declared, "out/new.xml", `<testsuite><testcase name="a"/></testsuite>`, "1..1\nnot ok 1 a\n", "TAP; 0 passed, 1 failed\nfailed [] a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			root := checkout(t, testkit.Files{"out/stale.xml": junitReport, "src/test/java/shop/CartTest.java": ""})
			inv := prepare(t, c.gate, root)
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, c.file)), 0o755))
			must(t, os.WriteFile(filepath.Join(root, c.file), []byte(c.text), 0o644))
			if got := render(read(t, inv, c.output)); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		})
	}
}
