package story

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/prompts"
	"github.com/flow/flow/roles/model"
)

const (
	// The steps and the records each get this many bytes of the prompt.
	sourceBudget = 30_000
	leastShown   = 300
	answerTries  = 3
)

// An Answer is a model's reply to a question about a run. It is what `flow ask --json` prints.
type Answer struct {
	Schema   int            `json:"schema"`
	ID       evidence.RunID `json:"id"`
	Question string         `json:"question"`
	Model    string         `json:"model"`
	Text     string         `json:"answer"`
	// Supported means that there are citations and all of them hold. The reasoning between them is the model's.
	Supported bool       `json:"supported"`
	Citations []Citation `json:"citations"`
}

// A Citation points at "task", "verdict", "step N" or a record.
type Citation struct {
	Source string `json:"source"`
	Quote  string `json:"quote,omitempty"`
	Valid  bool   `json:"valid"`
	// Problem says why it does not hold.
	Problem string `json:"problem,omitempty"`
}

type source struct{ name, text string }

// Ask answers from the run's log alone. An answer whose citations do not hold is sent back twice, and then returned as it is.
func (s Story) Ask(ctx context.Context, store *evidence.Store, asked model.Model, question string) (Answer, error) {
	sources, err := s.sources(ctx, store)
	if err != nil {
		return Answer{}, err
	}
	var prompt strings.Builder
	for _, source := range sources {
		// The margin keeps a source's own text from posing as another source.
		fmt.Fprintf(&prompt, "[%s]\n%s\n", source.name, prefixAll("  ", source.text))
	}
	answer := Answer{Schema: 1, ID: s.ID, Question: mask.Default().String(question), Model: asked.Name()}
	request := model.Request{System: prompts.Get("ask"), Messages: []model.Message{{Role: model.User, Text: prompt.String() + "Question: " + answer.Question}}}
	for range answerTries {
		reply, err := asked.Complete(ctx, request)
		if err != nil {
			return answer, err
		}
		answer.Text = mask.Default().String(strings.TrimSpace(reply.Message.Text))
		answer.Citations = checkCitations(answer.Text, sources)
		objection := objectionTo(answer.Citations)
		if answer.Supported = objection == ""; answer.Supported {
			break
		}
		request.Messages = append(request.Messages, model.Message{Role: model.Assistant, Text: answer.Text + "\n"}, model.Message{Role: model.User, Text: objection})
	}
	return answer, nil
}

func (s Story) sources(ctx context.Context, store *evidence.Store) ([]source, error) {
	verdict := fmt.Sprintf("status: %s\n%s: %s\n", s.Status, s.Verdict, proof.Summary(s.Result)) + describeFindings(slices.Concat(s.Findings, s.Waived)) + strings.Join(s.Notes, "\n")
	sources := []source{{"task", plain.Ends(s.task, 6000)}, {"verdict", plain.Ends(verdict, 8000)}}
	steps := latest(s.Steps, sourceBudget/leastShown)
	for _, step := range steps {
		sources = append(sources, source{fmt.Sprint("step ", step.Number), plain.Ends(describeStep(step), sourceBudget/len(steps))})
	}
	records := latest(s.Records, sourceBudget/leastShown)
	for _, record := range records {
		output, err := store.Excerpt(ctx, record, min(sourceBudget/len(records), 8000))
		if err != nil {
			return nil, err
		}
		sources = append(sources, source{string(record.ID), fmt.Sprintf("$ %s\n%s, on tree %s\n%s", plain.Head(record.Command, 400), Ending(record), record.TreeBefore.Short(), output)})
	}
	for i := range sources {
		sources[i].text = mask.Default().String(plain.Text(sources[i].text))
	}
	return slices.DeleteFunc(sources, func(s source) bool { return strings.TrimSpace(s.text) == "" }), nil
}

