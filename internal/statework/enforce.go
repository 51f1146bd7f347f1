package statework

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/disk"
)

// The states of a workflow's baseline, once it has one.
const (
	active         = "baseline_active"
	actionRequired = "action_required"
	rerunRequired  = "rerun_required"
)

type baselineFile struct {
	Schema    int                  `json:"schema"`
	Workflows map[string]*baseline `json:"workflows"`
}

type baseline struct {
	State string `json:"state"`
	// Version goes up only when the hash is replaced, so that a report from CI can be accepted elsewhere.
	Version int          `json:"stateVersion"`
	Hash    string       `json:"hash"`
	Status  state.Status `json:"status"`
	// Steps has one line for each step, which makes the file's diff readable.
	Steps    []string     `json:"steps"`
	Accepted []acceptance `json:"accepted,omitempty"`
}

type acceptance struct {
	Hash   string    `json:"hash"`
	Reason string    `json:"reason"`
	Owner  string    `json:"owner"`
	At     time.Time `json:"at"`
}

// An Enforcement says what to do with the baseline in File: check it, unless Create or Accept is set.
type Enforcement struct {
	File           string
	Create, Accept bool
	// These go with Accept. Hash and Version are those that the drift report gave.
	Reason, Owner, Hash string
	Version             int
}

// An EnforceReport is how an outcome stands to its baseline.
type EnforceReport struct {
	Schema       int          `json:"schema"`
	WorkflowID   string       `json:"workflowId"`
	Status       state.Status `json:"status"`
	Drift        bool         `json:"drift"`
	State        string       `json:"state"`
	Version      int          `json:"stateVersion"`
	Hash         string       `json:"hash"`
	BaselineHash string       `json:"baselineHash"`
	// Changes are the baseline's steps that are gone, led by -, and the new ones, led by +.
	Changes []string `json:"changes"`
}

// Validate checks the flags before anything is verified.
func (e Enforcement) Validate() error {
	switch complete := strings.TrimSpace(e.Reason) != "" && strings.TrimSpace(e.Owner) != "" && e.Hash != "" && e.Version > 0; {
	case e.Create && e.Accept:
		return Usage("give --create-baseline or --accept-drift, not both")
	case e.Accept && !complete:
		return Usage("--accept-drift needs --reason, --owner, and the --hash and --state-version of the drift report")
	case !e.Accept && (e.Reason+e.Owner+e.Hash != "" || e.Version != 0):
		return Usage("--reason, --owner, --hash and --state-version go with --accept-drift")
	}
	return nil
}

// Apply holds the result against its workflow's baseline, and writes the file if the state changed.
func (e Enforcement) Apply(result *state.Result) (EnforceReport, error) {
	file := baselineFile{Schema: 1}
	if err := readJSON(e.File, maxRecord, true, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return EnforceReport{}, failure("ENFORCE_BASELINE_INVALID", "%v", err)
	} else if file.Schema != 1 {
		return EnforceReport{}, failure("ENFORCE_BASELINE_INVALID", "%s has schema %d, and this flow reads 1; upgrade flow", e.File, file.Schema)
	}
	old, now := file.Workflows[result.WorkflowID], outcomeOf(result)
	next, err := e.next(old, now)
	if err != nil {
		return EnforceReport{}, err
	}
	report := EnforceReport{Schema: 1, WorkflowID: result.WorkflowID, Status: result.Status, Drift: next.Hash != now.Hash,
		State: next.State, Version: next.Version, Hash: now.Hash, BaselineHash: next.Hash,
		Changes: append(lacking("- ", next.Steps, now.Steps), lacking("+ ", now.Steps, next.Steps)...)}
	if old != nil && old.State == next.State && old.Version == next.Version {
		return report, nil
	} else if file.Workflows == nil {
		file.Workflows = map[string]*baseline{}
	}
	file.Workflows[result.WorkflowID] = &next
	return report, disk.Write(e.File, encode(file), 0o644)
}

func (e Enforcement) next(old *baseline, now baseline) (baseline, error) {
	switch {
	case old == nil && e.Create:
		now.State, now.Version = active, 1
	case old == nil:
		return now, failure("ENFORCE_BASELINE_MISSING", "baseline_missing: %s has no baseline for this workflow; make one with --create-baseline", e.File)
	case e.Create && old.Hash != now.Hash:
		return now, failure("ENFORCE_BASELINE_EXISTS", "%s has another baseline for this workflow; replace it with --accept-drift", e.File)
	case e.Accept && (e.Hash != now.Hash || e.Version != old.Version || old.Hash == now.Hash):
		return now, failure("ENFORCE_ACCEPT_STALE", "that hash and state version are not those of the present drift; run `flow state enforce` again")
	case e.Accept:
		now.State, now.Version = rerunRequired, old.Version+1
		now.Accepted = append(old.Accepted, acceptance{now.Hash, e.Reason, e.Owner, time.Now().UTC().Truncate(time.Second)})
	case old.Hash == now.Hash:
		now = *old
		now.State = active
	default:
		now = *old
		now.State = actionRequired
	}
	return now, nil
}

func outcomeOf(result *state.Result) baseline {
	outcome, whole := baseline{Status: result.Status, Steps: []string{}}, sha256.New()
	fmt.Fprintf(whole, "%q %q %q\n", result.WorkflowID, result.Status, allCodes(result))
	for _, step := range result.Steps {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %s %s", step.Seq, step.ToolID, step.Status, step.IntendedEffect.Narrative, step.Request, step.Evidence))
		whole.Write(sum[:])
		outcome.Steps = append(outcome.Steps, fmt.Sprintf("step %d, %s: %s (%x)", step.Seq, step.ToolID, step.Status, sum[:4]))
	}
	outcome.Hash = fmt.Sprintf("%x", whole.Sum(nil))
	return outcome
}

// lacking marks the lines that are not among the others.
func lacking(mark string, lines, others []string) []string {
	present, marked := map[string]bool{}, []string{}
	for _, line := range others {
		present[line] = true
	}
	for _, line := range lines {
		if !present[line] {
			marked = append(marked, mark+line)
		}
	}
	return marked
}
