package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/report"
)

func uiCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "ui",
		GroupID: groupEvidence,
		Short:   "Serve the reports of all runs, live, to a browser on this machine",
		Long: `Serve the reports of all runs on 127.0.0.1 until interrupted. The address that is printed
holds a token, which is new each time. Nothing can be changed through it.`,
		Example: "  flow ui\n  flow ui --port 7070",
		Args:    cobra.NoArgs,
	}
	port := command.Flags().Uint16("port", 0, "the `port` to listen on (default: any free one)")
	holdouts, asJSON := holdoutsFlag(command), jsonFlag(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, _ []string) error {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
		if err != nil {
			return fmt.Errorf("%w; choose another --port, or leave it out", err)
		}
		defer listener.Close()
		token := rand.Text()
		address := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), token)
		if !*asJSON {
			fmt.Fprintln(a.stdout, address)
		} else if err := a.printJSON(struct {
			Schema int    `json:"schema"`
			URL    string `json:"url"`
		}{1, address}); err != nil {
			return err
		}
		fmt.Fprintln(a.stderr, "Open that address in a browser. Ctrl-C stops the server.")
		server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: report.Handler(store, report.Options{
			Token:  token,
			Differ: func(id evidence.RunID) report.Differ { return treesOf(ctx, id) },
			Allow:  func(ctx context.Context, id evidence.RunID) error { return mayReport(ctx, store, id, *holdouts) },
		})}
		defer context.AfterFunc(ctx, func() { _ = server.Close() })()
		if err := server.Serve(listener); ctx.Err() == nil {
			return err
		}
		return nil
	})
	return command
}
