package queue

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/orchestrator/internal/worktree"
	"github.com/flow/flow/orchestrator/queue/internal/clone"
	"github.com/flow/flow/orchestrator/queue/internal/ledger"
)

const (
	// maxChange limits a run's patch, and the new files of one step once compressed.
	maxChange    = 256 << 20
	setupTimeout = 30 * time.Minute
	writeTimeout = 10 * time.Minute
)

// makeFolder makes the worker's folder, and removes those that killed workers have left.
func (w *worker) makeFolder() (leave func(), err error) {
	if w.home, err = stateDir(); err != nil {
		return nil, err
	}
	all := filepath.Join(w.home, "queue", "workers")
	if err := os.MkdirAll(all, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set FLOW_HOME to a folder that you can write to", err)
	}
	w.dir = filepath.Join(all, randomName())
	own := flock.New(w.dir + ".lock")
	if err := own.Lock(); err != nil {
		return nil, err
	}
	others, _ := os.ReadDir(all)
	for _, other := range others {
		// A folder is made only once its lock is held.
		if dir := filepath.Join(all, other.Name()); other.IsDir() {
			lock := flock.New(dir + ".lock")
			if free, _ := lock.TryLock(); free {
				removeFolder(dir, lock)
			}
		}
	}
	return func() { removeFolder(w.dir, own) }, nil
}

func removeFolder(dir string, lock *flock.Flock) {
	_ = disk.RemoveAll(dir)
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

// folder is never used twice, so no result that is keyed by its path outlives what was installed in it.
func (j *leasedJob) folder() string {
	return filepath.Join(j.dir, fmt.Sprintf("%x", j.lease.Task.Job))
}

func (j *leasedJob) removeCheckout() {
	if j.workspace != nil {
		_ = j.workspace.Close()
	}
	_ = disk.RemoveAll(j.folder())
}

// checkOut gives the job a workspace with the commit's files, and with the run's trees in reach.
func (j *leasedJob) checkOut(ctx context.Context, address string) error {
	task, cache := j.lease.Task, clone.In(j.home, address)
	root, home := filepath.Join(j.folder(), "work", clone.Name(address)), filepath.Join(j.folder(), "home")
	if task.BaseCommit != "" {
		if _, err := cache.Resolve(ctx, task.BaseCommit); err != nil {
			return err
		}
	}
	if err := cache.Checkout(ctx, task.Commit, root); err != nil {
		return err
	}
	store := evidence.Postgres{DB: j.queue.db, Transact: j.write, SpoolDir: home, Owner: task.Run}.Store()
	var err error
	if j.workspace, err = evidence.OpenWith(ctx, root, home, store); err != nil {
		return err
	}
	j.log, j.kept = store.Continue(task.Run, nil), []evidence.TreeID{j.start.Base}
	trees, err := j.queue.ledger.Trees(ctx, task.Run)
	if err != nil {
		return err
	}
	for _, tree := range trees {
		pack, err := plumbing.Of(j.queue.Store).Read(ctx, tree.Pack)
		if err != nil {
			return err
		} else if err := plumbing.Of(j.workspace).Unpack(ctx, pack); err != nil {
			return err
		}
		j.kept = append(j.kept, tree.ID)
	}
	return nil
}

// restore brings the checkout to where the run stands.
func (j *leasedJob) restore(ctx context.Context, tree evidence.TreeID) error {
	if tree != j.start.Base {
		if err := plumbing.Of(j.workspace).Apply(ctx, j.start.Base, tree); err != nil {
			return fmt.Errorf("cannot restore the run's files: %w", err)
		}
	}
	if err := j.setUp(ctx, tree == j.start.Base); err != nil {
		return err
	}
	if before := j.lease.Task.Root; before != "" {
		if err := gates.MoveBaseline(ctx, j.workspace, gates.Request{Base: string(j.start.Base), Task: j.start.Task}, before); err != nil {
			return err
		}
	}
	return j.lease.WorkIn(ctx, j.workspace.Root)
}

// setUp runs the worker's set-up command. On files that an agent has edited it may fail by the
// agent's fault, and then the gates will say so.
func (j *leasedJob) setUp(ctx context.Context, mustPass bool) error {
	if j.Setup == "" {
		return nil
	}
	record, err := j.workspace.Exec(ctx, evidence.Command{Line: j.Setup, Timeout: setupTimeout, Run: j.log.ID()})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	changes, err := j.workspace.Changes(ctx, record.TreeBefore, record.TreeAfter)
	if err != nil {
		return err
	}
	var fault error
	if !record.Succeeded() {
		output, err := j.workspace.Store.Excerpt(ctx, record, 600)
		if err != nil {
			return err
		}
		fault = fmt.Errorf("the set-up command failed with exit status %d (%s): %s", record.ExitCode, record.ID, plain.Line(output, 700))
	} else if len(changes) > 0 {
		fault = hopeless{fmt.Errorf("the set-up command changed %s, which would pass for the agent's work; let it write only files that git ignores", changes[0].Path)}
	}
	if fault == nil {
		return nil
	} else if mustPass {
		return fault
	} else if err := plumbing.Of(j.workspace).Apply(ctx, record.TreeAfter, record.TreeBefore); err != nil {
		return err
	}
	return j.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: fault.Error()})
}

