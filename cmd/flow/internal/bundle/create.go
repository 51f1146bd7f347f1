// Package bundle is `flow bundle`.
package bundle

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
)

func New(app *cli.App) *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:     "bundle",
		Short:   "Pack a run into a signed archive, or check one",
		Example: "  flow bundle create -o evidence.tgz\n  flow bundle verify evidence.tgz --against HEAD",
	}, newCreate(app), newVerify(app), newImport(app), newKey(app))
}

const signingKeyUsage = "the PEM `file` of the ed25519 key that signs (default: $FLOW_SIGNING_KEY, or your own key)"

type createOptions struct {
	*cli.App
	id          evidence.RunID
	output, key string
	noResume    bool
}

type createdJSON struct {
	Schema int            `json:"schema"`
	ID     evidence.RunID `json:"id"`
	File   string         `json:"file"`
	Signer string         `json:"signer"`
	bundle.Manifest
}

func newCreate(app *cli.App) *cobra.Command {
	opts := &createOptions{App: app}
	command := &cobra.Command{
		Use:   "create [ID] -o FILE",
		Short: "Pack a run, a verification or a hook decision (default: the latest)",
		Long: `Write one signed archive with the verdict, the task, the diff, the log, every cited record
with its output, and the report. It is a gzipped tar, or a zip if FILE ends in .zip.
The exit status does not depend on the verdict.`,
		Example: "  flow bundle create -o evidence.tgz\n  flow bundle create 3fa9 -o evidence.zip --key ci-key.pem",
		Args:    cli.Arg(&opts.id, 0),
	}
	command.Flags().StringVarP(&opts.output, "output", "o", "", "the `file` to write")
	command.Flags().StringVar(&opts.key, "key", "", signingKeyUsage)
	command.Flags().BoolVar(&opts.noResume, "no-resume", false, "leave out the files with which an unfinished run could go on elsewhere")
	return cli.InSource(app.WithJSON(command), opts, runCreate)
}

func runCreate(ctx context.Context, source cli.Source, opts *createOptions) error {
	if opts.output == "" || opts.output == "-" {
		return errors.New("name the file to write, as in: flow bundle create -o evidence.tgz")
	}
	key, err := bundle.SigningKey(opts.key)
	if err != nil {
		return err
	}
	manifest, err := write(ctx, opts.output, source, opts.id, bundle.Options{Key: key, NoResume: opts.noResume})
	if errors.Is(err, bundle.ErrNotResumable) {
		return fmt.Errorf("%w; --no-resume writes a masked bundle for reading", err)
	} else if err != nil {
		return err
	}
	created := createdJSON{1, manifest.Run, opts.output, bundle.Fingerprint(key), manifest}
	return opts.Print(created, func(p view.Printer) { p.BundleWritten(created.File, manifest, created.Signer) })
}

func write(ctx context.Context, path string, source cli.Source, id evidence.RunID, options bundle.Options) (bundle.Manifest, error) {
	// A queued run goes on in its queue, not from a bundle.
	options.Trees, options.NoResume = source.Trees(id), options.NoResume || source.Queue != nil
	return story.WriteBundle(ctx, path, source.Store, id, options)
}

// A Writer leaves bundles beside another command's work.
type Writer struct {
	log io.Writer
	key ed25519.PrivateKey
}

// NewWriter reads the signing key, unless destination is empty: then no bundle is asked for.
func NewWriter(log io.Writer, destination string) (w Writer, err error) {
	if w.log = log; destination != "" {
		w.key, err = bundle.SigningKey("")
	}
	return w, err
}

// Write falls back to a bundle for reading only, if the run could not be resumed from one.
func (w Writer) Write(ctx context.Context, path string, source cli.Source, id evidence.RunID) error {
	manifest, err := write(ctx, path, source, id, bundle.Options{Key: w.key})
	if errors.Is(err, bundle.ErrNotResumable) {
		fmt.Fprintf(w.log, "flow: %s. The bundle is for reading only.\n", plain.Text(err.Error()))
		manifest, err = write(ctx, path, source, id, bundle.Options{Key: w.key, NoResume: true})
	}
	if err != nil {
		return fmt.Errorf("no bundle was written (`flow bundle create %s -o FILE` tries again): %w", id, err)
	}
	view.To(w.log).BundleWritten(path, manifest, bundle.Fingerprint(w.key))
	return nil
}

type keyOptions struct {
	*cli.App
	key string
}

type keyJSON struct {
	Schema    int    `json:"schema"`
	Signer    string `json:"signer"`
	PublicKey string `json:"public_key"`
}

func newKey(app *cli.App) *cobra.Command {
	opts := &keyOptions{App: app}
	command := &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that your bundles are checked with",
		Example: "  flow bundle key > signer.pub\n  flow bundle key --json",
	}
	command.Flags().StringVar(&opts.key, "key", "", signingKeyUsage)
	return cli.Bind(app.WithJSON(command), opts, runKey)
}

func runKey(_ context.Context, opts *keyOptions) error {
	key, err := bundle.SigningKey(opts.key)
	if err != nil {
		return err
	} else if opts.JSON {
		return opts.PrintJSON(keyJSON{1, bundle.Fingerprint(key), string(bundle.PublicPEM(key))})
	}
	_, err = opts.Stdout.Write(bundle.PublicPEM(key))
	return err
}
