package main

import "github.com/spf13/cobra"

func bundleCommands(*app) []*cobra.Command { return nil }
