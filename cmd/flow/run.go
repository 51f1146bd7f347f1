package main

import "github.com/spf13/cobra"

func runCommands(*app) []*cobra.Command { return nil }
