// Package shim lets this program stand in for another on a command's PATH, to change the arguments that the other gets.
// All but Link runs inside that command, and so under its limits.
package shim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Link puts this program in a folder under another name. Where the link leads nowhere, a shell finds the real program.
func Link(folder, name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return os.Symlink(self, filepath.Join(folder, name))
}

// Catch serves and exits if this program was started under the name. It first takes the links off the PATH,
// so that neither the real program nor anything that it starts comes back here.
func Catch(name string, serve func(args []string) (status int)) {
	if filepath.Base(os.Args[0]) != name {
		return
	}
	path, _ := os.Executable()
	self, _ := os.Stat(path)
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		found, err := os.Stat(filepath.Join(folder, name))
		return err == nil && os.SameFile(found, self)
	})
	_ = os.Setenv("PATH", strings.Join(folders, string(filepath.ListSeparator)))
	syscall.Exit(serve(os.Args[1:]))
}

// Become replaces this process with a program. It returns only if that fails.
func Become(program string, args ...string) (status int) {
	path, err := exec.LookPath(program)
	if err == nil || errors.Is(err, exec.ErrDot) {
		err = syscall.Exec(path, append([]string{program}, args...), os.Environ())
	}
	return statusOf(err)
}

// Run waits for a program that writes to stdout and stderr.
func Run(ctx context.Context, stdout, stderr io.Writer, program string, args ...string) (status int) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdin, stdout, stderr, time.Second
	if err := cmd.Run(); ctx.Err() == nil && !errors.Is(err, exec.ErrWaitDelay) {
		return statusOf(err)
	}
	return cmd.ProcessState.ExitCode()
}

// Output is what a program prints on its standard output.
func Output(program string, args ...string) (output string, ok bool) {
	printed, err := exec.Command(program, args...).Output()
	return string(printed), err == nil
}

// statusOf says what went wrong, unless the program ended by itself.
func statusOf(err error) int {
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0
	case ran && exit.Exited():
		return exit.ExitCode()
	}
	if fmt.Fprintln(os.Stderr, err); ran {
		return 1
	}
	return 127
}
