package verdict

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
)

// keyed gives a finding the key by which it is known again. What a person accepts is this edit of
// this check, so the key covers the edit and not the line or the evidence.
func keyed(finding evidence.Finding) evidence.Finding {
	if finding.Key == "" {
		identity := []string{finding.Code, finding.Gate, finding.Test, finding.File, finding.After}
		if finding.Test == "" {
			identity = append(identity, finding.Message)
		}
		finding.Key = KeyOf(identity...)
	}
	return finding
}

// KeyOf makes a finding's key from what identifies it.
func KeyOf(identity ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(identity, "\x00"))))[:16]
}

// waive separates the findings that stand from those that a person has set aside.
func (d *decision) waive() (open, waived []evidence.Finding) {
	open = []evidence.Finding{}
	seen := map[string]bool{}
	for _, finding := range d.findings {
		if finding = keyed(finding); seen[finding.Key+string(finding.Verdict)] {
			continue
		}
		seen[finding.Key+string(finding.Verdict)] = true
		if finding.Waiver = d.waiverFor(finding); finding.Waiver == "" {
			open = append(open, finding)
		} else {
			waived = append(waived, finding)
		}
	}
	return open, waived
}

func (d *decision) waiverFor(finding evidence.Finding) string {
	if accepted, ok := d.Accepted[finding.Key]; ok {
		return accepted
	}
	if slices.ContainsFunc(d.Allowed, func(s config.Selector) bool { return selects(s, finding) }) {
		return "allowed by the task"
	}
	for _, waiver := range d.Waivers {
		if !selects(waiver.Selector, finding) {
			continue
		} else if d.Today <= waiver.Expires {
			return fmt.Sprintf("until %s: %s", waiver.Expires, waiver.Reason)
		}
		d.note("the waiver %q expired on %s", waiver.Reason, waiver.Expires)
	}
	return ""
}

func selects(s config.Selector, finding evidence.Finding) bool {
	if s.Any != "" {
		return slices.ContainsFunc([]config.Selector{{Code: strings.ToUpper(s.Any)}, {Test: s.Any}, {Gate: s.Any}, {File: s.Any}},
			func(one config.Selector) bool { return selects(one, finding) })
	}
	// Setting a gate aside does not make a false report about it true.
	if s.Code == "" && finding.Code == ClaimContradicted {
		return false
	}
	return (s.Code == "" || s.Code == finding.Code) && (s.Gate == "" || s.Gate == finding.Gate) &&
		(s.File == "" || finding.File != "" && config.Match([]string{s.File}, finding.File)) &&
		(s.Test == "" || finding.Test != "" && selectsTest(s.Test, finding))
}

// selectsTest takes a name with or without its file and its groups, and covers its subtests.
func selectsTest(pattern string, finding evidence.Finding) bool {
	expression, err := regexp.Compile(`(?:^|::|[./] ?|> )` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `(?:$|[/\[]| [>(])`)
	return err == nil && (expression.MatchString(finding.Test) || expression.MatchString(finding.File+"::"+finding.Test))
}
