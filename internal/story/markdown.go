package story

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

// GitHub refuses a comment of more than 65,536 characters.
const (
	commentLimit = 60_000
	outputBudget = 24_000
	outputShown  = 4000
	listed       = 20
)

// A page is Markdown in which foreign text stays text. It takes whole blocks until it is full.
type page struct {
	strings.Builder
	full bool
}

func (p *page) add(format string, args ...any) {
	block := fmt.Sprintf(format, args...) + "\n\n"
	if p.Len()+len(block) <= commentLimit {
		p.WriteString(block)
	} else if !p.full {
		p.full = true
		p.WriteString("Some parts were left out for length; `--json` has all.\n\n")
	}
}

// table takes rows whose cells are Markdown already.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{"| " + strings.Join(header, " | ") + " |", strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows[:min(len(rows), 2*listed)] {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	if p.add("%s", strings.Join(lines, "\n")); len(rows) > 2*listed {
		p.add("… and %d more.", len(rows)-2*listed)
	}
}

// text makes one line that is no markup, and that mentions, links and closes nothing.
func text(foreign string, limit int) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(strings.ReplaceAll(plain.Line(foreign, limit), "://", ":\u200b//"), "www.", "www\u200b.") {
		switch {
		case r == '@' || r == '#':
			// GitHub looks for mentions after it has undone escapes.
			fmt.Fprintf(&out, "&#%d;&#8203;", r)
		case strings.ContainsRune("<>&|\\`*_[]~$", r):
			fmt.Fprintf(&out, "&#%d;", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// code is an inline span, which is also safe in a table's cell.
func code(foreign string, limit int) string {
	if line := plain.Line(foreign, limit); line == "" {
		return ""
	} else if !strings.ContainsAny(line, "`|\\") {
		return "`" + line + "`"
	}
	return "<code>" + text(foreign, limit) + "</code>"
}

// fenced is a block whose fence is longer than any inside it.
func fenced(language, foreign string) string {
	content, fence := strings.Trim(plain.Text(foreign), "\n"), "```"
	for strings.Contains(content, fence) {
		fence += fence
	}
	return fence + language + "\n" + content + "\n" + fence
}

func marked(outcome evidence.Outcome) string {
	mark := map[evidence.Outcome]string{evidence.Passed: "✅", evidence.Failed: "❌"}[outcome]
	return cmp.Or(mark, "⚠️") + " " + text(Words(outcome), 20)
}

func (p *page) heading(s Story) {
	titles := map[evidence.Verdict]string{evidence.Verified: "✅ flow: verified", evidence.Rejected: "❌ flow: rejected"}
	if s.Decided {
		p.add("## %s", cmp.Or(titles[s.Verdict], "⚠️ flow: unverified"))
	} else {
		p.add("## flow: %s %s", text(s.Kind, 20), text(string(s.Status), 20))
	}
	if s.Summary != "" {
		p.add("**Why:** %s", text(s.Summary, 600))
	}
	if brief := proof.Brief(s.Proof); brief != "" {
		p.add("**Proof:** %s", text(brief, 600))
	}
	if counts := proof.Criteria(s.Criteria); counts != "" {
		p.add("**Criteria:** %s", text(counts, 100))
	}
	if s.Title != "" {
		p.add("**Task:** %s", text(s.Title, 200))
	}
}

// Markdown is the story as a comment on a pull request, with the command and the output of each gate.
func (s Story) Markdown(ctx context.Context, store *evidence.Store) (string, error) {
	p := &page{}
	if p.heading(s); s.Question != "" {
		p.add("The run waits for an answer:\n\n%s", fenced("text", plain.Head(s.Question, 3000)))
	}
	p.table([]string{"Gate", "Outcome", "Tests", "Time", "Command"}, lists.Map(s.Gates, func(gate evidence.GateResult) []string {
		return []string{text(gate.Name, 60), marked(gate.Outcome), gate.Totals(), Took(gate), code(gate.Command, 120)}
	}))
	p.table([]string{"State check", "Outcome", "Expected", "Observed"}, lists.Map(s.State, func(check evidence.StateResult) []string {
		observed := strings.TrimSpace(code(check.Observed, 200) + " " + text(check.Problem, 200))
		return []string{text(check.Name, 80), marked(check.Outcome), code(check.Expected, 200), observed}
	}))
	p.findings(s.Result)
	p.exam(s.Exam)
	p.gaps(s.Proof)
	claims := byDoubt(s.Claims, func(c evidence.Claim) evidence.ClaimStatus { return c.Status })
	p.table([]string{"Claim", "Status", "What flow saw"}, lists.Map(claims, func(c evidence.Claim) []string {
		return []string{text(c.Text, 200), text(string(c.Status), 20), strings.TrimSpace(text(c.Reason, 200) + " " + code(string(c.Evidence), 20))}
	}))
	p.remarks(s)
	if err := p.outputs(ctx, store, s); err != nil {
		return "", err
	}
	p.steps(s)
	about := fmt.Sprintf("%s %s", text(s.Kind, 20), code(string(s.ID), 20))
	if s.Base != "" {
		about += fmt.Sprintf(", base %s, tree %s", code(s.Base.Short(), 20), code(s.Tree.Short(), 20))
	}
	return p.String() + "<sub>" + about + "</sub>\n", nil
}

// Took says how long a gate ran.
func Took(gate evidence.GateResult) string {
	if gate.Cached {
		return "reused"
	} else if gate.ExitCode < 0 {
		return ""
	}
	return plain.Duration(time.Duration(gate.DurationMS) * time.Millisecond)
}

func (p *page) findings(result evidence.Result) {
	for i, finding := range result.Findings {
		if i == listed {
			p.add("… and %d more findings.", len(result.Findings)-i)
			break
		}
		block := code(finding.Code, 40) + " " + text(finding.Message, 400)
		if finding.File != "" && finding.Line > 0 {
			block += " at " + code(fmt.Sprintf("%s:%d", finding.File, finding.Line), 200)
		}
		if detail := plain.Ends(finding.Detail, 800); i < 5 && strings.TrimSpace(detail) != "" {
			block += "\n\n" + fenced("text", detail)
		}
		if i < 5 && finding.Before+finding.After != "" {
			block += "\n\n" + fenced("diff", prefixAll("- ", plain.Head(finding.Before, 800))+prefixAll("+ ", plain.Head(finding.After, 800)))
		}
		p.add("%s", block)
	}
	for _, finding := range result.Waived[:min(len(result.Waived), listed)] {
		p.add("Waived (%s): %s %s", text(finding.Waiver, 200), code(finding.Code, 40), text(finding.Message, 300))
	}
}

func (p *page) exam(held *evidence.Exam) {
	if held == nil {
		return
	}
	p.add("**Exam** %s", text(exam.Cost(held), 200))
	p.table([]string{"Test of the exam", "Status", "About"}, lists.Map(held.Tests, func(test evidence.ExamTest) []string {
		return []string{code(test.Name, 100), text(string(test.Status), 20), text(exam.About(test), 300)}
	}))
}

func (p *page) gaps(of *evidence.Proof) {
	gaps, left := proof.Gaps(of, listed/2)
	p.table([]string{"Not shown by the tests", "Where", "Detail"}, lists.Map(gaps, func(gap proof.Gap) []string {
		return []string{gap.Kind, code(gap.Place, 200), text(gap.Detail, 300)}
	}))
	if left > 0 {
		p.add("… and %d more.", left)
	}
}

func prefixAll(prefix, foreign string) (block string) {
	for line := range strings.Lines(plain.Text(foreign)) {
		block += prefix + strings.TrimRight(line, "\n") + "\n"
	}
	return block
}

func (p *page) remarks(s Story) {
	p.table([]string{"Acceptance criterion", "Status", "Evidence"}, lists.Map(s.Criteria, func(c evidence.Criterion) []string {
		mark := cmp.Or(map[evidence.CriterionStatus]string{evidence.Met: "✅", evidence.Unmet: "❌"}[c.Status], "⚠️")
		return []string{text(c.Text, 200), mark + " " + text(string(c.Status), 10), strings.TrimSpace(text(c.Reason, 200) + " " + code(c.Evidence, 100))}
	}))
	for _, line := range ProgressLines(s.Progress, func(tests []string) string { return text(plain.List(tests, 10), 1000) }) {
		p.add("%s", line)
	}
	for _, note := range s.Notes[:min(len(s.Notes), listed)] {
		p.add("Note: %s", text(note, 300))
	}
}

// ProgressLines names the tests that show the work, each kind as one list. It says nothing if they are not known.
func ProgressLines(progress *evidence.TestProgress, list func(tests []string) string) (lines []string) {
	if progress == nil {
		return nil
	} else if len(progress.Fixed)+len(progress.New) == 0 {
		return []string{"No test is new, and none went from red to green."}
	}
	if len(progress.Fixed) > 0 {
		lines = append(lines, "Red to green: "+list(progress.Fixed))
	}
	if len(progress.New) > 0 {
		lines = append(lines, "New tests: "+list(progress.New))
	}
	return lines
}

func (p *page) outputs(ctx context.Context, store *evidence.Store, s Story) error {
	shown := s.Gates
	if s.Kind == "exec" {
		for _, record := range s.Records {
			shown = append(shown, evidence.GateResult{Name: "output", Evidence: record.ID})
		}
	}
	for _, gate := range shown {
		record, ok := s.Record(gate.Evidence)
		if !ok {
			continue
		}
		output, err := store.Excerpt(ctx, record, min(outputShown, outputBudget/len(shown)))
		if errors.Is(err, evidence.ErrNotFound) {
			output = "[the output is no longer in the store]"
		} else if err != nil {
			return err
		}
		command, open := record.Command, ""
		if record.Dir != "." {
			command = "cd " + plain.Quote(record.Dir) + " && " + command
		}
		if gate.Outcome != evidence.Passed {
			open = " open"
		}
		p.add("<details%s><summary>%s: %s, %s</summary>\n\n%s\n\n</details>", open, text(gate.Name, 60), Ending(record), text(string(record.ID), 20),
			fenced("console", "$ "+plain.Head(command, 1000)+"\n"+output))
	}
	return nil
}

// Ending says how a command ended.
func Ending(record evidence.Record) string {
	switch {
	case record.TimedOut:
		return "timed out"
	case record.Interrupted:
		return "interrupted"
	}
	return fmt.Sprintf("exit %d", record.ExitCode)
}

func (p *page) steps(s Story) {
	if len(s.Steps) < 2 {
		return
	}
	inner := &page{}
	inner.table([]string{"Step", "Role", "Result", "Evidence"}, lists.Map(s.Steps, func(step Step) []string {
		var ids []string
		for _, id := range step.Evidence {
			ids = append(ids, code(string(id), 20))
		}
		result := step.Result
		if step.Verdict != "" {
			result = string(step.Verdict) + ": " + result
		}
		return []string{fmt.Sprint(step.Number), text(step.Role, 40), text(result, 200), plain.List(ids, 4)}
	}))
	p.add("<details><summary>%s</summary>\n\n%s</details>", plain.Count(len(s.Steps), "step"), inner.String())
}
