package evidence

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence/internal/capture"
	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// A Command is a shell command to run and record.
type Command struct {
	Line string
	// Dir is relative to the repository's root.
	Dir string
	// Env adds NAME=value pairs to the environment.
	Env []string
	// Timeout ends the command and its children. Zero means no limit.
	Timeout time.Duration
	// Run is the run that the record belongs to.
	Run RunID
	// Stdin is empty when nil.
	Stdin io.Reader
	// Stdout, if set, gets standard output alone and unmasked. That stream is then a pipe.
	Stdout io.Writer
	// Echo, if set, gets the output as it is stored.
	Echo io.Writer
	// Tree, if set, is the snapshot that the caller has just taken, which saves taking another.
	Tree TreeID
	// Scratch, if set, is a checkout of Tree to run in, in place of the work tree.
	Scratch string
	// Sandbox, if set, limits the command.
	Sandbox Sandbox

	rawOutput //nolint:unused // It is read and filled through plumbing.Of.
}

// rawOutput, if flow's own packages fill it through plumbing.Of, gets the output before it is masked.
type rawOutput = plumbing.Slot[io.Writer] //nolint:unused // As its field is.

// A Sandbox limits what a command can do.
type Sandbox interface {
	// Confine rewrites the arguments and environment of a command that will run on the files
	// under root, and names the confinement for the record.
	Confine(root string, argv, env []string) (newArgv, newEnv []string, name string, err error)
}

// unattended keeps tools from paging, prompting, watching or fetching themselves.
var unattended = []string{
	"CI=true", "TERM=xterm-256color", "COLUMNS=400", "LINES=200",
	"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "PSQL_PAGER=cat", "GH_PAGER=cat", "AWS_PAGER=",
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0", "DEBIAN_FRONTEND=noninteractive",
	"npm_config_yes=false", "npm_config_progress=false", "npm_config_update_notifier=false", "CARGO_TERM_PROGRESS_WHEN=never",
}

// Exec runs a command through a terminal and stores its record. A command that fails, times out
// or is interrupted gives a record and no error; an error means that there is no record.
func (w *Workspace) Exec(ctx context.Context, command Command) (Record, error) {
	root := cmp.Or(command.Scratch, w.Root)
	sh, err := git.Shell()
	if err != nil {
		return Record{}, err
	}
	spec := capture.Spec{
		Argv: []string{sh, "-c", command.Line}, Dir: filepath.Join(root, command.Dir),
		Timeout: command.Timeout, Stdin: command.Stdin, Stdout: command.Stdout,
	}
	if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
		return Record{}, fmt.Errorf("cannot run in %s: no such folder", spec.Dir)
	}
	spec.Env = slices.Concat(git.Environ(), unattended, []string{"PWD=" + spec.Dir}, command.Env)
	w.secrets.Changed(mask.List{})
	masker := w.secrets.Masker().With(command.Env)
	record := Record{
		ID: RecordID(newID("ev-")), Run: command.Run, Command: masker.String(command.Line), Dir: cmp.Or(filepath.ToSlash(command.Dir), "."),
		Scratch: command.Scratch != "", TreeBefore: command.Tree, Confinement: "none",
	}
	if command.Sandbox != nil {
		if spec.Argv, spec.Env, record.Confinement, err = command.Sandbox.Confine(root, spec.Argv, spec.Env); err != nil {
			return Record{}, err
		}
	}
	if record.TreeBefore == "" {
		if record.TreeBefore, err = w.Snapshot(ctx); err != nil {
			return Record{}, err
		}
	}
	defer background.Of(w.Home, w.Root).MakeWay(ctx)()
	if err := w.capture(ctx, spec, masker, command, &record); err != nil {
		return Record{}, err
	}
	// From here on, an interrupt must not lose the record.
	ctx = context.WithoutCancel(ctx)
	if record.TreeAfter = record.TreeBefore; !record.Scratch {
		if record.TreeAfter, err = w.Snapshot(ctx); err != nil {
			return Record{}, err
		}
	}
	return record, w.Store.putRecord(ctx, record)
}

// capture streams the command's output through the masker into the store.
func (w *Workspace) capture(ctx context.Context, spec capture.Spec, masker *mask.Masker, command Command, record *Record) error {
	blob, err := database.NewBlob(w.Store.backend)
	if err != nil {
		return err
	}
	defer blob.Discard()
	buffered := bufio.NewWriterSize(blob, 256<<10)
	var sink io.Writer = buffered
	if command.Echo != nil {
		sink = io.MultiWriter(buffered, bestEffort{command.Echo})
	}
	masked := masker.Writer(sink)
	spec.Output = masked
	if raw := *plumbing.Of(&command); raw != nil {
		spec.Output = io.MultiWriter(masked, raw)
	}

	record.Started = time.Now().UTC()
	exit, err := capture.Run(ctx, spec)
	record.Ended = time.Now().UTC()
	if err = cmp.Or(err, masked.Close(), buffered.Flush()); err != nil {
		return err
	}
	record.ExitCode, record.Terminal = exit.Code, exit.Terminal
	record.TimedOut, record.Interrupted, record.Incomplete = exit.TimedOut, exit.Interrupted, exit.Incomplete
	digest, err := blob.Keep(context.WithoutCancel(ctx))
	record.Output, record.OutputBytes = Digest(digest), blob.Size
	return err
}

// bestEffort keeps a closed pipe on the reader's side from spoiling the record.
type bestEffort struct{ io.Writer }

func (b bestEffort) Write(p []byte) (int, error) {
	_, _ = b.Writer.Write(p)
	return len(p), nil
}

// Excerpt returns a record's output, or its start and end if it is longer than limit bytes.
// The text is raw: it may hold escape sequences.
func (s *Store) Excerpt(ctx context.Context, record Record, limit int) (string, error) {
	output, err := s.Open(ctx, record.Output)
	if err != nil {
		return "", err
	}
	defer output.Close()
	var text strings.Builder
	if cut := record.OutputBytes - int64(limit); cut > 0 {
		_, headErr := io.CopyN(&text, output, int64(limit/3))
		_, skipErr := io.CopyN(io.Discard, output, cut)
		if err := errors.Join(headErr, skipErr); err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "\n[%d bytes cut; `flow log %s` prints all]\n", cut, record.ID)
	}
	_, err = io.Copy(&text, output)
	return strings.ToValidUTF8(text.String(), "\ufffd"), err
}

// ExecAsRun is [Workspace.Exec] for a command that belongs to no run: it becomes a run of its own.
func (w *Workspace) ExecAsRun(ctx context.Context, command Command) (Record, error) {
	title := plain.Line(w.secrets.Masker().With(command.Env).String(command.Line), 100)
	log, err := w.Store.Begin(ctx, Start{Kind: "exec", Title: title, Dir: w.Root}, nil)
	if err != nil {
		return Record{}, err
	}
	command.Run = log.ID()
	record, err := w.Exec(ctx, command)
	if err == nil {
		err = log.Append(ctx, Event{Type: EventNote, Text: fmt.Sprintf("exit %d", record.ExitCode), Tree: record.TreeAfter, Evidence: []RecordID{record.ID}})
	}
	return record, errors.Join(err, log.End(ctx, nil, cmp.Or(err, context.Cause(ctx))))
}
