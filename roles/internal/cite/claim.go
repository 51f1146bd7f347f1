package cite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// Records is what a role may cite on one tree.
type Records struct {
	Store *evidence.Store
	Tree  evidence.TreeID
	Files Files
	// Commands are the role's own, which it cites as cmd-1 and so on.
	Commands []evidence.RecordID
}

// ErrNoRecord means that a reference names no command that flow ran.
var ErrNoRecord = errors.New("it cites no command that flow ran")

var reference = lazy.Regexp(`(?i)\bev-[0-9a-f]{12}\b|\bcmd[-_ ]?(\d{1,6})\b|^\s*(\d{1,6})\s*$`)

// Find returns the record that a reference names.
func (r Records) Find(ctx context.Context, text string) (evidence.Record, error) {
	match := reference().FindStringSubmatch(text)
	if match == nil {
		return evidence.Record{}, ErrNoRecord
	}
	id := evidence.RecordID(strings.ToLower(match[0]))
	if n, err := strconv.Atoi(match[1] + match[2]); err == nil {
		if n < 1 || n > len(r.Commands) {
			return evidence.Record{}, ErrNoRecord
		}
		id = r.Commands[n-1]
	}
	record, err := r.Store.Record(ctx, id)
	if errors.Is(err, evidence.ErrNotFound) {
		err = ErrNoRecord
	}
	return record, err
}

// Stale reports whether a record is about another tree. A command that changed files vouches for neither side.
func (r Records) Stale(record evidence.Record) bool {
	return record.TreeBefore != r.Tree || record.TreeAfter != r.Tree
}

// A Checked is a claim with what came of it.
type Checked struct {
	evidence.Claim
	// Code is empty for a claim that holds.
	Code string
	// Counted says that the record has test totals, and the claim was held against them.
	Counted bool
}

var (
	noFailures   = lazy.Regexp(`(?i)\b(?:no|0|zero|without|not|never|no longer|none)\b[\w ]{0,20}\b(?:fail|error)\w*`)
	speaksOfRed  = lazy.Regexp(`(?i)\b(?:fail\w*|error\w*|red|panic\w*|crash\w*|time[sd]? ?out|exit(?:s|ed)?|non-?zero|reject\w*|refus\w*|no (?:match|occurrence|reference|use)\w*|not|nothing|cannot|broken|reproduc\w*)\b|n't\b`)
	speaksOfPass = lazy.Regexp(`(?i)\b(?:pass(?:es|ed|ing)?|green|succe\w+|fixed)\b`)
	stillRed     = lazy.Regexp(`(?i)\b(?:fail(?:s|ed|ures?)?|still|but|except|not)\b|n't\b`)
	speaksOfPast = lazy.Regexp(`(?i)\b(?:before|without|previously|originally|initially|reproduced?|at first|on the (?:old|base))\b`)
	totals       = lazy.Regexp(`(?i)(?:^|[^\w.:#/-])(\d{1,6})(?:\s*(?:/|of|out of)\s*(?:the )?(\d{1,6}))?\s+((?:[a-z-]+ )??(?:tests?|specs?|cases?) )?(?:now |still |are |were |all )*(pass|fail|skip)(\w*)`)
)

// Check holds a claim against the command that it cites. Only a command that flow ran on this very tree will do.
func (r Records) Check(ctx context.Context, text, cited string) (Checked, error) {
	checked := Checked{Claim: evidence.Claim{Text: plain.Line(text, 300), Level: evidence.LevelAssertion, Status: evidence.Unsupported}}
	fault := func(code, format string, args ...any) (Checked, error) {
		checked.Code, checked.Reason = code, fmt.Sprintf(format, args...)
		if code == finding.ClaimDiffers {
			checked.Status = evidence.Contradicted
		}
		return checked, nil
	}
	record, err := r.Find(ctx, cited)
	if file, _, _ := strings.Cut(cited, ":"); errors.Is(err, ErrNoRecord) && r.Files.Exists(file) {
		checked.Level = evidence.LevelPath
		return fault(finding.ClaimWeakEvidence, "it cites a file, and only a command's result will do; describe edits in the summary instead")
	} else if errors.Is(err, ErrNoRecord) {
		return fault(finding.ClaimNoEvidence, "%v; run the check with run_command, and cite the evidence id in its result", err)
	} else if err != nil {
		return checked, err
	}
	checked.Level, checked.Evidence = evidence.LevelCommand, record.ID
	command, words := plain.Line(record.Command, 100), noFailures().ReplaceAllString(text, "passes")
	admitsRed := speaksOfRed().MatchString(words) && (!speaksOfPass().MatchString(words) || stillRed().MatchString(words))
	if historic := !record.Succeeded() && admitsRed && speaksOfPast().MatchString(text) && !speaksOfPass().MatchString(words); r.Stale(record) && !historic {
		return fault(finding.ClaimStaleEvidence, "files changed during or after `%s`; run it again after your last edit", command)
	} else if !record.Succeeded() && !admitsRed {
		return fault(finding.ClaimDiffers, "`%s` ended with exit status %d", command, record.ExitCode)
	}
	counts, err := gates.TestCounts(ctx, r.Store, record)
	if err != nil {
		return checked, err
	}
	checked.Counted = counts != nil
	claimsGreen := !admitsRed && speaksOfPass().MatchString(words)
	if checked.Counted && (!agrees(text, *counts) || claimsGreen && (counts.Failed > 0 || counts.Passed == 0)) {
		return fault(finding.ClaimDiffers, "`%s` shows %s", command, counts)
	}
	checked.Status = evidence.Supported
	return checked, nil
}

// agrees compares the totals that a claim states. A count of some of the tests, such as the new ones, need only fit.
func agrees(text string, counts evidence.TestCounts) bool {
	for _, match := range totals().FindAllStringSubmatch(text, -1) {
		stated, _ := strconv.Atoi(match[1])
		noun, verb := strings.Fields(strings.ToLower(match[3])), strings.ToLower(match[4])
		if verb != "pass" && match[5] == "ing" && len(noun) == 0 {
			// "2 failing tests were fixed" is about the past.
			continue
		}
		actual := map[string]int{"pass": counts.Passed, "fail": counts.Failed, "skip": counts.Skipped}[verb]
		partial := len(noun) == 2 && !slices.Contains([]string{"unit", "total"}, noun[0])
		if stated > actual || stated < actual && !partial {
			return false
		}
		ran := counts.Passed + counts.Failed
		if total, err := strconv.Atoi(match[2]); err == nil && !partial && total != ran && total != ran+counts.Skipped {
			return false
		}
	}
	return true
}
