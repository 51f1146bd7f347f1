package detect

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

// A Role is a job that a script or target may do, with the names that it goes by, best first.
type Role struct {
	Kind  string
	Names shell.Words
	// vague names count only when the body shows that they do the job.
	vague shell.Words
}

// Roles begin with tests, because a test script often runs the other checks too.
var Roles = []Role{
	{config.KindTest, "test tests test:ci test:run test:unit test:once unit unit:test unit:tests unittest", "check ci jest vitest mocha spec"},
	{config.KindLint, "lint lint:check lint:ci check:lint test:lint lint:js", "eslint check clippy vet"},
	{config.KindTypes, "typecheck type:check check:types test:types lint:types types:check", "types tsc check mypy pyright typing test:typescript"},
	{config.KindLint, "format:check fmt:check check:format prettier:check lint:format", ""},
}

// Matching lists the role's names among those declared, however their words are joined.
func (ro Role) Matching(declared []string) (names []string) {
	withColons := strings.NewReplacer("-", ":", "_", ":").Replace
	for _, want := range (ro.Names + " " + ro.vague).List() {
		names = append(names, lists.Filter(declared, func(name string) bool { return withColons(name) == want })...)
	}
	return names
}

// Fits reports whether a body does the job. One that runs only unknown programs is taken at its name.
func (ro Role) Fits(name string, t *Trace) bool {
	if t.HasKind(ro.Kind) {
		return true
	}
	return !ro.vague.Has(name) && slices.ContainsFunc(t.Steps, func(s shell.Command) bool {
		return !s.Does.Any(shell.Trivial) && (s.Does.Kind() == "" || ro.Kind == config.KindLint && s.Does.Kind() == config.KindTypes)
	})
}
