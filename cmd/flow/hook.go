package main

import "github.com/spf13/cobra"

func hookCommands(*app) []*cobra.Command { return nil }
