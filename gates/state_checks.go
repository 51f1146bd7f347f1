package gates

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plumbing"
)

func (j *judgement) checkState(ctx context.Context) ([]evidence.StateResult, error) {
	// A project's registry has nothing to say of work that called none of its tools. A task's must be satisfied.
	checks := slices.Concat(slices.DeleteFunc(slices.Clone(j.config.State), j.nothingToCheck), j.task.State)
	if !j.runner.Deadline.IsZero() {
		// The gates may have used up the budget, and a query seldom needs more than a moment.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(time.Until(j.runner.Deadline), time.Second), errors.New("the time allowed ran out"))
		defer cancel()
	}
	results := make([]evidence.StateResult, len(checks))
	for first, check := range checks {
		if results[first].Outcome != "" {
			continue
		}
		// The checks of one database share a connection and a snapshot.
		var places []int
		for i, other := range checks {
			if other.DB == check.DB && other.Timeout == check.Timeout {
				places = append(places, i)
			}
		}
		j.checkDatabase(ctx, checks, places, results)
	}
	for i := range results {
		results[i].Holdout = checks[i].Holdout
	}
	return results, nil
}

func (j *judgement) checkDatabase(ctx context.Context, checks []config.StateCheck, places []int, results []evidence.StateResult) {
	db, closeDB, openErr := j.openJudged(ctx, checks[places[0]])
	defer closeDB()
	var inline []state.Check
	var inlinePlaces []int
	for _, i := range places {
		check, err := inlineCheck(checks[i]), openErr
		if err == nil && check.ChangedBy != "" {
			check.Start, err = j.startingValue(ctx, checks[i])
		}
		if err != nil {
			results[i] = couldNotCheck(checks[i], err)
		} else if checks[i].Registry != "" {
			results[i] = j.checkRegistry(ctx, db, checks[i])
		} else {
			inline, inlinePlaces = append(inline, check), append(inlinePlaces, i)
		}
	}
	if len(inline) > 0 {
		for n, result := range db.Check(ctx, inline...) {
			results[inlinePlaces[n]] = result
		}
	}
}

func couldNotCheck(check config.StateCheck, err error) evidence.StateResult {
	return evidence.StateResult{Name: check.Name, Kind: "sql", Query: check.Query, Outcome: evidence.CouldNotRun, Problem: err.Error()}
}

func inlineCheck(check config.StateCheck) state.Check {
	return state.Check{Name: check.Name, Query: check.Query, Table: check.Table, Where: json.RawMessage(check.Where),
		Expect: json.RawMessage(check.Expect), Exists: check.Exists, Count: check.Count, ChangedBy: json.Number(check.ChangedBy)}
}

var variable = lazy.Regexp(`\$\{(\w+)(:-[^}]*)?\}`)

// locate expands ${VAR} and ${VAR:-default}, and finds a relative path from the repository's root.
func locate(root, location string) (_ string, err error) {
	location = variable().ReplaceAllStringFunc(location, func(reference string) string {
		match := variable().FindStringSubmatch(reference)
		if value := os.Getenv(match[1]); value != "" {
			return value
		} else if match[2] == "" {
			err = fmt.Errorf("the variable %s is not set; set it where flow runs", match[1])
		}
		return strings.TrimPrefix(match[2], ":-")
	})
	// These are how SQLAlchemy and Prisma spell a SQLite file in DATABASE_URL.
	for _, prefix := range []string{"sqlite:///", "sqlite://", "sqlite:", "file://", "file:"} {
		if path, found := strings.CutPrefix(location, prefix); found {
			location, _, _ = strings.Cut(path, "?")
			break
		}
	}
	if !strings.Contains(location, "://") && !filepath.IsAbs(location) {
		location = filepath.Join(root, location)
	}
	return location, err
}

func openDatabase(ctx context.Context, root string, check config.StateCheck) (*state.DB, error) {
	location, err := locate(root, check.DB)
	if err != nil {
		return nil, err
	}
	return state.Open(ctx, location, check.Timeout)
}

