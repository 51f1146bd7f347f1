package main

import "github.com/spf13/cobra"

func stateCommands(*app) []*cobra.Command { return nil }
