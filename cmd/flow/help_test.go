package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/flow/flow/cmd/flow/internal/cli"
)

// flowCalls returns the arguments of each call of flow in a shell script.
func flowCalls(t *testing.T, script string) [][]string {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Errorf("%v in:\n%s", err, script)
		return nil
	}
	var calls [][]string
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "flow" {
			var args []string
			for _, word := range call.Args[1:] {
				var text bytes.Buffer
				_ = syntax.NewPrinter().Print(&text, word)
				args = append(args, strings.Trim(text.String(), `"'`))
			}
			calls = append(calls, args)
		}
		return true
	})
	return calls
}

// expectUsable checks a command line against the real commands, flags and argument counts.
func expectUsable(t *testing.T, args []string) {
	t.Helper()
	root := rootCommand(&cli.App{})
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(args)
	if err == nil && !command.DisableFlagParsing {
		command.InitDefaultHelpFlag()
		if err = command.ParseFlags(rest); err == nil && !command.Flags().Changed("help") {
			err = command.ValidateArgs(command.Flags().Args())
		}
	}
	if err != nil {
		t.Errorf("flow %s: %v", strings.Join(args, " "), err)
	}
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		calls := flowCalls(t, command.Example)
		if !command.Hidden && len(calls) == 0 {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, args := range calls {
			expectUsable(t, args)
		}
		for _, child := range command.Commands() {
			if !command.HasParent() && !child.Hidden && child.GroupID == "" {
				t.Errorf("%s is in no group", child.CommandPath())
			}
			visit(child)
		}
	}
	visit(rootCommand(&cli.App{}))
}

func TestEveryReleasedCommandAndFlagIsStillThere(t *testing.T) {
	root := rootCommand(&cli.App{})
	root.InitDefaultVersionFlag()
	checked := 0
	for line := range strings.Lines(readFile(t, "testdata/released-commands.txt")) {
		words := strings.Fields(line)
		if words[0] == "#" {
			continue
		}
		path := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word[0] == '-' })
		command, rest, err := root.Find(path)
		if err != nil || len(rest) > 0 {
			t.Errorf("flow %s is gone", strings.Join(path, " "))
			continue
		}
		var flag *pflag.Flag
		for _, word := range words[1+len(path):] {
			// A short flag follows its long one.
			name, isLong := strings.CutPrefix(word, "--")
			if isLong {
				flag = command.Flags().Lookup(name)
			}
			if checked++; flag == nil || !isLong && word != "-"+flag.Shorthand {
				t.Errorf("%s has lost %s", command.CommandPath(), word)
			}
		}
	}
	if checked == 0 {
		t.Error("no flag was checked")
	}
}
