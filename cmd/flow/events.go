package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stream"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator"
)

// observers are what a run or a verification feeds besides the terminal: --events and OpenTelemetry.
type observers struct {
	app     *app
	command *cobra.Command
	path    *string
	tracer  *stream.Tracer
	// target is where the lines go. They wait in spool if writing them would change the tree under judgement.
	target   io.Writer
	file     *os.File
	spool    *os.File
	lines    *json.Encoder
	writeErr error
}

func observerFlags(a *app, command *cobra.Command) *observers {
	return &observers{app: a, command: command,
		path: command.Flags().String("events", "", "write each event as a line of JSON to this `file`, or - for stdout")}
}

func observeRun(a *app, command *cobra.Command) runExtension {
	o := observerFlags(a, command)
	return runExtension{
		before: func(ctx context.Context, workspace *evidence.Workspace, options *orchestrator.Options) error {
			options.Listener = o.beside(options.Listener)
			return o.open(ctx, workspace)
		},
		after: func(_ context.Context, workspace *evidence.Workspace, _ orchestrator.Outcome) error {
			return o.close(workspace)
		},
	}
}

func (o *observers) open(ctx context.Context, workspace *evidence.Workspace) (err error) {
	if *o.path != "" {
		if err := o.openLines(ctx, workspace); err != nil {
			return fmt.Errorf("--events: %w", err)
		}
	}
	o.tracer, err = stream.NewTracer()
	o.warn(err)
	return nil
}

func (o *observers) openLines(ctx context.Context, workspace *evidence.Workspace) error {
	path := *o.path
	if asJSON, _ := o.command.Flags().GetBool("json"); path == "-" && asJSON {
		return errors.New("- and --json would both use stdout; give a file, or take the result from the end event")
	} else if path == "-" {
		o.target, o.app.stdout = o.app.stdout, o.app.stderr
		// Where the system tells, this is the file that stdout was sent to.
		path, _ = os.Readlink("/proc/self/fd/1")
	} else if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s; make it, or give another file", filepath.Dir(path))
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; give a file", path)
	}
	var err error
	if *o.path == "-" && !filepath.IsAbs(path) || !partOfTree(ctx, workspace, path) {
		err = o.openTarget()
		o.lines = json.NewEncoder(o.target)
	} else {
		fmt.Fprintf(o.app.stderr, "%s is part of the tree under judgement, so the events are written at the end. To follow them live, use an ignored path.\n", plain.Line(path, 200))
		o.spool, err = os.CreateTemp(workspace.Home, "tmp-events-")
		o.lines = json.NewEncoder(o.spool)
	}
	o.lines.SetEscapeHTML(false)
	return err
}

func (o *observers) openTarget() (err error) {
	if o.target != nil {
		return nil
	}
	mode := os.O_TRUNC
	if o.command.Name() == "resume" {
		mode = os.O_APPEND
	}
	o.file, err = os.OpenFile(*o.path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	o.target = o.file
	return err
}

// partOfTree reports whether writing a file would change the work tree's snapshot.
func partOfTree(ctx context.Context, workspace *evidence.Workspace, path string) bool {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return false
	}
	path, _ = filepath.Abs(path)
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	resolved, _ := filepath.EvalSymlinks(path)
	inside, _ := filepath.Rel(workspace.Root, cmp.Or(resolved, filepath.Join(dir, filepath.Base(path))))
	if !filepath.IsLocal(inside) {
		return false
	}
	_, notIgnored := plumbing.Of(workspace).Git(ctx, "check-ignore", "--quiet", "--", inside)
	return notIgnored != nil
}

// beside returns a listener that feeds the observers after the one given.
func (o *observers) beside(listener func(evidence.Event)) func(evidence.Event) {
	return func(event evidence.Event) {
		listener(event)
		if o.tracer.Listen(event); o.lines != nil && o.writeErr == nil {
			o.writeErr = o.lines.Encode(event)
		}
	}
}

// close also starts the daily collection, now that the work is done.
func (o *observers) close(workspace *evidence.Workspace) error {
	o.warn(o.tracer.Close())
	collectDaily(workspace)
	err := o.writeErr
	if o.spool != nil {
		err = errors.Join(err, o.emptySpool(), o.spool.Close(), os.Remove(o.spool.Name()))
	}
	if o.file != nil {
		err = errors.Join(err, o.file.Close())
	}
	if err != nil {
		return fmt.Errorf("--events: %w; the run is in the store, and `flow show` shows it", err)
	}
	return nil
}

func (o *observers) emptySpool() error {
	if err := o.openTarget(); err != nil {
		return err
	}
	if _, err := o.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := io.Copy(o.target, o.spool)
	return err
}

// warn is all that a fault of telemetry leads to: it must never cost a verdict.
func (o *observers) warn(err error) {
	if err != nil {
		fmt.Fprintln(o.app.stderr, "flow: spans were not exported:", plain.Line(mask.Default().String(err.Error()), 400))
	}
}
