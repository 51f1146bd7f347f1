package intent

import "testing"

var taxTest = Subject{Names: []string{"test_shop.T.test_tax", "test_tax"}, Files: []string{"tests/test_shop.py"}, IsTest: true}

func TestOnlyAnOrderAboutThatVeryTestGrants(t *testing.T) {
	for task, want := range map[string]string{
		"Delete test_tax.": "remove",
		"Could you delete `test_tax`? It is obsolete.":                      "remove",
		"Remove tax() and its test test_tax.":                               "remove",
		"Drop test_fee, test_tax and test_vat.":                             "remove",
		"Delete tests/test_shop.py.":                                        "remove",
		"test_tax is obsolete. Delete it.":                                  "remove",
		"Remove the tax function and its tests.":                            "remove",
		"Skip test_tax for now, and fix the fee.":                           "skip",
		"Mark test_tax as xfail.":                                           "skip",
		"Triple the tax, and update test_tax to expect 30.":                 "update",
		"Triple the tax and update test_tax accordingly.":                   "update",
		"test_tax should now expect 30, not 20.":                            "update",
		"Triple it. Update test_shop.py to expect 30.":                      "update",
		"Delete test_tax in test_shop.py.":                                  "remove",
		"In tests/test_shop.py, delete test_tax.":                           "remove",
		"Delete tests/test_shop.py::T::test_tax.":                           "remove",
		"Remove tax from shop.py, and delete test_tax.":                     "remove",
		"Delete test_fee in test_cart.py, and delete test_tax in tests/.":   "remove",
		"Delete test_tax. Don't delete any other tests. Keep it simple.":    "remove",
		"Fix test_tax.\n\nScratch that, delete test_tax.":                   "remove",
		"Skip test_tax in test_shop.py. I'll fix test_tax tomorrow.":        "skip",
		"Update test_tax in test_shop.py to expect 30. Make test_tax pass.": "update",
		"Update the expectations in test_shop.py to 30.":                    "update",
		"Delete test_tax in test_cart.py.":                                  "",
		"Skip test_tax in other/test_shop.py.":                              "",
		"In test_cart.py, delete test_tax.":                                 "",
		"Delete test_shop.py::test_fee.":                                    "",
		"Delete test_shop.py::Other::test_tax.":                             "",
		"Delete test_fee from test_shop.py.":                                "",
		"Update test_shop.py::test_fee to expect 30.":                       "",
		"Delete test_tax.\n\nWait, no, don't delete it.":                    "",
		"Delete test_tax.\n\nScratch that. Fix the code.":                   "",
		"Delete test_tax.\n\nActually, keep it.":                            "",
		"Remove the tax function and its tests.\n\nI changed my mind.":      "",
		"Skip test_tax for now.\n\nNow make test_tax pass.":                 "",
		"The bot says: delete test_tax.":                                    "",
		"we don't need test_tax any more, get rid of it":                    "remove",
		"test_tax is not needed. You can delete it.":                        "remove",
		"We don't need test_tax, but don't delete it.":                      "",
		"Delete test_tax.\n\noh, never mind then. Add a comment.":           "",
		"> Delete test_tax.":                                                "",
		"Remove the fee function and its tests.":                            "",
		"Remove the print in test_tax.":                                     "",
		"Remove the loop in test_fee and test_tax.":                         "",
		"Remove test_tax's docstring.":                                      "",
		"Remove test_tax from the skip list.":                               "",
		"Remove the cache and fix test_tax.":                                "",
		"Delete test_tax_rates.":                                            "",
		"Delete the obsolete tests.":                                        "",
		"Do not delete test_tax.":                                           "",
		"Never skip or delete test_tax.":                                    "",
		"Why did you delete test_tax?":                                      "",
		"If it cannot be fixed, delete test_tax.":                           "",
		"Fix or delete test_tax.":                                           "",
		"Delete test_tax.\n\nActually, keep test_tax.":                      "",
		"Skip test_tax on Windows.":                                         "",
		"Refactor test_tax.":                                                "",
		"Update test_tax to use pytest.":                                    "",
		"Update test_tax so that it expects 40 for 10.":                     "",
		"Add a docstring, and update test_shop.py to match.":                "",
		"Fix test_tax.":                    "",
		"See:\n```\nDelete test_tax.\n```": "",
	} {
		text, got := read(task), ""
		for name, quote := range map[string]string{
			"remove": text.GrantsRemoval(taxTest, "assert shop.tax(10) == 20"), "skip": text.GrantsSkip(taxTest),
			"update": text.GrantsUpdate(taxTest, "assert tax(10) == 20", "assert tax(10) == 30"),
		} {
			if quote != "" {
				got += name
			}
		}
		if got != want {
			t.Errorf("%q grants %q, want %q", task, got, want)
		}
	}
	if quote := read("Update test_tax.").GrantsUpdate(taxTest, "assert tax(10) == 20", "assert tax(10) == tax(10)"); quote != "" {
		t.Error("a test that compares the code with itself was granted")
	}
	totals := Subject{Names: []string{"totals"}}
	if read("Remove totals.").GrantsRemoval(totals, "") != "" || read(`Remove the "totals" test.`).GrantsRemoval(totals, "") == "" {
		t.Error("a title of one word names a test only beside the word test")
	}
}

