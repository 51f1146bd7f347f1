package orchestrator

import (
	"context"
	"fmt"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
)

const (
	maxDiff    = 40_000
	maxSection = 6000
)

// A brief is what a role is told, in sections. It never holds flow's keys of the task's front matter.
type brief struct{ strings.Builder }

func (b *brief) add(title string, lines ...string) {
	if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
		fmt.Fprintf(b, "## %s\n%s\n\n", title, text)
	}
}

// assignment puts together what the roles of a step are told.
func (d *driver) assignment(ctx context.Context, s *state, todo step) (roles.Turn, error) {
	turn := roles.Turn{Duty: todo.duty, Attempt: todo.attempt, Hidden: s.setup.Hidden, Budget: s.setup.Budget, Log: d.log, Events: d.events}
	var text brief
	text.add("Task", s.task.Shown())
	text.add("From the person", s.exchanges...)
	var err error
	if todo.duty == roles.Inspect {
		err = d.describeAttempt(ctx, s, &text)
	} else {
		err = d.describeStart(ctx, s, todo, &text)
	}
	if err != nil {
		return turn, err
	}
	turn.Brief = text.String()
	if todo.duty == roles.Work || todo.duty == roles.Answer || todo.duty == roles.Route {
		turn.Update, turn.HandOffs = d.update(ctx, s, todo.attempt), s.setup.MaxHops
		if todo.attempt == s.current.number {
			turn.HandOffs -= s.current.hops
		}
	}
	turn.Images, err = loadImages(ctx, d.workspace.Store, s.setup.Images)
	return turn, err
}

func (d *driver) describeStart(ctx context.Context, s *state, todo step, text *brief) error {
	var criteria []string
	for i, criterion := range s.numbered() {
		criteria = append(criteria, fmt.Sprintf("%d. %s", i+1, plain.Line(criterion, 120)))
	}
	text.add("Acceptance criteria, by number", criteria...)
	known, err := recallMap(ctx, d.workspace, s.start.Base, s.task.Body)
	if err != nil {
		return err
	}
	text.add("Known from earlier exploration", plain.Head(bullets(known), maxSection/2))
	for _, role := range s.setup.Before {
		report := s.prepared[role]
		text.add("From the "+role, plain.Head(report.Summary, maxSection), plain.Head(bullets(report.Observations), maxSection), plain.Head(string(report.Output), maxSection))
	}
	if s.setup.Kind == task.Review && s.start.Commit != "" {
		committed, err := d.workspace.Resolve(ctx, s.start.Commit)
		if err != nil {
			return err
		}
		return d.describeDiff(ctx, s, "Uncommitted changes", committed, s.start.Base, text)
	} else if todo.duty != roles.Work {
		return nil
	}
	plan, err := gates.List(ctx, d.workspace, d.request(s))
	var checks []string
	for _, gate := range plan.Gates {
		if !gate.Holdout && config.RunsAt(gate.When, config.DoorRun) {
			checks = append(checks, "- "+plain.InDir(gate.Dir, gate.Run))
		}
	}
	for _, check := range s.task.State {
		if !check.Holdout {
			checks = append(checks, "- in the database: "+check.Name)
		}
	}
	text.add("Checks that flow will run", checks...)
	return err
}

// describeAttempt shows the diff and flow's own evidence, and nothing of the executor's reasoning.
func (d *driver) describeAttempt(ctx context.Context, s *state, text *brief) error {
	result := s.current.result
	var lines []string
	for _, gate := range result.Gates {
		if gate.Holdout {
			continue
		}
		line := fmt.Sprintf("- %s: %s", plain.InDir(gate.Dir, gate.Command), gate.Outcome)
		if gate.Totals() != "" {
			line += " (" + gate.Totals() + ")"
		}
		lines = append(lines, line)
	}
	for _, check := range result.State {
		if !check.Holdout {
			lines = append(lines, fmt.Sprintf("- %s: %s", check.Name, check.Outcome))
		}
	}
	text.add("What flow ran on these files", lines...)
	return d.describeDiff(ctx, s, "The diff", result.Base, result.Tree, text)
}

func (d *driver) describeDiff(ctx context.Context, s *state, title string, from, to evidence.TreeID, text *brief) error {
	args := []string{"diff-tree", "-r", "--stat", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", string(from), string(to)}
	if s.setup.Hidden != "" {
		args = append(args, "--", ":(exclude,literal)"+s.setup.Hidden)
	}
	diff, err := plumbing.Of(d.workspace).Git(ctx, args...)
	text.add(title, plain.Head(strings.ToValidUTF8(string(diff), "\ufffd"), maxDiff))
	return err
}

// update tells the worker what has happened since the last turn.
func (d *driver) update(ctx context.Context, s *state, attempt int) string {
	var parts []string
	if s.salvaged != nil && attempt == s.current.number {
		parts = append(parts, "An earlier try was interrupted, and its edits are in place. Look at them, and finish the task.")
		if s.salvaged.Verdict == evidence.Rejected {
			parts = append(parts, gates.Feedback(*s.salvaged))
		}
	} else if last := s.judged(); last != nil && last.stands() {
		parts = append(parts, fmt.Sprintf("## Attempt %d of %d\nThe last attempt's edits are in place.", attempt, s.setup.MaxIterations), proof.Ask(ctx, d.workspace, *last.result))
	} else if last != nil {
		parts = append(parts, fmt.Sprintf("## Attempt %d of %d\nThe last attempt was not accepted. Its edits are in place.", attempt, s.setup.MaxIterations), gates.Feedback(*last.result))
	}
	if attempt == s.current.number && s.current.note != "" {
		parts = append(parts, s.current.note)
	}
	return strings.Join(parts, "\n\n")
}

func bullets(observations []roles.Observation) string {
	return strings.Join(lists.Map(observations, func(o roles.Observation) string { return "- " + o.String() + "\n" }), "")
}

func loadImages(ctx context.Context, store *evidence.Store, stored []image) (images []model.Image, _ error) {
	for _, picture := range stored {
		data, err := plumbing.Of(store).Read(ctx, picture.Content)
		if err != nil {
			return nil, err
		}
		images = append(images, model.Image{MediaType: picture.MediaType, Data: data})
	}
	return images, nil
}
