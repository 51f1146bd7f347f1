package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/flow/flow/internal/version"
)

func versionCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		GroupID: groupSetup,
		Short:   "Print flow's version",
		Example: "  flow version",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		if *asJSON {
			return a.printJSON(struct {
				Schema   int    `json:"schema"`
				Version  string `json:"version"`
				Platform string `json:"platform"`
			}{1, version.String(), platform})
		}
		_, err := fmt.Fprintf(a.stdout, "flow %s (%s, %s)\n", version.String(), platform, runtime.Version())
		return err
	}
	return command
}
