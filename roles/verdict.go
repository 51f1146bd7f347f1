package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/cite"
	"github.com/flow/flow/roles/internal/loop"
)

// A verdictReport is a verifier's in a rigorous run. flow, and not the schema, asks for what is missing, so that it can stop asking.
type verdictReport struct {
	Summary string `json:"summary" jsonschema:"the reason for your verdict"`
	verdict
	Criteria []criterionVerdict  `json:"criteria,omitempty" jsonschema:"one for each numbered criterion"`
	Findings []inspectionFinding `json:"findings,omitempty" jsonschema:"other faults and remarks"`
}

type criterionVerdict struct {
	Number int    `json:"number"`
	Reason string `json:"reason,omitempty" jsonschema:"what you saw"`
	verdict
}

// A verdict is on the whole task or on one criterion, with its proof.
type verdict struct {
	Verdict  string `json:"verdict,omitempty" jsonschema:"required: met, unmet or unknown"`
	Evidence string `json:"evidence,omitempty" jsonschema:"the id of your command that shows it, such as cmd-1; met needs one that succeeded"`
	Path     string `json:"path,omitempty" jsonschema:"for unmet with no command: the file where the work is missing; alone if the file does not exist"`
	Lines    string `json:"lines,omitempty" jsonschema:"such as 12-14"`
	Snippet  string `json:"snippet,omitempty" jsonschema:"text copied from those lines"`
}

// A ruling is a verdict that flow has checked.
type ruling struct {
	status evidence.CriterionStatus
	proof  Observation
	// flaw says why it does not count.
	flaw error
}

func (r ruling) is(status evidence.CriterionStatus) bool { return r.status == status && r.flaw == nil }

func (t *activeTurn) reportVerdict(ctx context.Context, in verdictReport) (Report, error) {
	records, err := t.records(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Summary: in.Summary}
	problems, err := t.takeFindings(ctx, records, in.Findings, &report)
	if err != nil {
		return Report{}, err
	}
	for i, text := range t.Criteria {
		var given criterionVerdict
		for _, c := range in.Criteria {
			// Of two on one criterion, a doubt stands.
			if c.Number == i+1 && statusOf(given.Verdict) != evidence.Unmet {
				given = c
			}
		}
		ruled, err := t.rule(ctx, records, given.verdict)
		if err != nil {
			return Report{}, err
		} else if ruled.flaw != nil {
			problems = append(problems, fmt.Sprintf("criterion %d: %v", i+1, ruled.flaw))
		}
		t.assess(&report, text, plain.Line(given.Reason, 500), ruled)
	}
	for _, c := range in.Criteria {
		if (c.Number < 1 || c.Number > len(t.Criteria)) && statusOf(c.Verdict) == evidence.Unmet {
			problems = append(problems, fmt.Sprintf("there is no criterion %d; give that fault as a blocking finding", c.Number))
			report.leaveOpen("the %s has a doubt about something that is no criterion: %s", t.Role, plain.Line(c.Reason, 500))
		}
	}
	whole, err := t.rule(ctx, records, in.verdict)
	if err != nil {
		return Report{}, err
	} else if flaw := t.conclude(&report, whole); flaw != nil {
		problems = append(problems, fmt.Sprintf("the verdict on the whole: %v", flaw))
	}
	return report, t.sendBack(problems)
}

func statusOf(word string) evidence.CriterionStatus {
	switch strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "_", " ") {
	case "met", "done", "pass":
		return evidence.Met
	case "unmet", "not met", "not done", "fail":
		return evidence.Unmet
	case "unknown":
		return evidence.Unknown
	}
	return ""
}

// rule checks a verdict's proof. Its error is flow's own failure.
func (t *activeTurn) rule(ctx context.Context, records cite.Records, v verdict) (ruling, error) {
	r := ruling{status: statusOf(v.Verdict)}
	record, err := records.Find(ctx, v.Evidence)
	if err != nil && !errors.Is(err, cite.ErrNoRecord) {
		return r, loop.Fatal{Err: err}
	}
	isOwn := err == nil && slices.Contains(records.Commands, record.ID)
	isStale := isOwn && records.Stale(record)
	if isStale && record.TreeBefore == records.Tree {
		// A run of the project may leave a report or a binary behind, and still be a run of these files.
		changes, err := t.workspace.Changes(ctx, record.TreeBefore, record.TreeAfter)
		isStale = err != nil || slices.ContainsFunc(changes, func(c evidence.Change) bool { return !c.Added })
	}
	var counts *evidence.TestCounts
	if isOwn {
		if counts, err = gates.TestCounts(ctx, t.workspace.Store, record); err != nil {
			return r, loop.Fatal{Err: err}
		}
	}
	switch {
	case r.status == "":
		r.flaw = errors.New("it needs a verdict: met, unmet or unknown")
	case r.status == evidence.Unknown:
	case isStale:
		r.flaw = errors.New("the command that it cites changed files, or ran on other files than these")
	case isOwn && r.status == evidence.Met && !record.Succeeded():
		r.flaw = errors.New("met needs a command that succeeded, and the one that it cites failed")
	case isOwn && r.status == evidence.Met && counts != nil && counts.Passed == 0:
		r.flaw = errors.New("the command that it cites ran no test; an exam's tests are not among your files")
	case isOwn:
		r.proof.Evidence = record.ID
	case r.status == evidence.Met:
		r.flaw = errors.New("met needs the id of a command that you ran with run_command, such as cmd-1")
	default:
		r.proof, r.flaw = t.omission(v)
	}
	return r, nil
}

