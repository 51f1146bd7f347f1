package coverage

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func read(t *testing.T, text string) (Report, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "coverage")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadReport(file)
}

var reports = map[string]string{
	"LCOV": "TN:\nSF:C:\\ci\\app\\src\\shop\\cart.x\nDA:2,3,abc\nDA:5,0\nend_of_record\nSF:cart.x\nDA:5,1\nend_of_record\n",
	"Go":   "mode: set\nexample.test/src/shop/cart.x:1.9,2.20 1 0\nexample.test/src/shop/cart.x:1.9,2.20 1 1\nexample.test/src/shop/cart.x:4.2,5.9 1 0\n",
	"Cobertura": `<?xml version="1.0" encoding="ISO-8859-1"?><coverage><sources><source>/ci/app/src</source></sources><packages><package><classes>` +
		"\n" + `<class filename="shop/cart.x"><lines><line number="2" hits="1"/><line number="5" hits="0"/></lines></class></classes></package></packages></coverage>`,
	"JaCoCo": `<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report><group><package name="shop"><class name="shop/Cart"/>` +
		"\n" + `<sourcefile name="cart.x"><line nr="2" mi="1" ci="2"/><line nr="5" mi="3" ci="0"/></sourcefile></package></group></report>`,
}

func TestEachFormatGivesTheSameLines(t *testing.T) {
	spots := []Spot{{2, 2, []int{2}}, {4, 2, []int{4, 5}}, {7, 2, []int{7}}}
	want := facts.FileCoverage{Ran: []int{2}, Unrun: []int{4}, Inert: []int{7}}
	for name, clean := range reports {
		for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
			report, err := read(t, text)
			blocks, listed := report.Blocks("app/src/shop/cart.x", "app", []string{"app/src/shop/cart.x", "app/cart.x", "other/cart.x"})
			if got := Judge(spots, blocks); err != nil || !listed || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %+v, %v", name, got, err)
			}
			if _, listed := report.Blocks("other/cart.x", "app", []string{"app/src/shop/cart.x", "app/cart.x", "other/cart.x"}); listed {
				t.Errorf("%s lists a namesake", name)
			}
		}
	}
}

func TestABrokenFileIsAnError(t *testing.T) {
	texts := []string{"", "{}", "<html></html>"}
	for _, text := range reports {
		texts = append(texts, text[:len(text)-8])
	}
	for _, text := range texts {
		if report, err := read(t, text); err == nil {
			t.Errorf("%q gives %v", text, report)
		}
	}
}
