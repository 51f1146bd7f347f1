package outside

import (
	"context"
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
)

// State runs the state checks.
func (c *Checks) State(ctx context.Context) []evidence.StateResult {
	// A project's registry has nothing to say of work that called none of its tools. A task's must be satisfied.
	checks := slices.Concat(slices.DeleteFunc(slices.Clone(c.Config.State), c.nothingToCheck), c.Task.State)
	if !c.Deadline.IsZero() {
		// The gates may have used up the budget, and a query seldom needs more than a moment.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(time.Until(c.Deadline), time.Second), errors.New("the time allowed ran out"))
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
		c.checkDatabase(ctx, checks, places, results)
	}
	for i := range results {
		results[i].Holdout = checks[i].Holdout
	}
	return results
}

func (c *Checks) checkDatabase(ctx context.Context, checks []config.StateCheck, places []int, results []evidence.StateResult) {
	db, closeDB, openErr := c.openJudged(ctx, checks[places[0]])
	defer closeDB()
	var inline []state.Check
	var inlinePlaces []int
	for _, i := range places {
		check, err := inlineCheck(checks[i]), openErr
		if err == nil && check.ChangedBy != "" {
			check.Start, err = c.startingValue(ctx, checks[i])
		}
		if err != nil {
			results[i] = couldNotCheck(checks[i], err)
		} else if checks[i].Registry != "" {
			results[i] = c.checkRegistry(ctx, db, checks[i])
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
func (c *Checks) openJudged(ctx context.Context, check config.StateCheck) (db *state.DB, release func(), err error) {
	var scratch string
	release = func() {
		if db != nil {
			db.Close()
		}
		_ = os.RemoveAll(scratch)
	}
	if path, _ := locate("", check.DB); !c.OnDisk && slices.Contains(c.Tree.Paths(), filepath.ToSlash(path)) {
		content, err := c.Tree.ReadFile(filepath.ToSlash(path))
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
	db, err = openDatabase(ctx, c.Workspace.Root, check)
	return db, release, err
}
