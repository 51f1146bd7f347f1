package main

import "github.com/spf13/cobra"

func queueCommands(*app) []*cobra.Command { return nil }
