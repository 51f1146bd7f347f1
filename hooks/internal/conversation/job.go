package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/turns"
)

// An order is a stop, for a job to judge again with no budget. It is never stored: the message is not masked.
type order struct {
	Root, FlowHome       string
	Host, Session        string
	Prompt, Message      string
	TurnBase, Base, Tree evidence.TreeID
	IsShared, Left       bool
	State                machine.State
	Switches             switches
	Did                  []evidence.Event
}

// RunJob is the whole life of a job. It reads its order, and names its run on started once it has taken the work tree's slot.
func RunJob(ctx context.Context, input io.Reader, started io.Writer) error {
	background.CloseInherited()
	var o order
	if err := json.NewDecoder(input).Decode(&o); err != nil {
		return fmt.Errorf("this is no order for a background job, which only a stop starts: %w", err)
	}
	caller, err := host.Named(o.Host)
	if err != nil {
		return err
	}
	workspace, err := evidence.OpenAt(ctx, o.Root, o.FlowHome)
	if err != nil {
		return err
	}
	defer workspace.Close()
	c := &conversation{Call: Call{Event: host.Event{Caller: caller, Session: o.Session, Prompt: o.Prompt}},
		workspace: workspace, tree: o.Tree, base: o.TurnBase, left: o.Left, stored: stored{State: o.State, Switches: o.Switches}}
	c.withholdIgnored(ctx)
	s := &stopReview{conversation: c, from: o.Base, message: o.Message, isShared: o.IsShared, did: o.Did}
	if s.policy, err = config.FromTree(ctx, c.workspace, s.from); err != nil {
		return err
	}
	job, err := c.slot().Take(ctx, func(run string) { turns.CloseKilled(ctx, workspace.Store, run) })
	if err != nil {
		return err
	}
	defer job.Close()
	if err := s.begin(ctx, "background: "); err != nil {
		return err
	}
	ctx, cancel, err := job.Begin(ctx, string(s.log.ID()))
	defer cancel()
	if err == nil {
		_, err = fmt.Fprintln(started, s.log.ID())
	}
	var found outcome
	if err == nil {
		found, err = s.judgeAlone(ctx, job)
	}
	if err != nil {
		return errors.Join(err, s.log.End(ctx, nil, err))
	}
	// Whoever sees that the run is over must find its outcome.
	return errors.Join(outcomes.Put(ctx, workspace.Store, c.Owner, found), s.log.End(ctx, &found.Result, nil))
}

// judgeAlone makes sure of a failure that something unseen may have caused, by holding a port for a while.
// The base has passed between the two judgements, in the same copy.
func (s *stopReview) judgeAlone(ctx context.Context, job *background.Job) (found outcome, err error) {
	judge := func(ctx context.Context, watchFor func(func([]string) bool)) (err error) {
		found, err = s.judgeInCopy(ctx, watchFor)
		return err
	}
	err = job.Alone(ctx, judge)
	isRed := slices.ContainsFunc(found.Owed, finding.Red.Has)
	if err == nil && isRed && (job.UsesNetwork() || slices.ContainsFunc(found.Owed, machine.FoundPortTaken)) {
		err = job.Alone(ctx, judge)
	}
	return found, err
}

func (s *stopReview) judgeInCopy(ctx context.Context, watchFor func(func([]string) bool)) (found outcome, err error) {
	var judged judgement
	request := s.request(ctx)
	request.Budget = 0
	earlier := plumbing.Of(&request)
	earlier.InCopy = true
	earlier.Stood = func(gates []config.Gate, setup string, tools shell.Tools) {
		judged.gates, judged.setup = gates, setup
		watchFor(func(argv []string) bool { return runsTests(argv, gates, tools) })
	}
	earlier.Carry = func(turn evidence.Result, since turns.Since) (carried []evidence.Finding, err error) {
		found.Outcome, carried, err = s.ReviewAlone(s.round(ctx, turn, since))
		return carried, err
	}
	if judged.result, err = gates.Judge(ctx, s.workspace, request); err != nil {
		return found, err
	}
	found.Result, found.Setup = judged.result, judged.setup
	// Only the job's own turn may be left open.
	isOwn := func(turn machine.Turn) bool { return s.Latest != nil && turn.Name == s.Latest.Name }
	if found.Result.Verdict != evidence.Rejected && lists.All(found.Left, isOwn) {
		found.Reusable = s.reuseOf(judged, host.Answer{})
	}
	return found, nil
}

// runsTests reports whether a process is a test tool or one of the gates. A watcher is neither, since it never ends.
func runsTests(argv []string, gates []config.Gate, tools shell.Tools) bool {
	line := strings.Join(argv, " ")
	if slices.ContainsFunc(gates, func(gate config.Gate) bool {
		return line == gate.Run || strings.HasSuffix(line, " "+gate.Run) || strings.HasSuffix(line, "/"+gate.Run)
	}) {
		return true
	}
	// A tool may have made one title of its arguments.
	command := shell.Command{Words: strings.Fields(line)}
	does := tools.Resolve(command).Does
	if strings.Contains(command.Word(1), "/") {
		// A script is listed after its interpreter.
		does |= tools.Resolve(command.From(1)).Does
	}
	return does.Any(shell.Test) && !does.Any(shell.Watches)
}
