package machine

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/prose"
	"github.com/flow/flow/internal/turns"
)

// In these tests a tree is a set of files, and its ID lists them. A file whose name holds "red" fails a test, and one with "skip" skips one.
type sets struct{}

func filesOf(tree evidence.TreeID) []string { return strings.Fields(string(tree)) }

func treeOf(files []string) evidence.TreeID {
	return evidence.TreeID(strings.Join(slices.Compact(slices.Sorted(slices.Values(files))), " "))
}

func has(tree evidence.TreeID, file string) bool { return slices.Contains(filesOf(tree), file) }

func (sets) SameFile(a, b evidence.TreeID, file string) bool { return has(a, file) == has(b, file) }

func (sets) Transplant(base, from, to evidence.TreeID, _ map[string]bool) evidence.TreeID {
	kept := lists.Filter(filesOf(base), func(file string) bool { return has(to, file) || !has(from, file) })
	return treeOf(append(kept, lists.Filter(filesOf(to), func(file string) bool { return !has(from, file) })...))
}

type failer interface {
	Fatalf(format string, args ...any)
}

// A world is one work tree with its conversations. It sends the events that the hook would, and stores each state as JSON.
type world struct {
	t          failer
	tree, head evidence.TreeID
	states     map[string]State
	// State is the conversation at hand, and holder the one that used the work tree last.
	State
	holder string
	// helpers are listed at each stop.
	helpers  []string
	accepted map[string]bool
	// trouble is "slow" or "fault" for a judge that gives no full answer.
	trouble string
	// result is the latest verdict.
	result evidence.Result
}

const maxBlocks = 2

func newWorld(t failer) *world {
	return &world{t: t, tree: "start", head: "start", states: map[string]State{}, accepted: map[string]bool{}, State: State{Owner: "a"}}
}

func (w *world) next(event Event) (step Step) {
	old := w.State
	before, _ := json.Marshal(old)
	w.State, step = Next(old, event, sets{})
	if after, _ := json.Marshal(old); string(after) != string(before) {
		w.t.Fatalf("%T changed the state that it was given", event)
	}
	return step
}

// save ends a call of the hook.
func (w *world) save() {
	data, _ := json.Marshal(w.State)
	if w.State = (State{}); json.Unmarshal(data, &w.State) != nil {
		w.t.Fatalf("cannot read %s", data)
	}
	w.states[w.Owner] = w.State
}

func (w *world) switchTo(owner string) {
	w.State, w.helpers = w.states[owner], nil
	w.Owner = owner
}

func (w *world) add(file string) { w.tree = treeOf(append(filesOf(w.tree), file)) }

func (w *world) remove(file string) {
	w.tree = treeOf(slices.DeleteFunc(filesOf(w.tree), func(other string) bool { return other == file }))
}

func (w *world) inherit(atPrompt bool) {
	if w.holder != "" && w.holder != w.Owner {
		w.next(Inherited{From: w.states[w.holder], Tree: w.tree, AtPrompt: atPrompt})
	}
	w.holder = w.Owner
}

// prompt is a person's, who may have committed everything first.
func (w *world) prompt(text string, committed bool) Step {
	defer w.save()
	if w.inherit(true); committed {
		w.next(Moved{From: w.head, To: w.tree, Tree: w.tree})
		w.head = w.tree
	}
	return w.next(Prompted{Text: text, Tree: w.tree, At: time.Unix(0, 0)})
}

func (w *world) send(event Event) Step {
	defer w.save()
	return w.next(event)
}

func (w *world) judge(span turns.Span) (evidence.Result, error) {
	result := evidence.Result{Base: span.Base, Tree: w.tree, Gates: []evidence.GateResult{{Name: "test", Outcome: evidence.Passed}}}
	report := func(code, file string) {
		if !w.accepted[file] {
			result.Findings = append(result.Findings, evidence.Finding{Code: code, Verdict: evidence.Rejected, Gate: "test", Test: file, File: file, Key: file, Message: file})
		}
	}
	switch {
	case w.trouble == "fault":
		return result, errors.New("fault")
	case w.trouble == "slow":
		result.Gates[0].Outcome = evidence.Deferred
		result.Findings = []evidence.Finding{{Code: finding.GateDeferred, Verdict: evidence.Unverified, Gate: "test"}}
	case span.OwnStop:
		// A file "red-test" is a failing test of the agent's own.
		if has(span.Base, "red-test") && !has(w.tree, "red-test") {
			report(finding.TestRemoved, "own")
		}
	default:
		for _, file := range lists.Filter(filesOf(w.tree), func(file string) bool { return !has(span.Base, file) }) {
			if strings.Contains(file, "red") {
				report(finding.TestFailed, file)
			} else if strings.Contains(file, "skip") {
				report(finding.TestSkipped, file)
			} else if file == "expectation" {
				result.Findings = append(result.Findings, evidence.Finding{Code: finding.ExpectationChanged, Verdict: evidence.Unverified, Key: file, Unexplained: true})
			}
		}
	}
	return result, nil
}

// stop returns the last step, which is Judge if the judge has failed.
func (w *world) stop(stance prose.Stance, saysWaiting bool) Step {
	defer w.save()
	w.result = evidence.Result{}
	step := w.next(Stopped{Tree: w.tree, Base: w.Base, Stance: stance, Spoke: true, SaysWaiting: saysWaiting, Helpers: w.helpers})
	if step == Judge {
		step = w.review()
	}
	if step != Wait {
		w.next(Answered{SentBack: step == Block || step == Ask})
	}
	return step
}

func (w *world) review() Step {
	w.inherit(false)
	w.next(Accepted(lists.Filter(FindingsOf(w.Open), func(found evidence.Finding) bool { return w.accepted[found.File] })))
	result, err := w.judge(turns.Span{Base: w.Base})
	if err != nil {
		w.next(Failed{})
		return Judge
	}
	review, _ := w.Review(Round{Result: result, Since: w.judge, MaxBlocks: maxBlocks}, sets{})
	result.Findings, result.Verdict = append(result.Findings, review.Carried...), evidence.Verified
	if slices.ContainsFunc(result.Findings, finding.Rejects) {
		result.Verdict = evidence.Rejected
	} else if len(result.Findings) > 0 {
		result.Verdict = evidence.Unverified
	}
	w.result = result
	return w.next(Judged{Review: review, Result: result, MaxBlocks: maxBlocks})
}
