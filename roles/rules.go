package roles

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/internal/loop"
)

// A truth is ordered so that the least of a condition's parts is the condition's own.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// advise applies the rules of flow.yml to the facts in the log.
func (t *activeTurn) advise(ctx context.Context, locked []loop.Tool) loop.Advice {
	advice := loop.Advice{Annotations: map[string]string{}}
	for _, safety := range []bool{false, true} {
		for _, rule := range t.config.Team.Rules {
			if rule.Safety != safety || !t.meantFor(rule.Roles) {
				continue
			}
			if holds := t.evaluate(ctx, rule.When); holds == yes || holds == unknown && rule.Safety {
				apply(rule, locked, &advice)
			}
		}
	}
	if len(advice.Instructions)+len(advice.Safety) > 0 {
		advice.Safety = append(advice.Safety, "The safety rules that you were given first still hold.")
	}
	return advice
}

func apply(rule config.Rule, locked []loop.Tool, advice *loop.Advice) {
	if rule.Instruct != "" && rule.Safety {
		advice.Safety = append(advice.Safety, rule.Instruct)
	} else if rule.Instruct != "" {
		advice.Instructions = append(advice.Instructions, rule.Instruct)
	}
	if note := rule.Annotate; note != nil {
		advice.Annotations[note.Tool] = strings.TrimSpace(advice.Annotations[note.Tool] + "\n" + note.Text)
	}
	for _, tool := range locked {
		if slices.Contains(rule.Unlock, tool.Name) {
			advice.Unlocked = append(advice.Unlocked, tool)
			advice.Instructions = append(advice.Instructions, fmt.Sprintf("The tool %s is now unlocked; call it through %s. %s\nIts arguments: %s",
				tool.Name, loop.DispatcherName, tool.Description, tool.Schema()))
		}
	}
}

func (t *activeTurn) evaluate(ctx context.Context, when config.Condition) truth {
	holds := truthOf(t.Attempt >= when.Attempt)
	if when.GateFailed != "" {
		holds = min(holds, gateFailed(t.Events(), when.GateFailed))
	}
	if len(when.Touched) > 0 && holds != no {
		holds = min(holds, t.touched(ctx, when.Touched))
	}
	return holds
}

// gateFailed looks at the latest verdict. A gate that it lacks, or that gave no answer, is unknown.
func gateFailed(events []evidence.Event, name string) truth {
	for _, event := range slices.Backward(events) {
		if event.Type != evidence.EventVerdict {
			continue
		}
		var answers []truth
		consider := func(check string, outcome evidence.Outcome) {
			if name != "*" && !strings.EqualFold(name, check) {
				return
			} else if outcome == evidence.Passed || outcome == evidence.Failed {
				answers = append(answers, truthOf(outcome == evidence.Failed))
			} else {
				answers = append(answers, unknown)
			}
		}
		for _, gate := range event.Result.Gates {
			consider(gate.Name, gate.Outcome)
		}
		for _, check := range event.Result.State {
			consider(check.Name, check.Outcome)
		}
		if len(answers) == 0 {
			return unknown
		}
		return slices.Max(answers)
	}
	return no
}

func (t *activeTurn) touched(ctx context.Context, globs []string) truth {
	if tree := lastTree(t.Events()); tree != t.changedAt {
		changes, err := t.workspace.Changes(ctx, t.base, tree)
		if err != nil {
			return unknown
		}
		t.changed, t.changedAt = changes, tree
	}
	return truthOf(slices.ContainsFunc(t.changed, func(change evidence.Change) bool { return config.Match(globs, change.Path) }))
}
