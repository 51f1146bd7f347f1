package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

func gcCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "gc",
		GroupID: groupRuns,
		Short:   "Remove the oldest runs, to keep the store within an age and a size",
		Long: `Remove the oldest runs and all that only they needed. A run that stays keeps all that it
cites. flow also does this by itself, in the background, at most once a day.`,
		Example: "  flow gc\n  flow gc --max-age 2w --max-size 500MB --dry-run",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	age := flags.String("max-age", "", "keep what was used within this `time` (default: flow.yml's, or 90d)")
	size := flags.String("max-size", "", "keep at most this `size` (default: flow.yml's, or 2GB)")
	dryRun := flags.Bool("dry-run", false, "say what would go, and remove nothing")
	auto := flags.Bool("auto", false, "run as the daily collection does: by the flow.yml of HEAD, and not if it turns auto_gc off")
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		limits, err := storeLimits(ctx, workspace, *auto)
		if err != nil || *auto && limits.Auto != nil && !*limits.Auto {
			return err
		}
		keep, err := limits.Retention()
		if err != nil {
			return err
		}
		if flags.Changed("max-age") {
			if keep.MaxAge, err = config.ParseAge(*age); err != nil {
				return fmt.Errorf("--max-age %w", err)
			}
		}
		if flags.Changed("max-size") {
			if keep.MaxBytes, err = config.ParseSize(*size); err != nil {
				return fmt.Errorf("--max-size %w", err)
			}
		}
		keep.DryRun = *dryRun
		done, err := workspace.Collect(ctx, keep)
		if err != nil {
			return err
		} else if *asJSON {
			return a.printJSON(struct {
				Schema int  `json:"schema"`
				DryRun bool `json:"dry_run"`
				evidence.Collection
			}{1, *dryRun, done})
		}
		a.printCollection(done, keep)
		return nil
	})
	return command
}

// storeLimits gives the daily collection the committed limits, so that an edit under judgement cannot erase the history.
func storeLimits(ctx context.Context, workspace *evidence.Workspace, committed bool) (config.Store, error) {
	if committed {
		head, err := workspace.Resolve(ctx, "HEAD")
		if err != nil {
			return config.Store{}, err
		}
		settings, err := config.FromTree(ctx, workspace, head)
		return settings.Store, err
	}
	path := filepath.Join(workspace.Root, config.FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return config.Store{}, nil
	}
	settings, err := config.Load(path)
	return settings.Store, err
}

func (a *app) printCollection(done evidence.Collection, keep evidence.Retention) {
	removed, kept := "Removed", "Kept"
	if keep.DryRun {
		removed, kept = "Would remove", "Would keep"
	}
	fmt.Fprintf(a.stdout, "%s %s and %s (%s). %s %s (%s).\n", removed, plain.Count(done.Runs, "run"), plain.Count(done.Records, "record"),
		humanize.Bytes(uint64(done.FreedBytes)), kept, plain.Count(done.RunsKept, "run"), humanize.Bytes(uint64(done.KeptBytes)))
	if done.KeptBytes > keep.MaxBytes {
		fmt.Fprintf(a.stdout, "That is over %s: the latest run, unfinished work and files written in the last two hours may stay whatever the limit.\n",
			humanize.Bytes(uint64(keep.MaxBytes)))
	}
}

// collectDaily starts `flow gc --auto` if a day has passed, and does not wait for it. Otherwise it costs one stat.
func collectDaily(workspace *evidence.Workspace) {
	stamp := filepath.Join(workspace.Home, "gc-due")
	last, err := os.Stat(stamp)
	if err == nil && time.Since(last.ModTime()).Abs() < 24*time.Hour {
		return
	}
	// A store without the stamp is new, and has nothing to collect.
	if os.WriteFile(stamp, []byte("The next collection is due a day after this file's time.\n"), 0o600) != nil || err != nil {
		return
	}
	self, err := os.Executable()
	if err != nil {
		return
	}
	child := exec.Command(self, "gc", "--auto")
	child.Dir, child.Env = workspace.Root, append(os.Environ(), "FLOW_HOME="+filepath.Dir(workspace.Home))
	// It needs no session of its own: if it is killed with this one, the store stays whole.
	if child.Start() == nil {
		go func() { _ = child.Wait() }()
	}
}
