package main

import "github.com/spf13/cobra"

func contractCommands(*app) []*cobra.Command { return nil }
