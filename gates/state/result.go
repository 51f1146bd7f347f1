package state

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state/internal/probe"
	"github.com/flow/flow/internal/mask"
)

// A Status says how a step or a workflow stands.
type Status string

// The statuses of a step.
const (
	Verified               Status = probe.Verified
	Missing                Status = probe.Missing
	PartiallyVerified      Status = probe.Partial
	IncompleteVerification Status = probe.Incomplete
	// Uncertain was still not there when the window for eventual consistency closed.
	Uncertain Status = probe.Uncertain
	// Inconsistent is also the status of a workflow that the database contradicts.
	Inconsistent Status = probe.Inconsistent
)

// The other statuses of a workflow.
const (
	Complete   Status = "complete"
	Incomplete Status = "incomplete"
)

// Contradicted reports whether the database was read, and does not hold what was declared.
func (s Status) Contradicted() bool {
	return s == Missing || s == Inconsistent || s == PartiallyVerified
}

// A Result is the verification of one workflow. Its JSON is AgentSkeptic's, with some keys added.
type Result struct {
	// Schema is the version of flow's shape, and SchemaVersion that of AgentSkeptic's.
	Schema        int    `json:"schema"`
	SchemaVersion int    `json:"schemaVersion"`
	WorkflowID    string `json:"workflowId"`
	// Status is Complete, Inconsistent or Incomplete.
	Status          Status   `json:"status"`
	RunLevelReasons []Reason `json:"runLevelReasons"`
	Policy          struct {
		ConsistencyMode string `json:"consistencyMode"`
		WindowMS        int64  `json:"verificationWindowMs"`
		PollIntervalMS  int64  `json:"pollIntervalMs"`
	} `json:"verificationPolicy"`
	// Sequence reports events out of order, which never changes the status.
	Sequence struct {
		Kind    string   `json:"kind"`
		Reasons []Reason `json:"reasons,omitempty"`
	} `json:"eventSequenceIntegrity"`
	// StateRelation and HighStakesReliance restate Status in the words of AgentSkeptic's certificate.
	StateRelation      string `json:"stateRelation"`
	HighStakesReliance string `json:"highStakesReliance"`
	// ReleaseCriticalVerdict is trusted, not_trusted or unknown, by the release-critical steps alone.
	ReleaseCriticalVerdict string       `json:"releaseCriticalVerdict"`
	Checkpoints            []Checkpoint `json:"checkpointVerdicts,omitempty"`
	Steps                  []Step       `json:"steps"`
}

// A Step is one call, with its retries.
type Step struct {
	Seq     int64  `json:"seq"`
	ToolID  string `json:"toolId"`
	Status  Status `json:"status"`
	Repeats int    `json:"repeatObservationCount"`
	// Reasons is empty for a verified step, and has one reason otherwise.
	Reasons         []Reason `json:"reasons"`
	ReleaseCritical bool     `json:"releaseCritical"`
	IntendedEffect  struct {
		Narrative string `json:"narrative"`
	} `json:"intendedEffect"`
	// Request is the registry's entry with the call's parameters filled in, or null.
	Request  json.RawMessage `json:"verificationRequest"`
	Evidence json.RawMessage `json:"evidenceSummary"`
}

// A Reason says why something is not verified.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Field   string `json:"field,omitempty"`
	// Expected and Observed are for people.
	Expected string `json:"expected,omitempty"`
	Observed string `json:"observed,omitempty"`
}

// A Checkpoint is the steps of one LangGraph checkpoint.
type Checkpoint struct {
	Key string `json:"checkpointKey"`
	// Verdict is Verified, Inconsistent or Incomplete.
	Verdict Status  `json:"verdict"`
	Seqs    []int64 `json:"seqs"`
}

// Verdict gives the status in flow's own terms.
func (r *Result) Verdict() evidence.Verdict {
	switch r.Status {
	case Complete:
		return evidence.Verified
	case Inconsistent:
		return evidence.Rejected
	default:
		return evidence.Unverified
	}
}

// A tally gathers the statuses of steps.
type tally struct{ unchecked, contradicted, uncertain bool }

func (t *tally) add(s Status) {
	t.unchecked = t.unchecked || s == IncompleteVerification
	t.contradicted = t.contradicted || s.Contradicted()
	t.uncertain = t.uncertain || s == Uncertain
}

func (t tally) status(clean Status) Status {
	switch {
	case t.contradicted && !t.unchecked:
		return Inconsistent
	case t.unchecked || t.uncertain:
		return Incomplete
	default:
		return clean
	}
}

