package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/observe"
	"github.com/flow/flow/internal/textfile"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
)

// Group adds commands, which the help lists under a title.
func Group(parent *cobra.Command, title string, commands ...*cobra.Command) *cobra.Command {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	parent.AddCommand(commands...)
	return parent
}

// Parent makes a mistyped subcommand an error. cobra would print the help and exit with 0, which reads as verified.
func Parent(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	parent.AddCommand(commands...)
	parent.Args, parent.RunE = cobra.NoArgs, func(*cobra.Command, []string) error { return parent.Help() }
	return parent
}

// Arg stores a command's first argument, if there is one, and checks that there are from least to 1.
func Arg[T ~string](target *T, least int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			*target = T(args[0])
		}
		return cobra.RangeArgs(least, 1)(command, args)
	}
}

// Args stores all of a command's arguments, and checks that there are at least least.
func Args(target *[]string, least int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		*target = args
		return cobra.MinimumNArgs(least)(command, args)
	}
}

// An Optional is a flag for which an empty value, as an unset variable gives, is not the same as none.
type Optional struct {
	Value string
	Given bool
}

func (o *Optional) String() string { return o.Value }
func (o *Optional) Type() string   { return "string" }
func (o *Optional) Set(value string) error {
	*o = Optional{value, true}
	return nil
}

// A Policy is the options of every command that needs the gates: they choose what judges the work.
type Policy struct {
	*App
	base, task, config string
}

// Register adds --base, --task and --config.
func (p *Policy) Register(flags *pflag.FlagSet) {
	flags.StringVar(&p.base, "base", "",
		"the `revision` from before the work, whose flow.yml judges it (default HEAD, with the working flow.yml)")
	flags.StringVar(&p.task, "task", "", "the task `file`, with its acceptance checks")
	flags.StringVar(&p.config, "config", "", "a `file` to use in place of flow.yml")
}

// Request reads the task.
func (p *Policy) Request() (request gates.Request, err error) {
	request = gates.Request{Base: p.base, TaskName: p.task, ConfigFile: p.config}
	if p.task != "" {
		request.Task, err = textfile.Read(p.task, config.MaxSize)
	}
	return request, err
}

// OneOf lists choices for a help text: "a, b or c".
func OneOf(names []string) string {
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// TeamFlags say who does the work.
func TeamFlags(flags *pflag.FlagSet, team *roles.Settings) {
	flags.StringVar(&team.ModelName, "model", "", "the `model` for every role, such as gpt-5 or ollama:qwen3")
	flags.StringVar(&team.Agent, "agent", "", "an agent CLI as the executor: the `host` "+OneOf(host.CLINames()))
	flags.StringVar(&team.AgentCommand, "agent-command", "",
		"a shell `command` as the executor: it gets the prompt on stdin and prints its final message")
	ExaminerFlag(flags, &team.ExaminerCommand)
}

// ExaminerFlag names a program as the examiner.
func ExaminerFlag(flags *pflag.FlagSet, command *string) {
	flags.StringVar(command, "examiner-command", "",
		"a shell `command` as the examiner: it starts in a copy of the base, gets the task on stdin and adds test files")
}

// LimitFlags bound a run. They take the command's PreRunE.
func LimitFlags(command *cobra.Command, options *orchestrator.Options) {
	flags := command.Flags()
	flags.IntVar(&options.MaxIterations, "max-iterations", 0, "stop after this `many` attempts (default: the task's, flow.yml's, or 5)")
	flags.IntVar(&options.Budget.Tokens, "max-tokens", 0, "stop before using more than this `many` tokens")
	flags.Float64Var(&options.Budget.CostUSD, "max-cost", 0, "stop before spending more than this many US `dollars`")
	flags.DurationVar(&options.Budget.Time, "max-time", 0, "stop after this `time`, such as 30m")
	flags.IntVar(&options.Budget.Steps, "max-steps", 0, "stop after this `many` model calls")
	flags.BoolVar(&options.ApprovePlan, "approve-plan", false, "pause after planning, until a person approves")
	command.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("max-iterations") && options.MaxIterations < 1 {
			return errors.New("--max-iterations must be 1 or more")
		}
		return nil
	}
}

// EventsFlag adds --events, for [App.Observe].
func EventsFlag(flags *pflag.FlagSet, events *observe.Options) {
	flags.StringVar(&events.Path, "events", "", "write each event as a line of JSON to this `file`, or - for stdout")
}

// Observe opens the observer. Print results through out, which keeps off stdout if the events go there.
func (a *App) Observe(ctx context.Context, workspace *evidence.Workspace, opts observe.Options) (_ *observe.Observer, out App, err error) {
	if out = *a; opts.Path == "-" && a.JSON {
		return nil, out, errors.New("--events: - and --json would both use stdout; give a file, or take the result from the end event")
	} else if opts.Path == "-" {
		out.Stdout = a.Stderr
	}
	opts.Stdout, opts.Stderr = a.Stdout, a.Stderr
	observer, err := observe.Open(ctx, workspace, opts)
	return observer, out, err
}
