package read

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/report"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
)

const holdoutsUsage = "also show a finished run that has held-out checks"

type reportOptions struct {
	*cli.App
	id       evidence.RunID
	output   string
	holdouts bool
}

func NewReport(app *cli.App) *cobra.Command {
	opts := &reportOptions{App: app}
	command := &cobra.Command{
		Use:     "report [ID]",
		Short:   "Write a run as one HTML file (default: the latest)",
		Example: "  flow report -o /tmp/report.html\n  flow report 3f2a > /tmp/report.html",
		Args:    cli.Arg(&opts.id, 0),
	}
	command.Flags().StringVarP(&opts.output, "output", "o", "-", "the `file` to write, or - for stdout")
	command.Flags().BoolVar(&opts.holdouts, "holdouts", false, holdoutsUsage)
	return cli.InSource(command, opts, runReport)
}

func runReport(ctx context.Context, source cli.Source, opts *reportOptions) error {
	var page bytes.Buffer
	if err := writeReport(ctx, &page, source, opts.id, opts.holdouts); err != nil {
		return err
	} else if opts.output == "-" {
		_, err := page.WriteTo(opts.Stdout)
		return err
	} else if err := os.WriteFile(opts.output, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the report: %w; give -o a file in a folder that you can write to", err)
	}
	fmt.Fprintln(opts.Stderr, "Wrote", plain.Line(opts.output, 400))
	return nil
}

func writeReport(ctx context.Context, out io.Writer, source cli.Source, id evidence.RunID, holdouts bool) error {
	run, err := source.Store.Run(ctx, id)
	if err != nil {
		return err
	} else if err := story.CheckReportable(ctx, source.Store, run.ID, holdouts); err != nil {
		return err
	}
	return report.Write(ctx, out, source.Store, run.ID, source.Trees(run.ID))
}

type uiOptions struct {
	*cli.App
	port     uint16
	holdouts bool
}

type uiJSON struct {
	Schema int    `json:"schema"`
	URL    string `json:"url"`
}

func NewUI(app *cli.App) *cobra.Command {
	opts := &uiOptions{App: app}
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve the reports of all runs, live, to a browser on this machine",
		Long: `Serve the reports of all runs on 127.0.0.1 until interrupted. The address that is printed
holds a token, which is new each time. Nothing can be changed through it.`,
		Example: "  flow ui\n  flow ui --port 7070",
	}
	command.Flags().Uint16Var(&opts.port, "port", 0, "the `port` to listen on (default: any free one)")
	command.Flags().BoolVar(&opts.holdouts, "holdouts", false, holdoutsUsage)
	return cli.InSource(app.WithJSON(command), opts, runUI)
}

func runUI(ctx context.Context, source cli.Source, opts *uiOptions) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", opts.port))
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	defer listener.Close()
	token := rand.Text()
	address := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), token)
	if err := opts.Print(uiJSON{1, address}, func(p view.Printer) { p.Linef("%s", address) }); err != nil {
		return err
	}
	fmt.Fprintln(opts.Stderr, "Open that address in a browser. Ctrl-C stops the server.")
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: report.Handler(source.Store, report.Options{
		Token:  token,
		Differ: func(id evidence.RunID) report.Differ { return source.Trees(id) },
		Allow: func(ctx context.Context, id evidence.RunID) error {
			return story.CheckReportable(ctx, source.Store, id, opts.holdouts)
		},
	})}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
