// Package exam has the commands that show and keep the tests which an examiner wrote.
package exam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
)

type options struct {
	*cli.App
	id evidence.RunID
}

type examJSON struct {
	Schema int            `json:"schema"`
	Run    evidence.RunID `json:"run"`
	*evidence.Exam
}

type keptJSON struct {
	Schema int      `json:"schema"`
	Kept   []string `json:"kept"`
	// Left are the files with a test that does not pass.
	Left []string `json:"left_out"`
}

func New(app *cli.App) *cobra.Command {
	show, keep := &options{App: app}, &options{App: app}
	return cli.Parent(&cobra.Command{
		Use:     "exam",
		Short:   "Show or keep the tests that an examiner wrote",
		Example: "  flow exam show\n  flow exam keep",
	}, cli.InWorkspace(app.WithJSON(&cobra.Command{
		Use:     "show [ID]",
		Short:   "Print an exam's tests and files; the latest, unless a run is named",
		Example: "  flow exam show\n  flow exam show 3fa9 --json",
		Args:    cli.Arg(&show.id, 0),
	}), show, runShow), cli.InWorkspace(app.WithJSON(&cobra.Command{
		Use:     "keep [ID]",
		Short:   "Add an exam's passing files to the project's tests",
		Example: "  flow exam keep\n  flow exam keep 3fa9",
		Args:    cli.Arg(&keep.id, 0),
	}), keep, runKeep), newWrite(app))
}

const runsSearched = 200

// find gives the exam of a run, or the latest of this work tree.
func find(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (evidence.RunID, *evidence.Exam, error) {
	runs, err := workspace.Store.Runs(ctx, runsSearched)
	if id != "" {
		var run evidence.Run
		run, err = workspace.Store.Run(ctx, id)
		runs = []evidence.Run{run}
	}
	for i := 0; i < len(runs) && err == nil; i++ {
		var events []evidence.Event
		events, err = workspace.Store.Events(ctx, runs[i].ID, 0)
		for _, event := range slices.Backward(events) {
			isHere := id != "" || events[0].Start != nil && events[0].Start.Dir == workspace.Root
			if event.Result != nil && event.Result.Exam != nil && isHere {
				return runs[i].ID, event.Result.Exam, nil
			}
		}
	}
	return "", nil, cmp.Or(err, errors.New("no exam was held there; hold one with `flow verify --task FILE --examine`"))
}

func runShow(ctx context.Context, workspace *evidence.Workspace, opts *options) error {
	id, held, err := find(ctx, workspace, opts.id)
	if err != nil {
		return err
	}
	return opts.Print(examJSON{1, id, held}, func(p view.Printer) { p.WholeExam(held) })
}

func runKeep(ctx context.Context, workspace *evidence.Workspace, opts *options) error {
	_, held, err := find(ctx, workspace, opts.id)
	if err != nil {
		return err
	}
	done, passing := keptJSON{1, []string{}, []string{}}, false
	var files []evidence.ExamFile
	for _, file := range held.Files {
		if !file.Passes {
			done.Left = append(done.Left, file.Path)
			continue
		}
		files, done.Kept = append(files, file), append(done.Kept, file.Path)
		passing = passing || slices.ContainsFunc(held.Tests, func(test evidence.ExamTest) bool { return test.File == file.Path })
	}
	if !passing {
		return errors.New("no file of the exam passes whole, so nothing is kept; `flow exam show` prints them")
	} else if err := add(workspace.Root, files); err != nil {
		return err
	}
	return opts.Print(done, func(p view.Printer) {
		p.Linef("Added %s.", plain.Line(plain.List(done.Kept, 20), 2000))
		if len(done.Left) > 0 {
			p.Linef("Left out, as a test there does not pass: %s.", plain.Line(plain.List(done.Left, 20), 2000))
		}
	})
}

// add writes nothing if it would have to replace a file.
func add(dir string, files []evidence.ExamFile) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var absent []evidence.ExamFile
	for _, file := range files {
		if present, err := root.ReadFile(file.Path); errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, file)
		} else if string(present) != file.Content {
			return fmt.Errorf("%s is there already with other content, so nothing is kept; move it away first", file.Path)
		}
	}
	for _, file := range absent {
		if err := root.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
			return err
		}
		made, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = made.WriteString(file.Content)
		if err = errors.Join(err, made.Close()); err != nil {
			return err
		}
	}
	return nil
}
