package githook

import (
	"strings"
	"testing"
)

func TestInfer(t *testing.T) {
	const line = "refs/heads/main 1a refs/heads/main 2b"
	for _, test := range []struct{ named, args, stdin, event, refs string }{
		{"", "", "", preCommit, ""},
		{"", "", line + "\n", prePush, line},
		{"", "origin ../remote.git", "", prePush, ""},
		{"", "pre-push origin ../remote.git", line, prePush, line},
		{"", "pre-commit", line, preCommit, ""},
		{preCommit, "a.go b.go", line, preCommit, ""},
		{prePush, "pre-commit", line, preCommit, ""},
		{"", "post-merge", "", "", ""},
	} {
		event, refs, err := Infer(test.named, strings.Fields(test.args), strings.NewReader(test.stdin))
		if event != test.event || refs != test.refs || (err != nil) != (test.event == "") {
			t.Errorf("%+v: got %q, %q, %v", test, event, refs, err)
		}
	}
}
