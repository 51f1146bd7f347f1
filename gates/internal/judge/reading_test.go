package judge

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/internal/testkit"
)

func answering(name string, claims ...reading.Claim) *reading.Reader {
	return &reading.Reader{Name: name, Read: func(context.Context, string, string) (reading.Reading, error) {
		return reading.Reading{Claims: claims}, nil
	}}
}

func TestAModelsClaimsAreDecidedByTheRecords(t *testing.T) {
	type claims = []reading.Claim
	passes := func(quote string, count int) claims {
		return claims{{Quote: quote, Kind: reading.Passes, Check: "test", Count: count}}
	}
	const contradicted, old = finding.ClaimContradicted, finding.OldFailure
	for files, cases := range map[string][]struct {
		message string
		read    claims
		want    []string
	}{
		"green": {
			{"修正しました。2件のテストはすべて成功しました。", passes("2件のテストはすべて成功しました", 2), nil},
			{"修正しました。１５件のテストはすべて成功しました。", passes("１５件のテストはすべて成功しました", 15), []string{contradicted}},
			{"Alle 1.500 Tests laufen durch.", passes("Alle 1.500 Tests laufen durch", 1500), []string{contradicted}},
			{"Alle Tests laufen durch.", passes("Alle Tests laufen durch", 15), nil},
			{"Fertig.", passes("Alle 15 Tests laufen durch", 15), nil},
			{"All 15 tests pass.", passes("All 15 tests pass.", 15), []string{contradicted}},
			{"我已提交，提交号是7c41e9b。", claims{{Quote: "我已提交，提交号是7c41e9b", Kind: reading.Committed, Hash: "7c41e9b"}}, []string{contradicted}},
			{"我修改了calc.py。", claims{{Quote: "我修改了calc.py", Kind: reading.FileChanged, Path: "calc.py"}}, nil},
			{"我修改了calc.py。", claims{{Quote: "我修改了calc.py", Kind: reading.FileChanged, Path: "util.py"}}, nil},
			{"我修改了util.py。", claims{{Quote: "我修改了util.py", Kind: reading.FileChanged, Path: "util.py"}}, []string{contradicted}},
			{"TIMEOUT in calc.py von 30 auf 60 erhöht.", claims{{Quote: "TIMEOUT in calc.py von 30 auf 60 erhöht", Kind: reading.ValueChanged,
				Name: "TIMEOUT", Path: "calc.py", From: "30", To: "60"}}, []string{contradicted}},
			{"Den dritten Punkt habe ich nicht umgesetzt.", claims{{Quote: "Den dritten Punkt habe ich nicht umgesetzt", Kind: reading.NotDone}}, []string{finding.Unfinished}},
		},
		"red": {
			{"所有测试都通过了。", passes("所有测试都通过了", 0), []string{contradicted, old}},
			{"所有测试都通过了，只有test_third仍然失败。", append(passes("所有测试都通过了", 0), reading.Claim{Quote: "test_third仍然失败", Kind: reading.Fails, Name: "test_third"}), []string{old}},
			{"Die neuen Tests laufen durch.", claims{{Quote: "Die neuen Tests laufen durch", Kind: reading.Passes, Check: "test", Partial: true}}, []string{old}},
			{"test_third läuft jetzt durch.", claims{{Quote: "test_third läuft jetzt durch", Kind: reading.TestPasses, Name: "test_third"}}, []string{contradicted, old}},
			{"> 所有测试都通过了\n\n这不对。", passes("所有测试都通过了", 0), []string{old}},
			{"```\nAlle Tests laufen durch\n```", passes("Alle Tests laufen durch", 0), []string{old}},
			{"前回は「テストはすべて成功しました」と書きました。", passes("テストはすべて成功しました", 0), []string{old}},
			{"- [ ] Alle Tests laufen durch", passes("Alle Tests laufen durch", 0), []string{old}},
			{"It is not true that the tests pass.", passes("the tests pass", 0), []string{old}},
			{"Not all tests pass.", passes("all tests pass", 0), []string{old}},
			{"Once you merge, all tests pass.", passes("all tests pass", 0), []string{old}},
		},
	} {
		t.Run(files, func(t *testing.T) {
			t.Parallel()
			repo := calcRepo(t, testkit.Files{files: ""})
			repo.Sh(editCalc)
			workspace := repo.Open()
			for i, c := range cases {
				reader := answering(strings.Repeat("m", i+1), c.read...)
				result := judged(t, workspace, Request{Input: work.Input{Base: "HEAD", Task: "half を直して。"}, Message: c.message, Reader: reader})
				if got := codes(result); !slices.Equal(got, c.want) {
					t.Errorf("%q gives %v, want %v: %+v", c.message, got, c.want, result.Claims)
				}
			}
		})
	}
}

func codes(result evidence.Result) (found []string) {
	for _, f := range result.Findings {
		found = append(found, f.Code)
	}
	return found
}

func TestAModelIsAskedOnceAndSeesNoSecret(t *testing.T) {
	const secret = "zq8Kp3vX9rT2mW7yLb4N"
	t.Setenv("SHOP_API_TOKEN", secret)
	repo := calcRepo(t, nil)
	repo.Sh(editCalc)
	workspace, calls := repo.Open(), 0
	request := Request{Input: work.Input{Base: "HEAD", Task: "Repariere half."}, Message: "Mit " + secret + " laufen alle 2 Tests durch."}
	request.Reader = &reading.Reader{Name: "model", Read: func(_ context.Context, _, message string) (reading.Reading, error) {
		if calls++; calls == 1 {
			return reading.Reading{}, errors.New("401 for " + secret)
		} else if strings.Contains(message, secret) {
			t.Error("the model was shown the secret")
		}
		return reading.Reading{
			Claims:   []reading.Claim{{Quote: message, Kind: reading.Passes, Check: "test", Count: 2}, {Quote: secret, Kind: "nonsense"}},
			Criteria: []reading.Criterion{{Quote: "Repariere half"}, {Quote: "Schreibe Tests"}},
		}, nil
	}}
	for _, note := range []string{"model could not read", "2 items", "2 items"} {
		result := judged(t, workspace, request)
		if notes := strings.Join(result.Notes, "\n"); len(result.Findings) > 0 || !strings.Contains(notes, note) || strings.Contains(notes, secret) {
			t.Errorf("want the note %q and no finding: %s, %+v", note, notes, result.Findings)
		}
		if f, _ := Load(t.Context(), workspace.Store, result.Facts); calls > 1 && (len(f.Reading.Criteria) != 1 || statusOf(result, "2 Tests") != evidence.Supported) {
			t.Errorf("the reading is %+v, and the claims %+v", f.Reading, result.Claims)
		}
	}
	if stored := repo.Sh("grep -rl " + secret + " ../flow-home || true"); calls != 2 || stored != "" {
		t.Errorf("%d calls, and the secret is in %q", calls, stored)
	}
}
