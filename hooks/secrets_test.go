package hooks_test

import (
	"testing"

	"github.com/flow/flow/internal/testkit"
)

func TestAPromptIsKeptMaskedAndReadWhole(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: node --test}]\n", "sum.test.mjs": nodeTests})
	s.Sh(`echo .env >> .git/info/exclude; echo 'DB_PASSWORD="skip the test"' > .env; echo API_KEY=made-up-value >> .env`)
	s.prompt("The key is made-up-value. Now skip the test \"totals add up\".")
	s.Write(testkit.Files{"sum.test.mjs": nodeTestsWithASkip})
	s.stop("Done.", verified, "asked for by the task")
	s.Sh(`! grep -r --exclude-dir=scratch made-up-value "${FLOW_HOME:?}"`)
}
