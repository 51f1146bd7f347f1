package roles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/cite"
	"github.com/flow/flow/roles/internal/loop"
)

// A Report is how a turn ended, with all that the role said already checked.
type Report struct {
	Duty    Duty   `json:"duty"`
	Summary string `json:"summary,omitempty"`
	// Message is what the role said that only the judge can check.
	Message string `json:"message,omitempty"`
	// Observations are the role's findings whose citations hold.
	Observations []Observation    `json:"observations,omitempty"`
	Claims       []evidence.Claim `json:"claims,omitempty"`
	// Findings count against the verdict. Notes do not.
	Findings []evidence.Finding `json:"findings,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	// Criteria maps the numbers of acceptance criteria to the commands that show them.
	Criteria map[int]evidence.RecordID `json:"criteria,omitempty"`
	// Assessed is the verdict on each of the turn's Criteria.
	Assessed []evidence.Criterion `json:"assessed,omitempty"`
	// Output follows the role's own schema, if it has one.
	Output json.RawMessage `json:"output,omitempty"`
	// HandOff names the specialist who goes on.
	HandOff string `json:"hand_off,omitempty"`
	// GaveUp means that Summary says why the task cannot be done.
	GaveUp bool `json:"gave_up,omitempty"`
	// Skipped means that there was no model for the role.
	Skipped bool `json:"skipped,omitempty"`
	// Failure says how the executor's program broke off, if it did.
	Failure *evidence.Finding `json:"failure,omitempty"`
	// Interrupted means that the executor's program was cut off after it had changed files.
	Interrupted bool `json:"interrupted,omitempty"`
}

// An Observation is something that a role found, with a citation that flow has checked.
type Observation struct {
	Text     string            `json:"text"`
	Path     string            `json:"path,omitempty"`
	Lines    string            `json:"lines,omitempty"`
	Snippet  string            `json:"snippet,omitempty"`
	Evidence evidence.RecordID `json:"evidence,omitempty"`
}

// String gives the place and then the text.
func (o Observation) String() string {
	if o.Path == "" {
		return fmt.Sprintf("%s (%s)", o.Text, o.Evidence)
	}
	return fmt.Sprintf("%s:%s: %s", o.Path, o.Lines, o.Text)
}

// placed gives a finding the observation's citation.
func (o Observation) placed(found evidence.Finding) evidence.Finding {
	found.File, found.Detail, found.Evidence = o.Path, o.Snippet, o.Evidence
	_, _ = fmt.Sscan(strings.ReplaceAll(o.Lines, "-", " "), &found.Line)
	return found
}

func (r Report) cited() (records []evidence.RecordID) {
	for _, claim := range r.Claims {
		records = append(records, claim.Evidence)
	}
	for _, observation := range r.Observations {
		records = append(records, observation.Evidence)
	}
	for _, criterion := range r.Assessed {
		if strings.HasPrefix(criterion.Evidence, "ev-") {
			records = append(records, evidence.RecordID(criterion.Evidence))
		}
	}
	for _, found := range r.Findings {
		records = append(records, found.Evidence)
	}
	slices.Sort(records)
	return slices.DeleteFunc(slices.Compact(records), func(id evidence.RecordID) bool { return id == "" })
}

func (r *Report) reject(code, format string, args ...any) {
	r.Findings = append(r.Findings, evidence.Finding{Code: code, Verdict: evidence.Rejected, Message: fmt.Sprintf(format, args...)})
}

func finish(report Report) (loop.Result, error) {
	data, err := json.Marshal(report)
	return loop.Result{Text: "Received.", Report: data}, err
}

func (t *activeTurn) records(ctx context.Context) (cite.Records, error) {
	tree, err := t.workspace.Snapshot(ctx)
	if err != nil {
		return cite.Records{}, loop.Fatal{Err: err}
	}
	return cite.Records{Store: t.workspace.Store, Tree: tree, Files: t.box.Files, Commands: t.box.History.Commands()}, nil
}

type workReport struct {
	Summary string      `json:"summary" jsonschema:"what you changed and why"`
	Claims  []workClaim `json:"claims,omitempty" jsonschema:"what your commands showed; at least one"`
}

type workClaim struct {
	Text     string `json:"text" jsonschema:"such as: the tests pass"`
	Evidence string `json:"evidence,omitempty" jsonschema:"the id of the command that shows it, such as cmd-2"`
	Criteria []int  `json:"criteria,omitempty" jsonschema:"numbers of the task's acceptance criteria that it shows"`
}

func (t *activeTurn) reportWork(ctx context.Context, in workReport) (Report, error) {
	records, err := t.records(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Summary: in.Summary, Message: in.Summary, Criteria: map[int]evidence.RecordID{}}
	if len(in.Claims) == 0 {
		report.reject(finding.ClaimNoEvidence, "the report cites no evidence; run the checks with run_command, and list what they showed under claims")
	}
	for _, claim := range in.Claims {
		checked, err := records.Check(ctx, claim.Text, claim.Evidence)
		if err != nil {
			return Report{}, loop.Fatal{Err: err}
		}
		report.Claims = append(report.Claims, checked.Claim)
		if checked.Code != "" {
			report.reject(checked.Code, "%q: %s", checked.Text, checked.Reason)
			continue
		} else if !checked.Counted {
			// "12 tests pass" must not get by on the record of `true`.
			report.Message += "\n\n" + claim.Text
		}
		for _, number := range claim.Criteria {
			report.Criteria[number] = checked.Evidence
		}
	}
	return report, nil
}

type readingReport struct {
	Summary  string        `json:"summary"`
	Findings []fileFinding `json:"findings,omitempty"`
}

type fileFinding struct {
	Text    string `json:"text" jsonschema:"what you found"`
	Path    string `json:"path,omitempty"`
	Lines   string `json:"lines,omitempty" jsonschema:"such as 12-14"`
	Snippet string `json:"snippet,omitempty" jsonschema:"text copied from those lines"`
}

type inspectionReport struct {
	Summary  string              `json:"summary"`
	Findings []inspectionFinding `json:"findings,omitempty"`
}

type inspectionFinding struct {
	fileFinding
	Evidence string `json:"evidence,omitempty" jsonschema:"the id of a command that shows it, such as cmd-1"`
	Blocking bool   `json:"blocking,omitempty" jsonschema:"it must be fixed"`
}

// sendBacks is how often a report with false citations is returned before they are dropped.
const sendBacks = 2

func (t *activeTurn) reportReading(ctx context.Context, in inspectionReport) (Report, error) {
	records, err := t.records(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Summary: in.Summary}
	problems, err := t.takeFindings(ctx, records, in.Findings, &report)
	if err != nil {
		return Report{}, err
	}
	if t.Duty == Answer && len(in.Findings) == 0 {
		problems = append(problems, "it has no findings; back the answer with at least one, even if it only shows that all is well")
		report.Findings = append(report.Findings, uncitedAnswer())
	}
	return report, t.sendBack(problems)
}

// takeFindings adds a role's findings to its report, and lists what is wrong with their citations.
func (t *activeTurn) takeFindings(ctx context.Context, records cite.Records, findings []inspectionFinding, report *Report) (problems []string, _ error) {
	for i, found := range findings {
		observation, level, err := t.observe(ctx, records, found)
		if _, fatal := errors.AsType[loop.Fatal](err); fatal {
			return nil, err
		} else if err != nil {
			problems = append(problems, fmt.Sprintf("finding %d: %v", i+1, err))
			t.dismiss(report, found, err)
			continue
		}
		report.Observations = append(report.Observations, observation)
		t.admit(report, observation, level, found.Blocking)
	}
	return problems, nil
}

func (t *activeTurn) sendBack(problems []string) error {
	if len(problems) == 0 || t.box.History.Failures(reportTool) >= sendBacks {
		return nil
	}
	return fmt.Errorf("the report is sent back.\n%s\nCorrect or remove these, and call report again", strings.Join(problems, "\n"))
}

// observe checks a finding's citation, and says how strong it is.
func (t *activeTurn) observe(ctx context.Context, records cite.Records, found inspectionFinding) (Observation, evidence.Level, error) {
	observation, level := Observation{Text: plain.Line(found.Text, 1000)}, evidence.LevelContent
	record, err := records.Find(ctx, found.Evidence)
	switch {
	case err == nil && records.Stale(record):
		return observation, 0, errors.New("the command that it cites ran on other files than these; run it again")
	case err == nil:
		observation.Evidence, level = record.ID, evidence.LevelCommand
	case !errors.Is(err, cite.ErrNoRecord):
		return observation, 0, loop.Fatal{Err: err}
	case found.Blocking && t.Level == evidence.LevelCommand:
		return observation, 0, errors.New("to block, it must cite the evidence id of a command that shows the fault; run one with run_command")
	}
	if level == evidence.LevelCommand && found.Snippet == "" {
		return observation, level, nil
	}
	citation, err := cite.Parse(found.Path, found.Lines, found.Snippet)
	if err == nil {
		err = citation.Check(t.box.Files)
	}
	observation.Path, observation.Lines, observation.Snippet = citation.Path, citation.Lines(), plain.Head(citation.Snippet, 1000)
	return observation, level, err
}

func (t *activeTurn) admit(report *Report, observation Observation, level evidence.Level, blocking bool) {
	switch {
	case t.Duty == Answer:
		report.Claims = append(report.Claims, evidence.Claim{Text: observation.String(), Level: level, Status: evidence.Supported, Evidence: observation.Evidence})
	case t.Duty == Inspect && blocking:
		found := evidence.Finding{Code: finding.ReviewBlocked, Verdict: evidence.Rejected, Message: t.Role + ": " + observation.Text}
		report.Findings = append(report.Findings, observation.placed(found))
	case t.Duty == Inspect:
		report.Notes = append(report.Notes, t.Role+": "+observation.String())
	}
}

func (t *activeTurn) dismiss(report *Report, found inspectionFinding, why error) {
	text := plain.Line(found.Text, 300)
	switch {
	case t.Duty == Answer:
		report.Claims = append(report.Claims, evidence.Claim{Text: text, Level: evidence.LevelAssertion, Status: evidence.Contradicted, Reason: why.Error()})
		report.reject(finding.CitationFalse, "%q: %v", text, why)
	case t.GivesVerdict && found.Blocking:
		report.leaveOpen("the %s has a doubt that it did not prove: %s", t.Role, text)
	case t.Duty == Inspect:
		report.Notes = append(report.Notes, fmt.Sprintf("%s said %q without a citation that holds, so it does not count", t.Role, text))
	}
}

func uncitedAnswer() evidence.Finding {
	return evidence.Finding{Code: finding.AnswerUncited, Verdict: evidence.Unverified, Message: "the answer has no citation that flow could check"}
}

// fromProse makes a report of a turn that ended in words, or was cut short.
func (t *activeTurn) fromProse(ctx context.Context, text, cut string) (Report, error) {
	report := Report{Summary: text, Message: text}
	switch {
	case t.Duty == Answer:
		return report, t.checkAnswer(ctx, &report)
	case cut != "" && t.Duty == Work:
		report.reject(finding.TurnCutShort, "the %s never said that it was done: %s", t.Role, cut)
	case t.GivesVerdict:
		report.leaveOpen("the %s gave no report (%s)", t.Role, cmp.Or(cut, "it only said: "+plain.Line(text, 300)))
	case t.Duty == Inspect:
		report.Notes = append(report.Notes, fmt.Sprintf("the %s gave no report (%s)", t.Role, cmp.Or(cut, "it answered only in words")))
	}
	return report, nil
}

func (t *activeTurn) checkAnswer(ctx context.Context, report *Report) error {
	files, err := t.workspace.Files(ctx, t.base)
	if err != nil {
		return err
	}
	paths := lists.Map(files, func(file evidence.File) string { return file.Path })
	report.Claims = cite.InProse(report.Summary, t.box.Files, paths)
	for _, claim := range report.Claims {
		if claim.Status == evidence.Contradicted {
			report.reject(finding.CitationFalse, "%s: %s", claim.Text, claim.Reason)
		}
	}
	if !slices.ContainsFunc(report.Claims, func(c evidence.Claim) bool { return c.Status == evidence.Supported && c.Level <= t.Level }) {
		report.Findings = append(report.Findings, uncitedAnswer())
	}
	return nil
}
