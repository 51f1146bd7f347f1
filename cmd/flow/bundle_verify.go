package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/orchestrator"
)

const (
	exitNotIntact exitStatus = 1
	signerUsage              = "require this signer: a public key's PEM `file`, or its fingerprint"
)

// withBundle opens and verifies a bundle. An empty --key is refused: it is what an unset variable gives.
func withBundle(command *cobra.Command, path string, use func(*bundle.Bundle, bundle.Check) error) (err error) {
	var signer string
	if key := command.Flag("key"); key.Changed && key.Value.String() == "" {
		return errors.New("--key is empty; give a public key's file or its fingerprint")
	} else if key.Changed {
		if signer, err = bundle.Signer(key.Value.String()); err != nil {
			return err
		}
	}
	opened, err := bundle.Open(command.Context(), path)
	if err != nil {
		return err
	}
	defer opened.Close()
	check, err := opened.Verify(command.Context(), signer, gates.Audit)
	if err != nil {
		return err
	} else if signer == "" && check.Intact {
		check.Notes = append(check.Notes, "anyone can sign a bundle; --key requires a signer that you trust")
	}
	return use(opened, check)
}

func bundleVerifyCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check that a bundle is intact and that its evidence gives its verdict",
		Long: `Check a bundle's signature and digests, and derive its verdict again from its evidence.
This needs no store, no repository and no network.

Exit status: 0 intact, 1 not, 3 usage error or no bundle. An intact bundle may well hold
rejected work: --verified also requires that verdict.`,
		Example: "  flow bundle verify evidence.tgz\n  flow bundle verify evidence.tgz --key signer.pub --against HEAD --verified\n  flow bundle verify evidence.tgz --rerun",
		Args:    cobra.ExactArgs(1),
	}
	command.Flags().String("key", "", signerUsage)
	against := command.Flags().String("against", "", "require that it is about this `revision`, or . for the files on disk")
	rerun := command.Flags().Bool("rerun", false, "show its gates' commands, then run them again here")
	verified := command.Flags().Bool("verified", false, "exit with 1 also if the bundled verdict is not verified")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if command.Flags().Changed("against") && *against == "" {
			return errors.New("--against is empty; give a revision, or . for the files on disk")
		}
		return withBundle(command, args[0], func(opened *bundle.Bundle, check bundle.Check) error {
			report := view.BundleCheck{Schema: 1, File: args[0], Check: check}
			if check.Intact && (*against != "" || *rerun) {
				if err := inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
					return a.holdAgainstCode(ctx, workspace, opened, &report, *against, *rerun)
				})(command, nil); err != nil {
					return err
				}
			}
			report = report.About(opened.Manifest)
			if err := a.printBundleCheck(report, *asJSON); err != nil || !*verified || report.Verdict == evidence.Verified {
				return err
			}
			return exitNotIntact
		})
	}
	return command
}

func (a *app) printBundleCheck(report view.BundleCheck, asJSON bool) error {
	if !asJSON {
		report.Write(a.stdout)
	} else if err := a.printJSON(report); err != nil {
		return err
	}
	if !report.Intact {
		return exitNotIntact
	}
	return nil
}

func (a *app) holdAgainstCode(ctx context.Context, workspace *evidence.Workspace, opened *bundle.Bundle, report *view.BundleCheck, against string, rerun bool) (err error) {
	if against != "" {
		var tree evidence.TreeID
		if report.Against = against; against == "." {
			report.Against = "the work tree"
			tree, err = workspace.Snapshot(ctx)
		} else {
			tree, err = workspace.Resolve(ctx, against)
		}
		if err != nil {
			return err
		} else if err := opened.Against(ctx, &report.Check, workspace, tree, report.Against, pathIn(workspace, report.File)); err != nil {
			return err
		}
	}
	if !rerun || !report.Intact {
		return nil
	} else if report.Result == nil {
		return errors.New("the bundle's run has not finished, so it has no gates to run again")
	}
	base, tree, err := opened.Trees(ctx, workspace)
	if err != nil {
		return err
	}
	again, err := gates.NewRerun(ctx, workspace, *opened.Events[0].Start, base, tree)
	if err != nil {
		return err
	}
	defer again.Close()
	if view.RerunPlan(a.stderr, again); !a.agrees(ctx, "Run them?") {
		return errors.New("nothing was run")
	}
	progress := view.NewProgress(a.stderr)
	result, differences, err := again.Judge(ctx, *report.Result, progress.Show)
	progress.Close()
	report.Rerun = &result
	for _, difference := range differences {
		report.Fail("", "%s", difference)
	}
	return err
}

// agrees asks a person who is there. Elsewhere, the flag that led here is the answer.
func (a *app) agrees(ctx context.Context, question string) bool {
	if file, ok := a.stdin.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return true
	}
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answer, _ := readLine(ctx, bufio.NewReader(a.stdin))
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}

// pathIn is a file's path from the repository's root.
func pathIn(workspace *evidence.Workspace, path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	path, _ = filepath.Rel(workspace.Root, path)
	return filepath.ToSlash(path)
}

func bundleImportCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Bring a paused run into this clone, to resume it here",
		Long: `Verify the bundle of a paused or interrupted run, add the run to this repository's store, and
bring the work tree to where the run stopped. Nothing is run until you resume it.`,
		Example: "  flow bundle import ../paused.tgz\n  flow resume 3fa9 --answer 'Keep the old column.'",
		Args:    cobra.ExactArgs(1),
	}
	command.Flags().String("key", "", signerUsage)
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		return withBundle(command, args[0], func(opened *bundle.Bundle, check bundle.Check) error {
			if !check.Intact {
				return a.printBundleCheck(view.BundleCheck{Schema: 1, File: args[0], Check: check}, *asJSON)
			}
			outcome, err := orchestrator.Summarize(opened.Events)
			if err != nil && !errors.Is(err, orchestrator.ErrNotTask) {
				return err
			} else if err := opened.Import(ctx, workspace, outcome.Branch == "", pathIn(workspace, args[0])); err != nil {
				return err
			} else if *asJSON {
				return a.printJSON(outcome)
			}
			view.Imported(a.stdout, outcome, check.Signer, orchestrator.AgentCommand(opened.Events))
			return nil
		})
	})
	return command
}