func latest[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

func describeStep(step Step) string {
	var text strings.Builder
	fmt.Fprintf(&text, "role: %s, attempt %d\ninput: %s\n", step.Role, step.Attempt, plain.Ends(step.Input, 600))
	for _, action := range step.Actions {
		fmt.Fprintf(&text, "did: %s %s %v\n", action.Tool, action.Subject, action.Evidence)
	}
	for _, check := range step.Checks {
		fmt.Fprintf(&text, "gate %s: %s %s %s %s\n", check.Gate.Name, cmp.Or(proof.Trial(check.Name, check.Gate), string(check.Gate.Outcome)), check.Gate.Totals(), check.Gate.Evidence, check.Name)
	}
	for _, check := range step.State {
		fmt.Fprintf(&text, "state check %s: %s; expected %s, observed %s %s\n", check.Name, check.Outcome, check.Expected, check.Observed, check.Problem)
	}
	for _, observation := range step.Observations {
		fmt.Fprintf(&text, "found: %s\n", observation)
	}
	for _, claim := range step.Claims {
		fmt.Fprintf(&text, "claim %s: %s %s\n", claim.Status, claim.Text, claim.Reason)
	}
	return text.String() + describeFindings(step.Findings) + "result: " + strings.TrimPrefix(string(step.Verdict)+": "+step.Result, ": ")
}

func describeFindings(findings []evidence.Finding) (text string) {
	for _, finding := range findings {
		text += fmt.Sprintf("finding %s: %s %s %s\n%s", finding.Code, finding.Message, finding.Evidence, finding.Waiver, prefixAll("  ", plain.Ends(finding.Detail, 400)))
	}
	return text
}

// citation matches [source], [source: "quote"], and a record's ID on its own.
var citation = lazy.Regexp(`(?is)\[\s*(task|verdict|step\s*\d+|ev-\w+)\s*(?:\]|[:,]\s*["“](.*?)["”]\s*\]|[:,]\s*([^\]]*)\])|\b(ev-[0-9a-f]{4,})\b`)

func checkCitations(answer string, sources []source) []Citation {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	citations := []Citation{}
	for _, match := range citation().FindAllStringSubmatch(answer, -1) {
		c := Citation{Source: squeeze(strings.Replace(strings.ToLower(match[1]+match[4]), "step", "step ", 1)), Quote: squeeze(match[2] + match[3])}
		at := slices.IndexFunc(sources, func(s source) bool { return s.name == c.Source })
		if at < 0 {
			c.Problem = "this run has no such source"
		} else if text := squeeze(sources[at].text); !strings.Contains(text, c.Quote) && !strings.Contains(text, strings.ReplaceAll(c.Quote, `\"`, `"`)) {
			c.Problem = "these words are not there"
		}
		if c.Valid = c.Problem == ""; !slices.Contains(citations, c) {
			citations = append(citations, c)
		}
	}
	return citations
}

func objectionTo(citations []Citation) (objection string) {
	if len(citations) == 0 {
		return `Your answer cites nothing. Answer again, and back each statement as in [verdict: "exact words"].`
	}
	for _, c := range citations {
		if !c.Valid {
			objection += fmt.Sprintf("[%s: %q] does not hold: %s.\n", c.Source, plain.Head(c.Quote, 200), c.Problem)
		}
	}
	if objection == "" {
		return ""
	}
	return objection + "Answer again in full, with words copied exactly from the sources. Drop what you cannot cite."
}

// Standing says in a line how far the answer was checked.
func (a Answer) Standing() string {
	switch {
	case len(a.Citations) == 0:
		return "Unsupported: the answer cites nothing in the log."
	case !a.Supported:
		return "Unsupported: the answer has citations that do not hold."
	}
	return fmt.Sprintf("flow found the answer's %s in the log. The reasoning is the model's.", plain.Count(len(a.Citations), "citation"))
}

// Markdown is the answer as a comment on a pull request.
func (a Answer) Markdown() string {
	p := &page{}
	p.add("**%s**", text(a.Question, 600))
	for paragraph := range strings.SplitSeq(plain.Head(a.Text, 8000), "\n\n") {
		p.add("> %s", text(paragraph, 4000))
	}
	p.table([]string{"Source", "Quote", "Checked"}, lists.Map(a.Citations, func(c Citation) []string {
		if !c.Valid {
			return []string{code(c.Source, 40), code(c.Quote, 300), "❌ " + c.Problem}
		}
		return []string{code(c.Source, 40), code(c.Quote, 300), "✅"}
	}))
	p.add("<sub>%s Run %s, answered by %s.</sub>", a.Standing(), code(string(a.ID), 20), text(a.Model, 80))
	return p.String()
}
