package hooks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
)

// probeSession marks a test stop, which runs no gate and leaves no state. Its answer is a block, so it can never pass for a verdict.
const probeSession = "flow-doctor-"

func probeAnswer(nonce string) host.Answer {
	return host.Answer{Block: "flow doctor's test stop " + nonce}
}

// probeStop sends a test stop through a hook's line in the way of its host.
func probeStop(ctx context.Context, root string, h *host.Host, hook host.Hook) error {
	nonce := rand.Text()
	out, err := probe(ctx, root, h.Shell(hook, h.SampleStop(probeSession+nonce, root), runtime.GOOS == "windows"))
	if err == nil && !bytes.Equal(bytes.TrimSpace(out), bytes.TrimSpace(h.Encode(host.Stop, probeAnswer(nonce)))) {
		return fmt.Errorf("it printed %q, which would not block", plain.Head(string(out), 200))
	}
	return err
}

// probe runs a hook's command line as a desktop app would, with a short PATH.
func probe(ctx context.Context, root string, shell host.Shell) ([]byte, error) {
	program, err := findShell(shell.Name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, shell.Args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = root, bytes.NewReader(shell.Stdin), time.Second
	cmd.Env = append(os.Environ(), "CLAUDE_PROJECT_DIR="+root)
	for _, name := range host.RunVariables {
		cmd.Env = append(cmd.Env, name+"=")
	}
	how := "in " + filepath.Base(program)
	if git, err := exec.LookPath("git"); err == nil && runtime.GOOS != "windows" {
		short := "/usr/bin:/bin"
		if !slices.ContainsFunc([]string{"/usr/bin/git", "/bin/git"}, install.IsProgram) {
			short += ":" + filepath.Dir(git)
		}
		cmd.Env, how = append(cmd.Env, "PATH="+short), how+", with a desktop app's short PATH"
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %s", how, cmp.Or(plain.Line(stderr.String(), 200), err.Error()))
	}
	return out, err
}

func findShell(name string) (string, error) {
	switch {
	case name == host.Sh:
		return git.Shell()
	case name == host.PowerShell && install.IsProgram("pwsh"):
		return exec.LookPath("pwsh")
	}
	return exec.LookPath(name)
}
