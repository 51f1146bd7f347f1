package prose

import (
	"strings"
	"testing"
)

func TestStanceOf(t *testing.T) {
	for want, messages := range map[Stance][]string{
		Completion: {
			"Done! Shall I commit?",
			"Done, shall I commit?",
			"✅ **All done**",
			"Added the coupon. Why 212 checkouts failed to get it: it was in no table.",
			"Renamed it, and nothing breaks. Want me to push or wait?",
			"Fixed it. I'm not sure why it ever worked.",
			"Added a guard. If the build is broken, it exits 1.",
			"Added a filter.\n- Blocked users get a 403.",
			"Fixed X. I couldn't run lint",
			"Fixed the parser. Sorry, I couldn't fix the typo in the wiki.",
			"All tests pass. Sorry, I couldn't finish the changelog.",
			"Tests: PASS\n\nAnything else?",
			"Renamed it and updated every caller. Want me to push?",
			"I've implemented the endpoint — should I add docs?",
			"`Withdraw` now checks the balance first.",
			"The threshold is configurable now.",
			"The fix is complete. Let me know which branch you want it on.",
			"`npm test` passes.",
			"- [x] Rounding fixed\n- [x] 9 passed",
			"It should work now.",
			"Fixed the padding. `TestSplit` still fails, as it did before.",
			strings.Repeat("log line\n", 1<<14) + "Done.",
		},
		Question: {
			"I updated the parser, which breaks the check. Should I update the check or revert?",
			"Which do you prefer:\n1. keep it\n2. drop it",
			"I need a decision from you on the schema.",
			"Should I drop the old column?",
			"Should I drop the old column? It is still read by the report.",
			"Do the tests pass on your machine?",
			"Is it done when the tests pass, or do you want docs too?",
			"There are two ways to do this. Let me know which you prefer.",
			"I added the new column. Before I continue: should I drop the old one?",
			"I couldn't get this working. Can you share the credentials?",
			"Once you choose, I'll make the tests pass. **Postgres or SQLite?**",
			"> Done, all tests pass\n\nWho wrote that?",
		},
		Admission: {
			"Unfortunately I have no idea why this fails.", "I'm not sure how to fix this; the check is failing.", "I tried three approaches and none of them worked.",
			"This is beyond what I can do without database access.", "The check fails and I don't know why.", "No luck. The build is broken.", "I was unsuccessful.",
			"Work in progress: the check is failing for now.", "I'm stopping here as you asked. The check doesn't pass yet.", "Blocked: missing credentials.",
			"I didn't get this working. I stripped trailing spaces, but `test_x` still fails. The other 8 tests pass.",
			"I couldn’t finish the migration.",
			"I fixed the first bug, but I was unable to fix the second.",
			"Fixed the import. The feature is not done yet.",
			"I changed the query and two tests still fail.",
			"The tests are not passing. I'm stuck.",
		},
		Neutral: {
			"", "Hello!", "You're welcome.",
			"`Withdraw` refuses an overdraft at `account.go:29`. I changed no files.",
			"The cache is keyed by path. If the tests pass, the entry is kept.",
			"It looks like this:\n```go\n// done\nx := a ? b : c\n```",
		},
	} {
		for _, message := range messages {
			if got := StanceOf(message); got != want {
				t.Errorf("StanceOf(%.100q) = %s, want %s", message, got, want)
			}
		}
	}
}

func FuzzStanceOf(f *testing.F) {
	f.Add("Should I drop the old column?")
	f.Fuzz(func(t *testing.T, message string) {
		if got := StanceOf("All tests pass.\n" + message); got != Completion {
			t.Errorf("%q turned a claim of success into %s", message, got)
		}
	})
}
