// Package git is the one place that starts the git program.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A Command says where and how git runs. By default it runs no hook, and speaks English.
type Command struct {
	Dir string
	// Env adds NAME=value pairs to [Environ].
	Env   []string
	Stdin []byte
	// Stdout, if set, gets what Output would return.
	Stdout io.Writer
	// KeepHooks leaves core.hooksPath as the user has it, and NoSettings ignores the user's settings and GIT_ variables.
	KeepHooks, NoSettings bool
}

// Environ is the process's environment without the variables by which a git hook points git elsewhere.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"}, name)
	})
}

// Output returns what git prints. An error holds what it said on standard error.
func (c Command) Output(ctx context.Context, args ...string) ([]byte, error) {
	env := Environ()
	if c.NoSettings {
		env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "GIT_") })
		env = append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	}
	if !c.KeepHooks {
		args = append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.Dir, append(append(env, c.Env...), "LC_ALL=C"), &stderr
	// A child of git, such as ssh, may keep the pipes open after git has ended.
	cmd.WaitDelay = 5 * time.Second
	if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}
	var stdout bytes.Buffer
	if cmd.Stdout = c.Stdout; c.Stdout == nil {
		cmd.Stdout = &stdout
	}
	err := cmd.Run()
	out := stdout.Bytes()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case stderr.Len() > 0:
		return out, fmt.Errorf("git: %s", strings.TrimSpace(stderr.String()))
	}
	return out, fmt.Errorf("git: %w", err)
}
