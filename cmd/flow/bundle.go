package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/story"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/evidence/report"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

func bundleCommands(a *app) []*cobra.Command {
	command := &cobra.Command{
		Use:     "bundle",
		GroupID: groupEvidence,
		Short:   "Pack a run into a signed archive, or check one",
		Example: "  flow bundle create -o evidence.tgz\n  flow bundle verify evidence.tgz --against HEAD",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(bundleCreateCommand(a), bundleVerifyCommand(a), bundleImportCommand(a), bundleKeyCommand(a))
	return []*cobra.Command{command}
}

const signingKeyUsage = "the PEM `file` of the ed25519 key that signs (default: $FLOW_SIGNING_KEY, or your own key)"

func bundleCreateCommand(a *app) *cobra.Command {
	var options bundle.Options
	command := &cobra.Command{
		Use:   "create [ID] -o FILE",
		Short: "Pack a run, a verification or a hook decision (default: the latest)",
		Long: `Write one signed archive with the verdict, the task, the diff, the log, every cited record
with its output, and the report. It is a gzipped tar, or a zip if FILE ends in .zip.
The exit status does not depend on the verdict.`,
		Example: "  flow bundle create -o evidence.tgz\n  flow bundle create 3fa9 -o evidence.zip --key ci-key.pem",
		Args:    cobra.MaximumNArgs(1),
	}
	path := command.Flags().StringP("output", "o", "", "the `file` to write")
	key := command.Flags().String("key", "", signingKeyUsage)
	command.Flags().BoolVar(&options.NoResume, "no-resume", false, "leave out the files with which an unfinished run could go on elsewhere")
	asJSON := jsonFlag(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) (err error) {
		if *path == "" || *path == "-" {
			return errors.New("name the file to write, as in: flow bundle create -o evidence.tgz")
		} else if options.Key, err = bundle.SigningKey(*key); err != nil {
			return err
		}
		return withTrees(ctx, command, store, optionalID(args), func(trees bundle.Trees) error {
			options.Trees = trees
			manifest, err := writeBundle(ctx, *path, store, optionalID(args), options)
			if errors.Is(err, bundle.ErrNotResumable) {
				return fmt.Errorf("%w; --no-resume writes a masked bundle for reading", err)
			} else if err != nil {
				return err
			} else if *asJSON {
				return a.printJSON(struct {
					Schema int            `json:"schema"`
					ID     evidence.RunID `json:"id"`
					File   string         `json:"file"`
					Signer string         `json:"signer"`
					bundle.Manifest
				}{1, manifest.Run, *path, bundle.Fingerprint(options.Key), manifest})
			}
			view.BundleWritten(a.stdout, *path, manifest, bundle.Fingerprint(options.Key))
			return nil
		})
	})
	return command
}

// withTrees opens the place where the trees of a run in the command's store can be read.
func withTrees(ctx context.Context, command *cobra.Command, _ *evidence.Store, id evidence.RunID, use func(bundle.Trees) error) error {
	if opened := queueOf(ctx); opened != nil {
		// A queued run goes on in its queue, not from a bundle.
		if err := command.Flags().Set("no-resume", "true"); err != nil {
			return err
		}
		return use(queuedTrees{opened, id})
	}
	workspace, err := evidence.Open(ctx, ".")
	if err != nil {
		return err
	}
	defer workspace.Close()
	return use(workspace)
}

// writeBundle is bundle.Write with the reports for people.
func writeBundle(ctx context.Context, path string, store *evidence.Store, id evidence.RunID, options bundle.Options) (bundle.Manifest, error) {
	options.Reports = func(events []evidence.Event, diff []byte) (map[string][]byte, error) {
		var differ report.Differ
		if options.Trees != nil {
			differ = maskedDiff(diff)
		}
		var page bytes.Buffer
		if err := report.Write(ctx, &page, store, events[0].Run, differ); err != nil {
			return nil, err
		}
		told, err := story.Tell(ctx, store, events)
		if err != nil {
			return nil, err
		}
		text, err := told.Markdown(ctx, store)
		return map[string][]byte{"report.md": []byte(text), "report.html": page.Bytes()}, err
	}
	return bundle.Write(ctx, path, store, id, options)
}

// maskedDiff shows a report the bundle's own diff.
type maskedDiff []byte

func (d maskedDiff) Patch(context.Context, evidence.TreeID, evidence.TreeID) ([]byte, error) {
	return d, nil
}

// bundleAfterRun is the flag --bundle of `flow run` and `flow resume`.
func bundleAfterRun(a *app, command *cobra.Command) runExtension {
	var options bundle.Options
	path := command.Flags().String("bundle", "", "write the run's evidence to this `file`, as a signed archive")
	return runExtension{
		// A key that cannot be read should not be found out after the work.
		before: func(context.Context, *evidence.Workspace, *orchestrator.Options) (err error) {
			if *path != "" {
				options.Key, err = bundle.SigningKey("")
			}
			return err
		},
		after: func(ctx context.Context, workspace *evidence.Workspace, outcome orchestrator.Outcome) error {
			if *path == "" || outcome.ID == "" {
				return nil
			}
			options.Trees = workspace
			return a.leaveBundle(ctx, *path, workspace.Store, outcome.ID, options)
		},
	}
}

// leaveBundle writes a bundle on the side of another command, and says so on stderr.
func (a *app) leaveBundle(ctx context.Context, path string, store *evidence.Store, id evidence.RunID, options bundle.Options) error {
	manifest, err := writeBundle(ctx, path, store, id, options)
	if errors.Is(err, bundle.ErrNotResumable) {
		fmt.Fprintf(a.stderr, "flow: %s. The bundle is for reading only.\n", plain.Text(err.Error()))
		options.NoResume = true
		manifest, err = writeBundle(ctx, path, store, id, options)
	}
	if err != nil {
		return fmt.Errorf("no bundle was written (`flow bundle create %s -o FILE` tries again): %w", id, err)
	}
	view.BundleWritten(a.stderr, path, manifest, bundle.Fingerprint(options.Key))
	return nil
}

func bundleKeyCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that your bundles are checked with",
		Example: "  flow bundle key > signer.pub\n  flow bundle key --json",
		Args:    cobra.NoArgs,
	}
	path := command.Flags().String("key", "", signingKeyUsage)
	asJSON := jsonFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		key, err := bundle.SigningKey(*path)
		if err != nil {
			return err
		} else if *asJSON {
			return a.printJSON(struct {
				Schema    int    `json:"schema"`
				Signer    string `json:"signer"`
				PublicKey string `json:"public_key"`
			}{1, bundle.Fingerprint(key), string(bundle.PublicPEM(key))})
		}
		_, err = a.stdout.Write(bundle.PublicPEM(key))
		return err
	}
	return command
}
