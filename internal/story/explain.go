package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles"
)

// An Explanation sets each claim of a run beside its source and what was decided of it. It is what `flow explain --json` prints.
type Explanation struct {
	Schema  int              `json:"schema"`
	ID      evidence.RunID   `json:"id"`
	Verdict evidence.Verdict `json:"verdict,omitempty"`
	Summary string           `json:"summary"`
	Proof   *evidence.Proof  `json:"proof,omitempty"`
	// Claims has those without support first.
	Claims    []SourcedClaim `json:"claims"`
	Decisions []Decision     `json:"decisions"`
	// Sources are the records that the claims and the decisions cite.
	Sources []evidence.Record `json:"sources"`

	story Story
}

// A SourcedClaim is one thing that an agent said.
type SourcedClaim struct {
	evidence.Claim
	Step    int    `json:"step"`
	Role    string `json:"role"`
	Attempt int    `json:"attempt,omitempty"`
	// Source is the command or the place in a file. It is empty if the claim rests on nothing.
	Source string `json:"source"`
}

// A Decision is one verdict, with the findings or the passes that it rests on.
type Decision struct {
	Step    int              `json:"step,omitempty"`
	Attempt int              `json:"attempt,omitempty"`
	Verdict evidence.Verdict `json:"verdict"`
	Summary string           `json:"summary"`
	Reasons []Reason         `json:"reasons"`
}

// A Reason is a finding or, under a verdict of verified, a check that passed.
type Reason struct {
	Code     string            `json:"code,omitempty"`
	Text     string            `json:"text"`
	Source   string            `json:"source"`
	Evidence evidence.RecordID `json:"evidence,omitempty"`
}

// Explain covers every attempt, since a false claim in an early one is worth knowing.
func (s Story) Explain() Explanation {
	e := Explanation{Schema: 1, ID: s.ID, Verdict: s.Verdict, Summary: s.Summary, Proof: s.Proof, Claims: []SourcedClaim{}, Decisions: []Decision{}, Sources: []evidence.Record{}, story: s}
	// The judge checks the words of the last role that worked before it.
	speaker := Step{Role: cmp.Or(s.Agent, "agent")}
	for _, step := range s.Steps {
		if step.Role != roleJudge && step.Role != roleFlow && step.Role != rolePerson {
			speaker = step
		}
		for _, observation := range step.Observations {
			e.addClaim(step, step.Number, observed(observation), strings.Trim(observation.Path+":"+observation.Lines, ":"))
		}
		for _, claim := range step.Claims {
			e.addClaim(speaker, cmp.Or(speaker.Number, step.Number), claim, "")
		}
		if step.Verdict != "" {
			e.Decisions = append(e.Decisions, e.decision(step))
		}
	}
	n := len(e.Decisions)
	lastIsFinal := n > 0 && e.Decisions[n-1].Verdict == s.Verdict && len(s.Findings) <= len(e.Decisions[n-1].Reasons)
	if s.Decided && !lastIsFinal {
		e.Decisions = append(e.Decisions, e.decision(Step{Verdict: s.Verdict, Result: s.Summary, Findings: s.Findings}))
	}
	e.Claims = byDoubt(e.Claims, func(c SourcedClaim) evidence.ClaimStatus { return c.Status })
	return e
}

// observed is a finding whose citation flow checked when the role reported it.
func observed(o roles.Observation) evidence.Claim {
	claim := evidence.Claim{Text: o.Text, Status: evidence.Supported, Evidence: o.Evidence}
	switch {
	case o.Evidence != "":
		claim.Level, claim.Reason = evidence.LevelCommand, "flow ran the cited command"
	case o.Snippet != "":
		claim.Level, claim.Reason = evidence.LevelContent, "the quoted lines are there"
	case o.Path != "":
		claim.Level, claim.Reason = evidence.LevelPath, "the path exists"
	default:
		claim.Level, claim.Status, claim.Reason = evidence.LevelAssertion, evidence.Unsupported, "it cites nothing"
	}
	return claim
}

