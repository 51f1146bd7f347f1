package orchestrator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles/model/modeltest"
)

const twoCriteria = "Make the tests pass.\n\n## Acceptance criteria\n- the answer is right\n- people can look it up, say in guide.md\n- it rhymes (optional)\n"

func verdict(whole string, criteria ...object) modeltest.Reply {
	for i, criterion := range criteria {
		criterion["number"] = i + 1
	}
	return modeltest.Call("report", object{"summary": "That is how it looks.", "verdict": whole, "criteria": append([]object{}, criteria...)})
}

func met(evidence string) object { return object{"verdict": "met", "evidence": evidence} }

func verified(t *testing.T, executor, verifier []modeltest.Reply) *fixture {
	f := setUp(t, testkit.Files{"flow.yml": "stages: [executor, verifier]\n"}, scripts{"executor": executor, "verifier": verifier})
	f.options.Rigorous = true
	return f
}

func statuses(outcome orchestrator.Outcome) string {
	return strings.Join(lists.Map(outcome.Criteria, func(c orchestrator.Criterion) string { return string(c.Status) }), " ")
}

func TestTheVerifiersVerdict(t *testing.T) {
	unknown := func() object { return object{"verdict": "unknown"} }
	unmet := func(proof object) object { proof["verdict"] = "unmet"; return proof }
	for name, c := range map[string]struct {
		report         modeltest.Reply
		want           evidence.Verdict
		code, statuses string
	}{
		"met and unknown":         {verdict("met", met("cmd-1"), unknown()), evidence.Verified, "", "met unknown unknown"},
		"met by a failed command": {verdict("met", met("cmd-1"), met("cmd-2")), evidence.Verified, "", "met unknown unknown"},
		"no command at all":       {verdict("met", met(""), met("")), evidence.Unverified, "REVIEW_INCONCLUSIVE", "unknown unknown unknown"},
		"a criterion left out":    {verdict("met", met("cmd-1")), evidence.Unverified, "REVIEW_INCONCLUSIVE", "met unknown unknown"},
		"only a summary":          {modeltest.Call("report", object{"summary": "NOT DONE"}), evidence.Unverified, "REVIEW_INCONCLUSIVE", "unknown unknown unknown"},
		"only words":              {modeltest.Say("Looks fine."), evidence.Unverified, "REVIEW_INCONCLUSIVE", "unknown unknown unknown"},
		"a doubt of the whole":    {verdict("unmet", met("cmd-1"), met("cmd-1")), evidence.Unverified, "REVIEW_INCONCLUSIVE", "met met unknown"},
		"a file nobody asked for": {verdict("met", met("cmd-1"), unmet(object{"path": "other.md"})), evidence.Unverified, "REVIEW_INCONCLUSIVE", "met unknown unknown"},
		"unmet by a command":      {verdict("met", met("cmd-1"), unmet(object{"evidence": "cmd-2"})), evidence.Rejected, "CRITERION_UNMET", "met unmet unknown"},
		"unmet by lines": {verdict("unmet", met("cmd-1"), unmet(object{"path": "answer.txt", "lines": "2", "snippet": "is 42"})),
			evidence.Rejected, "CRITERION_UNMET", "met unmet unknown"},
		"unmet under no criterion's number": {verdict("met", met("cmd-1"), met("cmd-1"), unmet(object{"evidence": "cmd-2"})), evidence.Unverified, "REVIEW_INCONCLUSIVE", "met met unknown"},
		"the whole is unmet": {modeltest.Call("report", object{"summary": "No guide.", "verdict": "unmet", "evidence": "cmd-2"}),
			evidence.Rejected, "REVIEW_BLOCKED", "unknown unknown unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			commands := runTests.And("run_command", object{"command": "test -f guide.md"})
			f := verified(t, solution, []modeltest.Reply{commands, c.report, c.report, c.report})
			f.options.MaxIterations = 1
			outcome := f.run(twoCriteria)
			if f.expect(outcome, c.want, 1, strings.Fields(c.code)...); statuses(outcome) != c.statuses {
				t.Errorf("criteria = %+v", outcome.Criteria)
			}
		})
	}
}

// Only where commands are not confined can a verifier's write at all.
func TestAVerifiersCommandMayLeaveAFileButMustEditNoneAndRunATest(t *testing.T) {
	for command, want := range map[string]string{"sh check.sh > report.xml": "met met unknown", "echo 42 >> answer.txt": "unknown unknown unknown",
		"echo TAP version 13; echo 1..0": "unknown unknown unknown"} {
		t.Run(command, func(t *testing.T) {
			report := verdict("met", met("cmd-1"), met("cmd-1"))
			f := setUp(t, testkit.Files{"flow.yml": "stages: [executor, verifier]\nconfine: {enabled: false}\n"},
				scripts{"executor": solution, "verifier": {modeltest.Call("run_command", object{"command": command}), report, report, report}})
			f.options.Rigorous = true
			if outcome := f.run(twoCriteria); statuses(outcome) != want || (outcome.Verdict == evidence.Verified) != strings.HasPrefix(want, "met") {
				t.Errorf("got %s, with %+v", outcome.Verdict, outcome.Criteria)
			}
		})
	}
}

func TestAnOmissionSendsTheWorkBackAndTheNextVerifierIsTold(t *testing.T) {
	cites := modeltest.Call("report", object{"summary": "Set.", "claims": []object{{"text": "tests pass", "evidence": "cmd-1", "criteria": []int{1, 2}}}})
	write := modeltest.Call("write_file", object{"path": "guide.md", "content": "It is 42.\n"})
	f := verified(t, []modeltest.Reply{fix, runTests, cites, write, runTests, claim("2 tests pass", "cmd-2")}, []modeltest.Reply{
		runTests, verdict("unmet", met("cmd-1"), object{"verdict": "unmet", "path": "guide.md"}),
		modeltest.Call("run_command", object{"command": "grep 42 answer.txt guide.md"}), verdict("met", met("cmd-1"), met("cmd-1")),
	})
	outcome := f.run(twoCriteria)
	f.expect(outcome, evidence.Verified, 2)
	contains(t, f.requests("verifier")[0].Text(), "2. people can look it up", "the executor cites (exit 0): sh check.sh")
	contains(t, f.told("executor"), "CRITERION_UNMET", "guide.md does not exist")
	contains(t, f.told("verifier"), "What the last verifier blocked", "guide.md does not exist")

	events, err := f.workspace.Store.Events(t.Context(), outcome.ID, 0)
	if err != nil {
		t.Fatal(err)
	}
	audit, err := gates.Audit(t.Context(), f.workspace.Store, *events[0].Start, outcome.Facts)
	if err != nil || len(audit.Problems) > 0 || statuses(outcome) != "met met unknown" || !slices.Equal(audit.Result.Criteria, outcome.Result.Criteria) {
		t.Errorf("the outcome has %+v, and its facts give %+v (%v)", outcome.Criteria, audit, err)
	}
}
