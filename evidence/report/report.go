// Package report shows runs as HTML: one run as a self-contained file, or all of them, live, from a local server.
package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/proof"
)

// A Differ gives the patch between two trees. An [evidence.Workspace] is one.
type Differ interface {
	Patch(ctx context.Context, from, to evidence.TreeID) ([]byte, error)
}

// Write writes one run as an HTML file that needs no network. An empty id means the latest run.
// With a nil differ, or one that lacks the trees, the page says that it has no diff.
// Long output and long diffs are cut, and the page says where.
func Write(ctx context.Context, out io.Writer, store *evidence.Store, id evidence.RunID, differ Differ) error {
	page, err := newRunPage(ctx, store, id, differ, &excerpts{})
	if err != nil {
		return err
	}
	return render(out, "run", page)
}

// A runPage is all that the page of one run shows.
type runPage struct {
	frame
	Run   evidence.Run
	Start evidence.Start
	// Result is the final one or, while there is none, what is known so far.
	Result evidence.Result
	// Headline is the verdict only if the run has finished. Otherwise it is the run's status.
	Headline, Reason string
	Final            bool
	Took             time.Duration
	// Message is the agent's last word.
	Message string

	Gates, Comparisons []gateView
	// Commands are the records that no gate above shows.
	Commands     []*output
	CommandsLeft int
	Edited       []evidence.Finding
	Diff         diff
	Proof        proofView
	Timeline     timeline
	Cost         []costRow

	shown map[evidence.RecordID]bool
	// attempt is the one that was judged last.
	attempt int
}

type gateView struct {
	evidence.GateResult
	Experiment string
	// Shown stands in place of the outcome of a run that was made for the proof.
	Shown string
	// Output is nil if the gate did not run, or if an earlier gate on the page shows the same record.
	Output *output
}

func newRunPage(ctx context.Context, store *evidence.Store, id evidence.RunID, differ Differ, cache *excerpts) (*runPage, error) {
	run, events, err := plumbing.Of(store).Load(ctx, id)
	if err != nil {
		return nil, err
	} else if len(events) == 0 {
		return nil, fmt.Errorf("the log of run %s: %w", run.ID, evidence.ErrNotFound)
	}
	page := &runPage{Run: run, Timeline: newTimeline(events), Cost: costs(events), shown: map[evidence.RecordID]bool{}}
	page.read(events)
	page.Diff = newDiff(ctx, differ, page.Result.Base, page.Result.Tree)
	page.Diff.mark(page.Result.Proof)
	page.Proof = newProofView(page.Result.Proof)
	if err := page.addOutputs(ctx, &outputs{store: store, cache: cache, left: pageOutputLimit}, events); err != nil {
		return nil, err
	}
	return page, ctx.Err()
}

// read finds where the run stands.
func (p *runPage) read(events []evidence.Event) {
	var tree evidence.TreeID
	var reason string
	var sinceVerdict []evidence.GateResult
	status := evidence.Running
	for _, event := range events {
		tree = cmp.Or(event.Tree, tree)
		switch {
		case event.Start != nil:
			p.Start, p.Message = *event.Start, event.Start.Message
		case event.Type == evidence.EventTurnEnd && event.Tree != "":
			p.Message = event.Text
		case event.Type == evidence.EventGate && event.Gate != nil && event.Text == "":
			sinceVerdict = append(sinceVerdict, *event.Gate)
		case event.Type == evidence.EventVerdict:
			p.attempt = event.Attempt
		case event.Type == evidence.EventPause:
			status, reason = evidence.Paused, event.Text
		case event.Type == evidence.EventResume:
			status, reason = evidence.Running, ""
		case event.Type == evidence.EventEnd:
			status, reason = event.Status, event.Text
		}
		if event.Result != nil {
			p.Result, sinceVerdict = *event.Result, nil
		}
	}
	// The log may have grown since the summary was read.
	p.Run.Status = status
	last := events[len(events)-1]
	p.Seq, p.Took = last.Seq, last.Time.Sub(events[0].Time)
	p.Headline, p.Reason, p.Final = string(status), reason, status == evidence.Finished
	if p.Final && p.Result.Verdict != "" {
		p.Headline, p.Reason = string(p.Result.Verdict), proof.Summary(p.Result)
	} else if p.Result.Verdict == "" {
		p.Result = evidence.Result{Base: p.Start.Base, Tree: tree, Gates: sinceVerdict}
	}
	p.Run.Title = cmp.Or(p.Run.Title, "flow "+p.Run.Kind)
	p.Title = p.Headline + ": " + plain.Line(p.Run.Title, 100)

	doubt := []evidence.ClaimStatus{evidence.Contradicted, evidence.Unsupported, evidence.Supported}
	slices.SortStableFunc(p.Result.Claims, func(a, b evidence.Claim) int {
		return slices.Index(doubt, a.Status) - slices.Index(doubt, b.Status)
	})
	for _, finding := range slices.Concat(p.Result.Findings, p.Result.Waived) {
		if finding.Before != "" || finding.After != "" {
			p.Edited = append(p.Edited, finding)
		}
	}
}

