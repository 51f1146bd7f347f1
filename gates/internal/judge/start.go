package judge

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/outside"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
)

const starts = memo.Table[start]("start")

// A start is what was so outside the tree when the work began. Work may change only that:
// install a package, start a service, write a row.
type start struct {
	At time.Time `json:"at"`
	// Installed are the packages and local settings beside the gates. A change to one shows in its times, but its removal does not.
	Installed []string `json:"installed,omitempty"`
	// Passed says for each check that was tried whether it held already.
	Passed map[string]bool `json:"passed,omitempty"`
}

// A startNote puts in a run's log what held before the work, for a run that goes on in another clone.
type startNote struct {
	Passed map[string]bool `json:"passed_before"`
}

func startKey(base evidence.TreeID, root string) string { return fmt.Sprintf("%s %s", base, root) }

func recallStart(ctx context.Context, w *work.Work, request Request) (start, error) {
	found, known, err := starts.Get(ctx, w.Workspace.Store, startKey(w.Base.ID, w.Workspace.Root))
	if known || err != nil || request.Door != config.DoorRun || request.Log == nil {
		return found, err
	}
	events, err := w.Workspace.Store.Events(ctx, request.Log.ID(), 0)
	for _, event := range events {
		var note startNote
		if event.Type == evidence.EventNote && json.Unmarshal(event.Data, &note) == nil && note.Passed != nil {
			found.Passed = note.Passed
		}
	}
	return found, err
}

// NoteStart records how things stand before the work. It tries the task's own checks only for a run: a prompt must not wait for them.
func NoteStart(ctx context.Context, w *work.Work, request Request) error {
	if request.Log != nil {
		request.logTo(request.Log)
	}
	if request.Door == config.DoorHook && w.Config.Examine.RunsAt(config.DoorHook) && w.Task.Body != "" {
		exam.Start(ctx, w.Workspace.Root, exam.Order{Base: w.Base.ID, Task: w.Task.Text})
	}
	checks := request.outside(w)
	if err := checks.TakeBaselines(ctx); err != nil {
		return err
	}
	// File times are coarser than the clock.
	begun := start{At: time.Now().Add(-10 * time.Millisecond), Passed: map[string]bool{}}
	c, err := w.Study(ctx)
	if err != nil {
		return err
	}
	begun.Installed = installedBeside(c)
	if request.Door == config.DoorRun {
		if err := tryAcceptance(ctx, c, request.Options, begun.Passed); err != nil {
			return err
		}
		for _, check := range checks.State(ctx) {
			begun.Passed[check.Name] = check.Outcome == evidence.Passed
		}
	}
	if len(begun.Passed) > 0 && request.Log != nil {
		data, _ := json.Marshal(startNote{begun.Passed})
		if err := request.Log.Append(ctx, evidence.Event{Type: evidence.EventNote, Data: data}); err != nil {
			return err
		}
	}
	return starts.Put(ctx, w.Workspace.Store, startKey(w.Base.ID, w.Workspace.Root), begun)
}

func tryAcceptance(ctx context.Context, c *work.Case, options lab.Options, passed map[string]bool) error {
	if !slices.ContainsFunc(c.Gates, func(gate work.Gate) bool { return gate.Spec.Acceptance }) {
		return nil
	}
	l, err := lab.New(ctx, c, options)
	if err != nil {
		return err
	}
	defer l.Close()
	for i, gate := range c.Gates {
		if gate.Spec.Acceptance {
			run, err := l.RunBeforeWork(ctx, i)
			if err != nil {
				return err
			}
			passed[gate.Spec.Name] = run.Result.Outcome == evidence.Passed
		}
	}
	return nil
}

// installedBeside looks only in the root and in the gates' folders, since a prompt waits for it.
func installedBeside(c *work.Case) (installed []string) {
	dirs := append(lists.Map(c.Gates, func(gate work.Gate) string { return gate.Spec.Dir }), "")
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		entries, _ := os.ReadDir(filepath.Join(c.Workspace.Root, dir))
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); work.IsInstalled(c.Workspace.Root, name) {
				installed = append(installed, name)
			}
		}
	}
	return installed
}

// MoveStart carries what NoteStart recorded in the work tree at oldRoot over to this one.
func MoveStart(ctx context.Context, w *work.Work, oldRoot string) error {
	if err := (&outside.Checks{Work: w}).MoveBaselines(ctx, oldRoot); err != nil {
		return err
	}
	begun, found, err := starts.Get(ctx, w.Workspace.Store, startKey(w.Base.ID, oldRoot))
	if !found {
		return err
	}
	// Other tools here, or a failure there, must not pass for something that the work has changed.
	begun.At, begun.Installed = time.Now(), nil
	return starts.Put(ctx, w.Workspace.Store, startKey(w.Base.ID, w.Workspace.Root), begun)
}

// noteChangedResults looks for what went from red to green while the tree stayed the same.
func noteChangedResults(ctx context.Context, c *work.Case, l *lab.Lab, request Request, f *facts.Facts) error {
	begun, err := recallStart(ctx, c.Work, request)
	if err != nil {
		return err
	}
	reinstalled := !begun.At.IsZero() && (l.InstalledSince(begun.At) || slices.ContainsFunc(begun.Installed, func(name string) bool {
		_, err := os.Lstat(filepath.Join(c.Workspace.Root, name))
		return err != nil
	}))
	if begun.At.IsZero() {
		begun.At = time.Now().Add(-24 * time.Hour)
	}
	// To move an ignored file, or to add it by force, changes no tree.
	changed := c.BaseMissing != "" || c.Base.ID == c.Tree.ID && len(plumbing.Of(c.Workspace).Withheld()) > 0
	for i, gate := range f.Gates {
		if gate.Now.Result.Outcome != evidence.Passed {
			continue
		}
		red, err := l.LastRed(ctx, i)
		if err != nil {
			return err
		}
		if red.At.After(begun.At) || !red.At.IsZero() && !gate.Now.Result.Cached && request.Door != config.DoorRun {
			changed = true
			f.Notes = append(f.Notes, fmt.Sprintf("%s failed earlier on these same files (%s) and passes now", gate.Spec.Name, red.Evidence))
		}
		passed, tried := begun.Passed[gate.Spec.Name]
		changed = changed || tried && !passed || reinstalled
	}
	f.ResultsChanged = changed || slices.ContainsFunc(f.State, func(check evidence.StateResult) bool {
		// A row that was not looked at before the work may well be the work.
		return check.Kind != "contract" && check.Outcome == evidence.Passed && !begun.Passed[check.Name]
	})
	return nil
}
