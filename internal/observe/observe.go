// Package observe sends a run's events to programs: as lines of JSON, and as OpenTelemetry spans.
package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stream"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// Options say where the lines go.
type Options struct {
	// Path is a file, - for Stdout, or empty for no lines.
	Path string
	// Append keeps what the file holds, for a run that is resumed.
	Append         bool
	Stdout, Stderr io.Writer
}

// An Observer takes the events of one run or verification.
type Observer struct {
	options Options
	tracer  *stream.Tracer
	// lines writes to the target, or to spool if writing the target would change the tree under judgement.
	lines       *json.Encoder
	file, spool *os.File
	writeErr    error
}

// Open refuses a path that cannot be written. A fault of telemetry is only a warning: it must never cost a verdict.
func Open(ctx context.Context, workspace *evidence.Workspace, options Options) (o *Observer, err error) {
	o = &Observer{options: options}
	if options.Path != "" {
		if err := o.openLines(ctx, workspace); err != nil {
			return nil, fmt.Errorf("--events: %w", err)
		}
	}
	o.tracer, err = stream.NewTracer()
	o.warn(err)
	return o, nil
}

func (o *Observer) openLines(ctx context.Context, workspace *evidence.Workspace) (err error) {
	path, isFile := o.options.Path, true
	if path == "-" {
		// On Linux, this is the file that stdout was sent to.
		path, _ = os.Readlink("/proc/self/fd/1")
		isFile = filepath.IsAbs(path)
	} else if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s; make it, or give another file", filepath.Dir(path))
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; give a file", path)
	}
	var out io.Writer
	if isFile && partOfTree(ctx, workspace, path) {
		fmt.Fprintf(o.options.Stderr, "%s is part of the tree under judgement, so the events are written at the end. "+
			"To follow them live, use an ignored path.\n", plain.Line(path, 200))
		o.spool, err = os.CreateTemp(workspace.Home, "tmp-events-")
		out = o.spool
	} else {
		out, err = o.openTarget()
	}
	o.lines = json.NewEncoder(out)
	o.lines.SetEscapeHTML(false)
	return err
}

func (o *Observer) openTarget() (_ io.Writer, err error) {
	mode := os.O_TRUNC
	if o.options.Path == "-" {
		return o.options.Stdout, nil
	} else if o.options.Append {
		mode = os.O_APPEND
	}
	o.file, err = os.OpenFile(o.options.Path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	return o.file, err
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

// After returns a listener that feeds the given ones, and then the observer.
func (o *Observer) After(listeners ...func(evidence.Event)) func(evidence.Event) {
	return func(event evidence.Event) {
		for _, listener := range listeners {
			listener(event)
		}
		if o.tracer.Listen(event); o.lines != nil && o.writeErr == nil {
			o.writeErr = o.lines.Encode(event)
		}
	}
}

// Close exports the spans, and writes the lines that had to wait.
func (o *Observer) Close() error {
	o.warn(o.tracer.Close())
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

func (o *Observer) emptySpool() error {
	target, err := o.openTarget()
	if err != nil {
		return err
	} else if _, err := o.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(target, o.spool)
	return err
}

func (o *Observer) warn(err error) {
	if err != nil {
		fmt.Fprintln(o.options.Stderr, "flow: spans were not exported:", plain.Line(mask.Default().String(err.Error()), 400))
	}
}
