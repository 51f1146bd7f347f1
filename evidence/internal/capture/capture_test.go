package capture

import (
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
)

func TestEveryByteOfAQuickCommandIsKept(t *testing.T) {
	for i := range 200 {
		var output strings.Builder
		exit, err := Run(t.Context(), Spec{Argv: Shell("printf done"), Output: &output})
		if err != nil || exit.Code != 0 || exit.Incomplete || output.String() != "done" {
			t.Fatalf("run %d: %+v, %v, %q", i, exit, err, output.String())
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestOutputThatCannotBeKeptEndsTheCommand(t *testing.T) {
	if _, err := Run(t.Context(), Spec{Argv: Shell("while :; do echo y; done"), Output: fullDisk{}}); !errors.Is(err, errFull) {
		t.Errorf("err = %v", err)
	}
}

// BenchmarkStart runs an empty command with its terminal and its watcher, beside the same command alone.
func BenchmarkStart(b *testing.B) {
	argv := Shell(":")
	for name, run := range map[string]func() error{
		"alone": func() error { return exec.Command(argv[0], argv[1:]...).Run() },
		"captured": func() error {
			_, err := Run(b.Context(), Spec{Argv: argv, Output: io.Discard})
			return err
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
