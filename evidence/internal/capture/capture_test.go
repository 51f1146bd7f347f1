package capture

import (
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/flow/flow/internal/git"
)

func shell(t testing.TB, line string) []string {
	sh, err := git.Shell()
	if err != nil {
		t.Fatal(err)
	}
	return []string{sh, "-c", line}
}

func TestAChildThatOutlivesItsParentAndHoldsTheOutputIsEnded(t *testing.T) {
	if exit, err := Run(t.Context(), Spec{Argv: shell(t, "sleep 600 & exit 3"), Output: io.Discard}); err != nil || exit.Code != 3 || exit.Incomplete {
		t.Errorf("%+v, %v", exit, err)
	}
}

func TestEveryByteOfAQuickCommandIsKept(t *testing.T) {
	for i := range 200 {
		var output strings.Builder
		exit, err := Run(t.Context(), Spec{Argv: shell(t, "printf done"), Output: &output})
		if err != nil || exit.Code != 0 || exit.Incomplete || output.String() != "done" {
			t.Fatalf("run %d: %+v, %v, %q", i, exit, err, output.String())
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestOutputThatCannotBeKeptEndsTheCommand(t *testing.T) {
	if _, err := Run(t.Context(), Spec{Argv: shell(t, "while :; do echo y; done"), Output: fullDisk{}}); !errors.Is(err, errFull) {
		t.Errorf("err = %v", err)
	}
}

// BenchmarkStart runs an empty command with its terminal and its watcher, beside the same command alone.
func BenchmarkStart(b *testing.B) {
	argv := shell(b, ":")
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