func (r *Result) conclude() {
	all := tally{unchecked: len(r.RunLevelReasons) > 0}
	critical := all
	for i := range r.Steps {
		status := r.Steps[i].Status
		if all.add(status); status == PartiallyVerified {
			// AgentSkeptic's release verdict takes this for neither proof nor disproof.
			status = Uncertain
		}
		if r.Steps[i].ReleaseCritical {
			critical.add(status)
		}
	}
	r.Status, r.HighStakesReliance, r.ReleaseCriticalVerdict = all.status(Complete), "prohibited", "trusted"
	r.StateRelation = map[Status]string{Complete: "matches_expectations", Inconsistent: "does_not_match", Incomplete: "not_established"}[r.Status]
	if r.Status == Complete {
		r.HighStakesReliance = "permitted"
	}
	if critical.contradicted {
		r.ReleaseCriticalVerdict = "not_trusted"
	} else if critical != (tally{}) {
		r.ReleaseCriticalVerdict = "unknown"
	}
}

// WriteJSON writes the result on one line with its secrets masked, in little memory however many steps it has.
func (r *Result) WriteJSON(out io.Writer) error {
	var buffer bytes.Buffer
	encoder, hide := json.NewEncoder(&buffer), mask.Default().JSON
	encoder.SetEscapeHTML(false)
	// write puts opening in place of the value's own first byte, and leaves off closing.
	write := func(value any, opening byte, closing string) error {
		buffer.Reset()
		if err := encoder.Encode(value); err != nil {
			return err
		}
		encoded := bytes.TrimSuffix(bytes.TrimSpace(hide(buffer.Bytes())), []byte(closing))
		encoded[0] = opening
		_, err := out.Write(encoded)
		return err
	}
	head := *r
	head.Steps = []Step{}
	if err := write(head, '{', "]}"); err != nil {
		return err
	}
	separator := byte(' ')
	for steps := range slices.Chunk(r.Steps, batchSize) {
		if err := write(steps, separator, "]"); err != nil {
			return err
		}
		separator = ','
	}
	_, err := io.WriteString(out, "]}\n")
	return err
}

// NextAction says what a person or an agent can do about the reason.
func (r Reason) NextAction() string {
	switch r.Code {
	case "ROW_ABSENT", "RELATED_ROWS_ABSENT":
		return "Make the write again and see that it is committed, to this database. If it arrives late, allow a window for it."
	case "VALUE_MISMATCH", "RELATIONAL_EXPECTATION_MISMATCH", "HTTP_WITNESS_STATUS_MISMATCH", "HTTP_WITNESS_ASSERTION_MISMATCH":
		return "Find out what wrote the observed value, then fix the data or the tool."
	case "DUPLICATE_ROWS":
		return "Remove the duplicate and make the write idempotent, or add columns to identityEq."
	case "ROW_PRESENT_WHEN_FORBIDDEN":
		return "Make the deletion again and see that it is committed."
	case "ORPHAN_ROW_DETECTED":
		return "Create the rows that are referred to, or remove those that refer to them."
	case "MULTI_EFFECT_PARTIAL", "MULTI_EFFECT_ALL_FAILED":
		return "Complete the effects that are listed, best in one transaction."
	case "RETRY_OBSERVATIONS_DIVERGE":
		return "Give each distinct call a seq of its own."
	case "UNKNOWN_TOOL":
		return "Add the tool to the registry."
	case "MALFORMED_EVENT_LINE", "LANGGRAPH_CHECKPOINT_TRUST_NON_V3_TOOL_OBSERVED":
		return "Fix the event file, or whatever writes it."
	case "NO_STEPS_FOR_WORKFLOW":
		return "Check the workflow id, and that the calls were written to this file."
	case "CONNECTOR_ERROR", "ROW_SHAPE_MISMATCH", "UNREADABLE_VALUE", "RELATIONAL_SCALAR_UNUSABLE", "MULTI_EFFECT_INCOMPLETE":
		return "Check that the database is up, and that its tables and columns are those that the registry names."
	case "HTTP_WITNESS_NETWORK_ERROR":
		return "Check that the service is up at that URL."
	case "STATE_WITNESS_UNAVAILABLE_IN_SQLITE_FILE_MODE":
		return "Allow witnesses: --witnesses, or `witnesses: true` in flow.yml."
	case "STATE_WITNESS_NOT_SUPPORTED":
		return "Check this effect with SQL or an http_witness."
	}
	if strings.HasPrefix(r.Code, "MAPPING_") {
		return "Describe this tool in a registry, and use `flow state verify`."
	} else if strings.HasSuffix(r.Code, "_WITHIN_WINDOW") {
		return "Verify again later or with a longer window; if nothing changes, the write was lost."
	}
	return "Make the registry's entry fit the call's parameters."
}