// openJudged reads a database that is part of the judged tree from that tree, if the disk holds another.
func (j *judgement) openJudged(ctx context.Context, check config.StateCheck) (db *state.DB, release func(), err error) {
	var scratch string
	release = func() {
		if db != nil {
			db.Close()
		}
		_ = os.RemoveAll(scratch)
	}
	if path, _ := locate("", check.DB); !j.onDisk && slices.Contains(j.tree.Paths(), filepath.ToSlash(path)) {
		content, err := j.tree.ReadFile(filepath.ToSlash(path))
		if err != nil {
			return nil, release, err
		} else if scratch, err = os.MkdirTemp("", "flow-state-"); err != nil {
			return nil, release, err
		}
		check.DB = filepath.Join(scratch, "copy.db")
		if err := os.WriteFile(check.DB, content, 0o600); err != nil {
			return nil, release, err
		}
	}
	db, err = openDatabase(ctx, j.workspace.Root, check)
	return db, release, err
}

const baselineScope = "state-baseline"

// A baseline is a check's measure from before the work, or why there is none.
type baseline struct {
	Value   json.Number `json:"value,omitempty"`
	Problem string      `json:"problem,omitempty"`
}

// Baseline notes, before the work begins, what later judgements against the same base compare with.
// A database that cannot be read is not an error here: its checks will say so.
func Baseline(ctx context.Context, workspace *evidence.Workspace, request Request) error {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return err
	}
	for _, check := range slices.Concat(j.config.State, j.task.State) {
		if check.ChangedBy == nil {
			continue
		}
		var start baseline
		if start.Value, err = measure(ctx, workspace.Root, check); err != nil {
			start.Problem = err.Error()
		}
		for _, key := range []string{j.baselineKey(check), j.ownBaselineKey(check)} {
			if err := plumbing.Of(workspace.Store).Remember(ctx, baselineScope, key, start); err != nil {
				return err
			}
		}
	}
	return j.noteStart(ctx)
}

func measure(ctx context.Context, root string, check config.StateCheck) (json.Number, error) {
	db, err := openDatabase(ctx, root, check)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return db.Measure(ctx, inlineCheck(check))
}

func (j *judgement) baselineKey(check config.StateCheck) string {
	return j.measureKey(string(j.base.ID), check)
}

// ownBaselineKey goes by the task's name at the hook, where a pull moves the base and two conversations may have the same one.
func (j *judgement) ownBaselineKey(check config.StateCheck) string {
	if j.request.Door == DoorHook && j.request.TaskName != "" {
		return j.measureKey(j.request.TaskName, check)
	}
	return j.baselineKey(check)
}

func (j *judgement) measureKey(since string, check config.StateCheck) string {
	location, _ := locate(j.workspace.Root, check.DB)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		j.workspace.Root, since, location, check.Query, check.Table, string(check.Where)})))
}

func (j *judgement) startingValue(ctx context.Context, check config.StateCheck) (json.Number, error) {
	var start baseline
	if found, err := plumbing.Of(j.workspace.Store).Recall(ctx, baselineScope, j.ownBaselineKey(check), &start); err != nil {
		return "", err
	} else if !found {
		return "", errors.New("no starting value was taken for this base; `flow run` and the prompt hook take one, as does `flow state baseline` before the work")
	} else if start.Problem != "" {
		return "", fmt.Errorf("no starting value could be taken: %s", start.Problem)
	}
	return start.Value, nil
}

// ReachDatabases tries the database of each state check that would judge the request. A result is
// named by the check that first uses the database, and is Passed, or CouldNotRun with the cause.
func ReachDatabases(ctx context.Context, workspace *evidence.Workspace, request Request) ([]evidence.StateResult, error) {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return nil, err
	}
	var results []evidence.StateResult
	tried := map[string]bool{}
	for _, check := range slices.Concat(j.config.State, j.task.State) {
		if tried[check.DB] {
			continue
		}
		tried[check.DB] = true
		if db, err := openDatabase(ctx, workspace.Root, check); err != nil {
			results = append(results, couldNotCheck(check, err))
		} else {
			db.Close()
			results = append(results, evidence.StateResult{Name: check.Name, Kind: "sql", Outcome: evidence.Passed})
		}
	}
	return results, nil
}