// addClaim adds a claim, or replaces its status from when it was reported with the judge's.
func (e *Explanation) addClaim(by Step, number int, claim evidence.Claim, place string) {
	sourced := SourcedClaim{Claim: claim, Step: number, Role: by.Role, Attempt: by.Attempt, Source: cmp.Or(e.source(claim.Evidence), place)}
	aboutFiles := claim.Level == evidence.LevelContent || claim.Level == evidence.LevelPath
	if sourced.Source == "" && claim.Status != evidence.Unsupported && aboutFiles {
		sourced.Source = "the files"
	}
	if i := slices.IndexFunc(e.Claims, func(c SourcedClaim) bool { return c.Text == claim.Text && c.Attempt == by.Attempt }); i < 0 {
		e.Claims = append(e.Claims, sourced)
	} else {
		e.Claims[i].Claim, e.Claims[i].Source = claim, cmp.Or(sourced.Source, e.Claims[i].Source)
	}
}

func (e *Explanation) source(id evidence.RecordID) string {
	record, ok := e.story.Record(id)
	if !ok {
		return ""
	} else if !slices.ContainsFunc(e.Sources, func(r evidence.Record) bool { return r.ID == id }) {
		e.Sources = append(e.Sources, record)
	}
	return fmt.Sprintf("%s: %s (%s)", record.ID, plain.Line(record.Command, 120), Ending(record))
}

func (e *Explanation) decision(step Step) Decision {
	d := Decision{Step: step.Number, Attempt: step.Attempt, Verdict: step.Verdict, Summary: step.Result, Reasons: []Reason{}}
	for _, finding := range step.Findings {
		d.Reasons = append(d.Reasons, Reason{finding.Code, finding.Message, cmp.Or(e.source(finding.Evidence), finding.File), finding.Evidence})
	}
	if step.Verdict != evidence.Verified {
		return d
	}
	for _, check := range step.Checks {
		if gate := check.Gate; check.Name == "" {
			d.Reasons = append(d.Reasons, Reason{Text: strings.TrimSuffix(gate.Name+" "+Words(gate.Outcome)+": "+gate.Totals(), ": "), Source: e.source(gate.Evidence), Evidence: gate.Evidence})
		}
	}
	for _, check := range step.State {
		d.Reasons = append(d.Reasons, Reason{Text: check.Name + " " + Words(check.Outcome), Source: check.Query})
	}
	return d
}

// byDoubt puts what is unsupported first, then what is contradicted.
func byDoubt[T any](claims []T, status func(T) evidence.ClaimStatus) []T {
	order := []evidence.ClaimStatus{evidence.Unsupported, evidence.Contradicted, evidence.Supported}
	sorted := append([]T{}, claims...)
	slices.SortStableFunc(sorted, func(a, b T) int { return slices.Index(order, status(a)) - slices.Index(order, status(b)) })
	return sorted
}

// Who names the speaker of a claim.
func (c SourcedClaim) Who() string {
	if c.Attempt == 0 {
		return c.Role
	}
	return fmt.Sprintf("%s, attempt %d", c.Role, c.Attempt)
}

// When names a decision's place in the run.
func (d Decision) When() string {
	switch {
	case d.Step == 0:
		return "at the end"
	case d.Attempt == 0:
		return fmt.Sprintf("step %d", d.Step)
	}
	return fmt.Sprintf("step %d, attempt %d", d.Step, d.Attempt)
}

// Markdown is the explanation as a comment on a pull request.
func (e Explanation) Markdown() string {
	p := &page{}
	p.heading(e.story)
	p.table([]string{"Source", "Claim", "Decision"}, lists.Map(e.Claims, func(claim SourcedClaim) []string {
		return []string{cmp.Or(code(claim.Source, 160), "none"), text(claim.Text, 200) + " (" + text(claim.Who(), 60) + ")",
			"**" + text(string(claim.Status), 20) + "** " + text(claim.Reason, 200)}
	}))
	if len(e.Claims) == 0 {
		p.add("No claim was made that flow can check.")
	}
	for _, decision := range e.Decisions {
		p.add("**%s** (%s)", text(string(decision.Verdict), 20), decision.When())
		p.table([]string{"Source", "Reason"}, lists.Map(decision.Reasons, func(reason Reason) []string {
			return []string{code(reason.Source, 160), strings.TrimSpace(code(reason.Code, 40) + " " + text(reason.Text, 300))}
		}))
	}
	return p.String()
}
