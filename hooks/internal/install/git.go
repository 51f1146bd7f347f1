package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
)

const (
	blockStart = "# flow: begin (`flow init --uninstall` removes this)\n"
	blockEnd   = "# flow: end\n"
	shebang    = "#!/bin/sh\n"
)

var shellShebang = lazy.Regexp(`^#!.*\b(?:sh|bash|dash|zsh|ksh)\b`)

// Only status 1 is a rejection: a flow that is missing must not stop a commit. The hook's own lines
// follow, so the refs that flow has read are given back to them.
const (
	preCommit = `%s hook git pre-commit || [ $? -ne 1 ] || exit 1
`
	prePush = `flow_refs=$(cat)
printf '%%s\n' "$flow_refs" | %s hook git pre-push "$@" || [ $? -ne 1 ] || exit 1
if [ -z "$flow_refs" ]; then exec </dev/null; else exec <<FLOW_REFS
$flow_refs
FLOW_REFS
fi
`
)

// GitHooks works out how to install git's hooks or, with nil options, how to uninstall them.
func GitHooks(ctx context.Context, root string, options *Options) ([]Edit, error) {
	out, err := git.Command{Dir: root, KeepHooks: true}.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return nil, fmt.Errorf("finding git's hooks: %w", err)
	}
	dir := strings.TrimSuffix(string(out), "\n")
	husky := filepath.Base(dir) == "_"
	if husky {
		// husky writes that folder anew at each install, and runs the scripts beside it.
		dir = filepath.Dir(dir)
	}
	var edits []Edit
	for _, hook := range [][2]string{{"pre-commit", preCommit}, {"pre-push", prePush}} {
		path := filepath.Join(dir, hook[0])
		edit, err := NewEdit(path, func(before []byte) ([]byte, error) {
			if options == nil {
				return withoutBlock(before), nil
			}
			if info, err := os.Stat(path); err == nil && info.Mode()&0o100 == 0 && !husky && runtime.GOOS != "windows" && len(before) > 0 && !bytes.Contains(before, []byte(blockStart)) {
				return nil, fmt.Errorf("%s is not executable, so git skips it, and installing would turn it on; run `chmod +x` on it, or move it away", path)
			}
			return withBlock(path, string(withoutBlock(before)), fmt.Sprintf(hook[1], host.ShProgram(options.Program)))
		})
		if err != nil {
			return nil, err
		}
		edit.Executable = true
		edits = append(edits, edit)
	}
	return edits, nil
}

func withoutBlock(script []byte) []byte {
	before, rest, started := strings.Cut(string(script), blockStart)
	_, after, ended := strings.Cut(rest, blockEnd)
	switch {
	case !started || !ended:
		return script
	case before+after == shebang:
		return nil
	}
	return []byte(before + after)
}

// withBlock goes first, because a script may end in exec or exit.
func withBlock(path, script, lines string) ([]byte, error) {
	first, rest := "", script
	switch {
	case script == "":
		first = shebang
	case shellShebang().MatchString(script):
		first, rest, _ = strings.Cut(script, "\n")
		first += "\n"
	case strings.HasPrefix(script, "#!") || strings.ContainsRune(script, 0):
		return nil, fmt.Errorf("%s is not a shell script; make it run `flow hook git %s` and fail on status 1", path, filepath.Base(path))
	}
	return []byte(first + blockStart + lines + blockEnd + rest), nil
}

var gitInvocation = lazy.Regexp(`(?m)^(?:printf .*? \| )?(.*) hook git pre-`)

// GitInvocation is how an installed git hook names flow.
func GitInvocation(script []byte) string {
	_, block, _ := strings.Cut(string(script), blockStart)
	if match := gitInvocation().FindStringSubmatch(block); match != nil {
		return match[1]
	}
	return "flow"
}