var errTreeNotKept = errors.New("the tree is not in the queue yet")

// write is every write of the run. An event that names a new tree is taken back and made again
// after the tree is stored, so that no crash leaves an event without its tree.
func (j *leasedJob) write(ctx context.Context, work func(*sql.Tx) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	// A budget that runs out must not break the log.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	for j.broken == nil {
		var tree evidence.TreeID
		err := j.lease.Write(ctx, func(tx *sql.Tx) (err error) {
			if err = work(tx); err == nil {
				tree, err = j.lease.NewestTree(ctx, tx)
			}
			if err == nil && tree != "" && !slices.Contains(j.kept, tree) {
				return errTreeNotKept
			}
			return err
		})
		if err == nil {
			return nil
		} else if errors.Is(err, errTreeNotKept) {
			err = j.keep(ctx, tree)
		}
		j.broken = postgres.Explain(err)
	}
	j.abort(j.broken)
	return j.broken
}

func (j *leasedJob) keep(ctx context.Context, tree evidence.TreeID) error {
	pack, err := plumbing.Of(j.workspace).Pack(ctx, tree, j.kept)
	if err != nil {
		return err
	}
	patch, err := j.workspace.Patch(ctx, j.start.Base, tree)
	if err != nil {
		return err
	} else if max(len(pack), len(patch)) > maxChange {
		return hopeless{fmt.Errorf("the run's changes are larger than %d MiB; have git ignore what is generated", maxChange>>20)}
	}
	store, kept := evidence.Postgres{DB: j.queue.db, Transact: j.lease.Write, SpoolDir: j.workspace.Home}.Store(), ledger.Tree{ID: tree}
	if kept.Pack, err = store.Put(ctx, bytes.NewReader(pack)); err != nil {
		return err
	} else if kept.Patch, err = store.Put(ctx, bytes.NewReader(patch)); err != nil {
		return err
	}
	j.kept = append(j.kept, tree)
	return j.lease.AddTree(ctx, kept)
}

// push puts the judged tree on a branch, unless nothing was changed. The commit depends on the log
// alone, so a second worker that pushes it changes nothing.
func (j *leasedJob) push(ctx context.Context, address string, result evidence.Result) (branch string, _ error) {
	if result.Tree == result.Base {
		return "", nil
	}
	run, err := j.queue.Store.Run(ctx, result.ID)
	if err != nil {
		return "", err
	}
	author := fmt.Sprintf("flow <flow@localhost> %d +0000", run.Updated.Unix())
	message := mask.Default().String(fmt.Sprintf("%s\n\nflow run %s: %s. %s", cmp.Or(plain.Line(run.Title, 200), "Task"), run.ID, result.Verdict, plain.Line(result.Summary, 1000)))
	file := filepath.Join(j.workspace.Home, "commit")
	if err := os.WriteFile(file, fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", result.Tree, j.lease.Task.Commit, author, message), 0o600); err != nil {
		return "", err
	}
	commit, err := plumbing.Of(j.workspace).Git(ctx, "hash-object", "-w", "-t", "commit", "--no-filters", "--", file)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, clone.NetworkTimeout)
	defer cancel()
	branch = worktree.Branch(run.ID)
	if _, err := plumbing.Of(j.workspace).Git(ctx, "push", "--quiet", "--no-follow-tags", "--", address, strings.TrimSpace(string(commit))+":refs/heads/"+branch); err != nil {
		return "", fmt.Errorf("the run is %s, but its branch could not be pushed: %w", result.Verdict, err)
	}
	return branch, nil
}
