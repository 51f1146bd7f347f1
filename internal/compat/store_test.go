//go:build unix

package compat_test

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/flow/flow/roles/model/modeltest"
)

const pausedRun = "919027d9c615"

func TestAnOldStoreOpensWhole(t *testing.T) {
	t.Parallel()
	s := newShop(t).withStore()
	workspace := s.open()
	defer workspace.Close()
	db := must(sql.Open("sqlite", workspace.Home+"/store.db"))
	defer db.Close()
	expectWhole(t, workspace.Store, writtenRows(db), "run paused", "hook finished rejected", "verify finished verified", "accept finished",
		"verify finished unverified", "verify finished rejected", "verify finished verified")

	s.expect(s.flow("show", "0edfaa124c56"), "EXPECTATION_CHANGED")
	s.expect(s.flow("explain", "5db6d2d7fd35"), "All tests pass", "contradicted")
	s.expect(s.flow("log", "ev-d972c879cc03"), "got 40")
	s.expect(s.flow("compare", "5db6d2d7fd35", "05f19bb4bdad"), "TestTax")
	s.expect(s.flow("bundle", "create", "8529c8c3ec12", "-o", "../new.tgz"))
	s.expect(s.flow("bundle", "verify", "../new.tgz", "--verified"))
}

func TestAnOldAcceptanceStillWaivesItsFinding(t *testing.T) {
	t.Parallel()
	s := newShop(t).withStore()
	must(0, os.Remove(s.dir+"/NOTES.md"))
	s.replace("shop.go", "price + count", "price * count")
	s.replace("shop.go", "total / 10", "total / 5")
	s.replace("shop_test.go", "!= 20", "!= 40")
	s.expect(s.flow("verify"), "accepted by Dev", "the tax went up", "EXPECTATION_CHANGED")
}

// The skip is committed, so only the base that the old release noted at the prompt can show it.
func TestAnOldConversationKeepsItsBase(t *testing.T) {
	t.Parallel()
	s := newShop(t).withStore()
	s.replace("shop_test.go", "{\n", "{\n\tt.Skip()\n")
	s.expect(s.command("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-am", "Skip"))
	stop := s.flow("hook", "claude")
	stop.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"Stop","session_id":"s1","cwd":%q,"last_assistant_message":"Done."}`, s.dir))
	s.expect(stop, `"decision":"block"`, "TEST_SKIPPED")
	s.expect(s.flow("show"), "blocked the stop (2 of")
}

func TestAnOldPausedRunResumesToItsEnd(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*shop){
		"from its store": func(s *shop) { s.withStore() },
		"from its bundle": func(s *shop) {
			must(0, os.Remove(s.dir+"/NOTES.md"))
			s.expect(s.flow("bundle", "import", bundlePath("paused")), "Shall Total multiply?")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			prepare(s)
			server := s.withModel(2)
			s.expect(s.flow("resume", pausedRun, "--model", modeltest.Name, "--answer", "Yes, go on.", "--bundle", "../done.tgz"), "1 attempt")
			if first := server.Requests()[0]; first.Step() != 3 || !strings.Contains(first.Last().Text, "Yes, go on.") {
				t.Errorf("the executor did not get its three steps and the answer:\n%s", first.Text())
			}
			s.expect(s.flow("diff", pausedRun), "+Total adds where", "price * count")
			s.expect(s.flow("bundle", "verify", "../done.tgz", "--verified", "--against", "."))
		})
	}
}
