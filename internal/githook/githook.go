// Package githook works out which git hook has called flow. A hook manager may pass on git's arguments and stdin, but not the name.
package githook

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	preCommit = "pre-commit"
	prePush   = "pre-push"
	maxRefs   = 4 << 20
)

// Infer returns the hook's name and, for a push, git's lines of refs. named is the name if a flag gave it.
func Infer(named string, args []string, stdin io.Reader) (event, refs string, err error) {
	switch event = named; {
	case len(args) > 0 && (args[0] == preCommit || args[0] == prePush):
		event = args[0]
	case len(args) == 2 && named == "":
		// These are the remote's name and address.
		event = prePush
	case len(args) > 0 && named == "":
		return "", "", fmt.Errorf("unknown git hook %q; use pre-commit or pre-push", args[0])
	}
	if event != preCommit {
		refs = readRefs(stdin, event == prePush)
	}
	if refs != "" {
		return cmp.Or(event, prePush), refs, nil
	}
	return cmp.Or(event, preCommit), "", nil
}

// readRefs does not wait on a pipe that stays silent, unless refs are expected.
func readRefs(stdin io.Reader, expected bool) string {
	read := make(chan string, 1)
	go func() {
		data, _ := io.ReadAll(io.LimitReader(stdin, maxRefs))
		read <- strings.TrimSpace(string(data))
	}()
	if expected {
		return <-read
	}
	select {
	case refs := <-read:
		return refs
	case <-time.After(time.Second):
		return ""
	}
}
