//go:build unix

package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/testkit"
)

// TestQueueScripts is TestScripts with an empty Postgres database at $QUEUE.
func TestQueueScripts(t *testing.T) {
	t.Parallel()
	server, bin := testkit.Postgres(t), filepath.Dir(testkit.Flow(t))
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script/queue/postgres",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("QUEUE", server.NewDatabase())
			return setUpScript(env, bin)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"repo": makeRepo, "exits": expectStatus},
	})
}