const maxCommands = 200

// addOutputs spends the page's room on the verdict's own evidence first, and then on the latest commands.
func (p *runPage) addOutputs(ctx context.Context, source *outputs, events []evidence.Event) (err error) {
	take := func(id evidence.RecordID, limit int) (shown *output) {
		if id != "" && !p.shown[id] && err == nil {
			p.shown[id] = true
			shown, err = source.load(ctx, id, limit)
		}
		return shown
	}
	for _, gate := range p.Result.Gates {
		p.Gates = append(p.Gates, gateView{GateResult: gate, Output: take(gate.Evidence, gateOutputLimit)})
	}
	for _, c := range p.Result.Comparisons {
		if proof.Trial(c.Name, c.Gate) == "" {
			p.Comparisons = append(p.Comparisons, gateView{GateResult: c.Gate, Experiment: c.Name, Output: take(c.Gate.Evidence, otherOutputLimit)})
		}
	}
	// Earlier attempts' trials are in the timeline. Among the commands they would look like failures.
	trials := map[evidence.RecordID]bool{}
	for _, event := range events {
		if event.Type != evidence.EventGate || event.Gate == nil {
			continue
		} else if shown := proof.Trial(event.Text, *event.Gate); shown != "" {
			trials[event.Gate.Evidence] = true
			if event.Attempt == p.attempt && len(p.Proof.Trials) < maxGaps {
				p.Proof.Trials = append(p.Proof.Trials, gateView{*event.Gate, event.Text, shown, take(event.Gate.Evidence, otherOutputLimit)})
			}
		}
	}
	cited := lists.Map(p.Result.Claims, func(claim evidence.Claim) evidence.RecordID { return claim.Evidence })
	for _, finding := range p.Result.Findings {
		cited = append(cited, finding.Evidence)
	}
	for _, event := range slices.Backward(events) {
		cited = append(cited, lists.Filter(event.Evidence, func(id evidence.RecordID) bool { return !trials[id] })...)
	}
	left := map[evidence.RecordID]bool{}
	for _, id := range cited {
		if len(p.Commands) < maxCommands {
			if shown := take(id, otherOutputLimit); shown != nil {
				p.Commands = append(p.Commands, shown)
			}
		} else if id != "" && !p.shown[id] {
			left[id] = true
		}
	}
	p.CommandsLeft = len(left)
	slices.SortStableFunc(p.Commands, func(a, b *output) int { return a.Started.Compare(b.Started) })
	return err
}

// A citation is a record's ID, which is a link if the record is on the page.
type citation struct {
	ID     evidence.RecordID
	OnPage bool
}

// CiteText is Cite for evidence that may also be a file or a test.
func (p *runPage) CiteText(name string) citation {
	return p.Cite(evidence.RecordID(plain.Line(name, 200)))
}

// Cite is for the template.
func (p *runPage) Cite(id evidence.RecordID) citation { return citation{id, p.shown[id]} }