// omission checks the citation of a place where work is missing. That a file does not exist counts only if the task speaks of it.
func (t *activeTurn) omission(v verdict) (Observation, error) {
	file := path.Clean(strings.TrimSpace(v.Path))
	switch {
	case file == ".":
		return Observation{}, errors.New("unmet needs a command that you ran, or the file where the work is missing")
	case v.Lines+v.Snippet != "" || t.box.Files.Exists(file):
		citation, err := cite.Parse(v.Path, v.Lines, v.Snippet)
		if err == nil {
			err = citation.Check(t.box.Files)
		}
		return Observation{Path: citation.Path, Lines: citation.Lines(), Snippet: plain.Head(citation.Snippet, 1000)}, err
	case !strings.Contains(t.Brief, path.Base(file)):
		return Observation{}, fmt.Errorf("%s does not exist, but the task does not name it; show the gap with a command", plain.Line(file, 200))
	}
	return Observation{Text: file + " does not exist", Path: file}, nil
}

// assess adds what a ruling on one criterion comes to. An approval without proof only leaves the criterion unknown.
func (t *activeTurn) assess(report *Report, text, reason string, r ruling) {
	assessed := evidence.Criterion{Text: text, Status: evidence.Unknown, Reason: t.Role + ": " + cmp.Or(reason, r.proof.Text, "it gave no reason")}
	switch about := fmt.Sprintf("%q", plain.Line(text, 100)); {
	case r.flaw == nil:
		assessed.Status, assessed.Evidence = r.status, cmp.Or(string(r.proof.Evidence), strings.TrimSuffix(r.proof.Path+":"+r.proof.Lines, ":"))
	case r.status == evidence.Met:
		assessed.Reason = fmt.Sprintf("the %s calls it met, with no command that shows it", t.Role)
	case r.status == evidence.Unmet:
		assessed.Reason = fmt.Sprintf("the %s doubts it, without proof: %s", t.Role, reason)
		report.leaveOpen("the %s doubts %s, without proof: %s", t.Role, about, reason)
	default:
		assessed.Reason = fmt.Sprintf("the %s gave no verdict on it", t.Role)
		report.leaveOpen("the %s gave no verdict on %s", t.Role, about)
	}
	if report.Assessed = append(report.Assessed, assessed); r.is(evidence.Unmet) {
		report.Findings = append(report.Findings, r.proof.placed(finding.Unmet(text, assessed.Reason)))
	}
}

// conclude adds the verdict on the whole, which may rest on the proof of its parts. It returns the flaw if it does not count.
func (t *activeTurn) conclude(report *Report, r ruling) (flaw error) {
	isMet := func(c evidence.Criterion) bool { return c.Status == evidence.Met }
	listed := t.config.Team.Roles[t.Role].Tools
	// A verifier that flow.yml leaves without commands can only read.
	mayRun := listed == nil || slices.Contains(listed, t.box.Command().Name)
	switch summary := plain.Line(report.Summary, 600); {
	case slices.ContainsFunc(report.Findings, finding.Rejects), r.is(evidence.Met):
		return nil
	case r.status == evidence.Met && (!mayRun || slices.ContainsFunc(report.Assessed, isMet)):
		return nil
	case r.is(evidence.Unmet):
		blocked := evidence.Finding{Code: finding.ReviewBlocked, Verdict: evidence.Rejected, Message: t.Role + ": " + summary}
		report.Findings = append(report.Findings, r.proof.placed(blocked))
	case r.status == evidence.Met:
		report.leaveOpen("the %s calls the task done, with no command that shows it", t.Role)
	case r.status == "":
		report.leaveOpen("the %s gave no verdict: %s", t.Role, summary)
	default:
		report.leaveOpen("the %s has a doubt that it did not prove: %s", t.Role, summary)
	}
	return r.flaw
}

// leaveOpen keeps the work from being verified, and does not blame it.
func (r *Report) leaveOpen(format string, args ...any) {
	r.Findings = append(r.Findings, evidence.Finding{Code: finding.ReviewInconclusive, Verdict: evidence.Unverified, Message: fmt.Sprintf(format, args...)})
}