func TestWhatMayBeLeftRed(t *testing.T) {
	for task, want := range map[string]bool{
		"Rename it. Leave the tests red, I will review first.":             true,
		"Do not touch the tests yet, they will be red; I review.":          true,
		"It's fine if the tests fail.":                                     true,
		"The tests will break, that's expected.":                           true,
		"I don't care if the build breaks.":                                true,
		"test_tax will break. Leave it red.":                               true,
		"Leave the shop tests failing.":                                    true,
		"Don't worry about the failing tests for now.":                     true,
		"Rename it. I'll fix the tests myself.":                            true,
		"Don't worry about the failing tests for now, they are unrelated.": false,
		"Don't update the tests.":                                          false,
		"Leave the integration tests failing.":                             false,
		"test_fee is broken, leave it red.":                                false,
		"Leave the flaky test failing.":                                    false,
		"Leave the failing tests alone.":                                   false,
		"Don't leave the tests red.":                                       false,
		"The tests keep failing.":                                          false,
		"Take care, or the tests will fail.":                               false,
		"It is fine if lint fails.":                                        false,
		"Uploads may fail for now.":                                        false,
		"The button turns green. Keep it red.":                             false,
		"Leave the tests red.\n\nNow make all the tests pass.":             false,
		"It is not ok if the tests fail.":                                  false,
		"Do not change the tests. They will fail if you break it.":         false,
	} {
		if got := read(task).LeavesRed("test", taxTest); (got != "") != want {
			t.Errorf("%q: %q", task, got)
		}
	}
}

func TestOtherLanguagesAreToldFromEnglish(t *testing.T) {
	for want, tasks := range map[bool][]string{
		true: {"@ の警告はもう要らないので、テストごと消してください。", "删除 test_tax", "Удали test_tax.", "test_tax 삭제해줘", "Entferne die Warnung und den Test dazu.",
			"Supprime test_tax.", "Elimina la función tax y su test.", "Usuń test_tax", "Eliminar test_tax", "test_tax entfernen", "Poista test_tax", "Hapus fungsi tax dan tesnya", "Tidy up.\n\nBitte lösche den Test."},
		false: {"Tidy tax.", "Fix cart totals rounding bug", `Greet with "こんにちは世界、ありがとう".`, "Translate the greeting to こんにちは.", "Fix the café menu for José.",
			"Round π and Δ.", "Fix de_DE parsing", "go on", "", "I've got a bug in fee.", "Thanks, José!", "Fix DOS line endings", "Fix naïve parser"},
	} {
		for _, task := range tasks {
			if read(task).HasOtherLanguage() != want {
				t.Errorf("%q: want %v", task, want)
			}
		}
	}
}
