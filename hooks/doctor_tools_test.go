package hooks

import (
	"strings"
	"testing"

	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

func TestDoctorLooksForAGatesPrograms(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"web/check": "#!/bin/sh\n"})
	for run, want := range map[string]string{
		"test -f a && echo ok":                "needs only the shell",
		"f() { git status; }; f":              "found git",
		"cd web && ./check":                   "found ./check",
		"(cd web); ./check":                   "./check was not found",
		"git status && no-such-program":       "no-such-program was not found",
		"export PATH=bin; no-such-program":    "the command sets its own",
		"sh -c no-such-program; $RUNNER test": "found sh",
		"git 'unclosed":                       "not valid shell",
	} {
		if got := checkTools(repo.Dir, gates.Gate{Name: "test", Run: run}); !strings.Contains(got.Detail, want) {
			t.Errorf("%s: got %+v, want %q", run, got, want)
		}
	}
}
