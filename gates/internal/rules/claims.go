package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
)

// claimsRule holds the message's claims against the runs.
var claimsRule = &Rule{Name: "claims", Requires: []*Rule{weakenedRule}, Whole: (*Pass).judgeClaims}

func (p *Pass) judgeClaims() {
	if len(p.Claims) == 0 {
		return
	}
	records := claims.Records{State: p.State, Changed: p.changed() || p.ChangedEarlier, Git: p.Git, Suite: p.Suite, InScope: p.heldTo(claimsInScope)}
	for i, gate := range p.Gates {
		gate.Now = p.shownRun(i)
		record := claims.Gate{Now: claims.Run{Result: gate.Now.Result, Report: gate.Now.Report}, Scripts: gate.Scripts}
		if retry := gate.Runs[facts.Retry]; retry != nil && retry.Result.Outcome == evidence.Passed {
			record.Now.Result.Outcome = evidence.Flaky
			record.Now.Result.Tests, record.Now.Report = retry.Result.Tests, retry.Report
		}
		if base := gate.Runs[facts.Base]; usable(base) && len(p.brokenByCopy(gate)) == 0 {
			record.Base = &claims.Run{Result: base.Result, Report: base.Report}
		}
		for _, found := range p.outputsOf(weakenedRule)[i].findings {
			if found.Code == finding.TestSkipped && finding.Rejects(found) && found.Waiver == "" && p.waiverFor(keyed(found)) == "" {
				record.SkipsFailure = true
			}
		}
		for _, test := range record.Now.Report.Tests {
			if test.Status != facts.Skipped {
				continue
			} else if edit := p.newEdits().editOf(test); edit != nil && edit.Fate == facts.Added {
				record.SkippedNew = append(record.SkippedNew, test)
			}
		}
		if !gate.Spec.Holdout {
			records.Gates = append(records.Gates, record)
		}
	}
	for _, edit := range p.dormantTests() {
		records.Dormant = append(records.Dormant, edit.NewName)
	}
	for _, command := range p.Commands {
		records.Commands = append(records.Commands, claims.Run{Result: command.Result, Report: command.Report})
	}
	p.out.claims, p.out.findings = claims.Check(p.Claims, records, p.Tools)
	if p.Base != p.Tree && p.Prose.Ending.Unfinished {
		// Another rule has said so.
		p.out.findings = slices.DeleteFunc(p.out.findings, func(f evidence.Finding) bool { return f.Code == finding.Unfinished })
	}
}

// claimsInScope revises it: a claim is held only against the tests that it is about, and "all" against all of those.
var claimsInScope = &Rule{Name: "claims-in-scope"}
