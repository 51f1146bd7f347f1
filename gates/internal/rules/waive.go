package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// keyed gives a finding the key by which it is known again. What a person accepts is this edit of
// this check, so the key covers the edit and not the line or the evidence.
func keyed(found evidence.Finding) evidence.Finding {
	if found.Key == "" {
		identity := []string{found.Code, found.Gate, found.Test, found.File, found.After}
		if found.Test == "" {
			identity = append(identity, found.Message)
		}
		found.Key = facts.KeyOf(identity...)
	}
	return found
}

// noNewFailures goes before an old failure, unless a new one stands beside it.
const noNewFailures = "no new failures: "

// sortFindings separates the findings that stand from those that a person has set aside. The verdict is settled
// by any that rejects, but for a false claim: the agent is also to hear of its cause, which may take a run to find.
func (r *review) sortFindings() (open, waived []evidence.Finding, settled bool) {
	open = []evidence.Finding{}
	seen, bare := map[string]bool{}, map[int]string{}
	for _, out := range append([]*output{{findings: r.Findings}}, r.outputs...) {
		open = slices.Grow(open, len(out.findings))
		for _, found := range out.findings {
			message := found.Message
			if out.rule == nil {
				// A caller's finding cannot waive itself.
				found.Waiver = ""
			} else if found.Code == finding.OldFailure {
				found.Message = noNewFailures + message
			}
			if found = keyed(found); seen[found.Key+string(found.Verdict)] {
				continue
			}
			seen[found.Key+string(found.Verdict)] = true
			if found.Waiver = cmp.Or(found.Waiver, r.waiverFor(found)); found.Waiver != "" {
				waived = append(waived, found)
				continue
			}
			bare[len(open)], open = message, append(open, found)
			settled = settled || finding.Rejects(found) && out.rule != claimsRule
		}
	}
	if slices.ContainsFunc(open, finding.Red.Has) {
		for i := range open {
			open[i].Message = bare[i]
		}
	}
	return open, waived, settled
}

func (r *review) waiverFor(found evidence.Finding) string {
	if accepted, ok := r.Accepted[found.Key]; ok {
		return accepted
	}
	if slices.ContainsFunc(r.Allowed, func(s config.Selector) bool { return r.selects(s, found) }) {
		return "allowed by the task"
	}
	for _, waiver := range r.Waivers {
		if !r.selects(waiver.Selector, found) {
			continue
		} else if r.Today <= waiver.Expires {
			return fmt.Sprintf("until %s: %s", waiver.Expires, waiver.Reason)
		}
		r.note("the waiver %q expired on %s", waiver.Reason, waiver.Expires)
	}
	return ""
}

// askedBy is the waiver of a finding that the person's own words asked for.
func askedBy(quote string) string {
	return fmt.Sprintf("asked for by the task: %q", plain.Line(quote, 200))
}

func (r *review) selects(s config.Selector, found evidence.Finding) bool {
	if s.Any != "" {
		return slices.ContainsFunc([]config.Selector{{Code: strings.ToUpper(s.Any)}, {Test: s.Any}, {Gate: s.Any}, {File: s.Any}},
			func(one config.Selector) bool { return r.selects(one, found) })
	}
	// Setting a gate aside does not make a false report about it true.
	if s.Code == "" && found.Code == finding.ClaimContradicted {
		return false
	}
	return (s.Code == "" || s.Code == found.Code) && (s.Gate == "" || s.Gate == found.Gate) &&
		(s.File == "" || found.File != "" && config.Match([]string{s.File}, found.File)) &&
		(s.Test == "" || found.Test != "" && selectsTest(r.testPattern(s.Test), found))
}

// testPattern takes a name with or without its file and its groups, and covers its subtests. It is nil for a name that is not text.
func testPattern(name string) *regexp.Regexp {
	pattern, _ := regexp.Compile(`(?:^|::|[./] ?|> )` + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, `.*`) + `(?:$|[/\[]| [>(])`)
	return pattern
}

func selectsTest(pattern *regexp.Regexp, found evidence.Finding) bool {
	return pattern != nil && (pattern.MatchString(found.Test) || pattern.MatchString(found.File+"::"+found.Test))
}
