package bundle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
)

// An Auditor decides again from a result's facts, and holds those against the records. gates.Audit is one.
type Auditor func(ctx context.Context, records evidence.Records, start evidence.Start, facts evidence.Digest) (evidence.Audit, error)

// A Check is what Verify found.
type Check struct {
	// Intact means that there is no problem. It says nothing of the verdict, which may be rejected.
	Intact bool `json:"intact"`
	// Signer is the fingerprint of the key that signed, if the signature holds.
	Signer string `json:"signer,omitempty"`
	// Result is the verdict as derived again. It is nil if the run has not finished or the bundle is not intact.
	// If another release made the bundle and this one reads its evidence differently, it is never verified.
	Result   *evidence.Result `json:"result,omitempty"`
	Problems []Problem        `json:"problems"`
	// Notes say what could not be checked.
	Notes []string `json:"notes,omitempty"`
}

// Fail adds a problem.
func (c *Check) Fail(member, format string, args ...any) {
	c.Intact, c.Problems = false, append(c.Problems, Problem{member, fmt.Sprintf(format, args...)})
}

// Verify checks the signature, every member's digest, and that the evidence bears out the verdict.
// The signer is a fingerprint to require; with none, any key will do. Verify runs nothing.
func (b *Bundle) Verify(ctx context.Context, signer string, audit Auditor) (Check, error) {
	check := Check{Intact: len(b.faults) == 0, Problems: append([]Problem{}, b.faults...)}
	if b.damaged {
		return check, nil
	}
	b.checkSignature(&check, signer)
	b.checkMembers(&check)
	if !check.Intact {
		return check, nil
	}
	b.checkRecords(&check)
	if result := b.checkLog(&check); result != nil && check.Intact {
		b.checkVerdict(ctx, &check, *result, audit)
	}
	return check, context.Cause(ctx)
}

func (b *Bundle) checkSignature(check *Check, signer string) {
	text, err := b.read(signerName)
	if err != nil {
		if _, listed := b.Manifest.Members[signerName]; !listed || b.members[signerName].digest != "" {
			check.Fail(signerName, "%v", err)
		}
		return
	}
	_, key, err := parseKey(signerName, string(text))
	if err != nil || !b.sealed.signedBy(key) {
		check.Fail(envelopeName, "has no valid signature by the key in %s", signerName)
		return
	}
	if check.Signer = fingerprint(key); signer != "" && signer != check.Signer {
		check.Fail(envelopeName, "is signed by %s, not by the required key %s", check.Signer, signer)
	}
	subjects := b.said.Subject
	if b.said.PredicateType != predicateType || b.Manifest.Format < 1 || len(subjects) != 1 || subjects[0].Digest["gitTree"] != string(b.Manifest.Tree) {
		check.Fail(envelopeName, "is not flow's statement about the tree %s", b.Manifest.Tree.Short())
	}
}

func (b *Bundle) checkMembers(check *Check) {
	for _, name := range slices.Sorted(maps.Keys(b.Manifest.Members)) {
		if found, ok := b.members[name]; !ok {
			check.Fail(name, "is missing")
		} else if found.digest != b.Manifest.Members[name] {
			check.Fail(name, "was changed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.members)) {
		if _, listed := b.Manifest.Members[name]; !listed && name != envelopeName {
			check.Fail(name, "was added")
		}
	}
}

func (b *Bundle) recordIDs() (ids []evidence.RecordID) {
	for _, name := range slices.Sorted(maps.Keys(b.members)) {
		if id := evidence.RecordID(strings.TrimSuffix(strings.TrimPrefix(name, "records/"), ".json")); recordName(id) == name {
			ids = append(ids, id)
		}
	}
	return ids
}

func (b *Bundle) checkRecords(check *Check) {
	for _, id := range b.recordIDs() {
		var record evidence.Record
		if err := b.decode(recordName(id), &record); err != nil {
			check.Fail(recordName(id), "%v", err)
		} else if record.ID != id || recordID().FindString(string(id)) != string(id) {
			check.Fail(recordName(id), "is another command's record")
		} else if output := b.members[outputName(id)]; output.digest != record.Output || output.size != record.OutputBytes {
			check.Fail(outputName(id), "is not the output that its record names")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.members)) {
		if strings.HasPrefix(name, "content/") && name != contentName(b.members[name].digest) {
			check.Fail(name, "does not have the digest that names it")
		}
	}
}

var runID = lazy.Regexp(`^[0-9a-z][0-9a-z-]{0,63}$`)

// checkLog holds the statement and the members that repeat the log against the log, and returns its final result.
func (b *Bundle) checkLog(check *Check) *evidence.Result {
	var err error
	if b.Events, err = b.readEvents(); err != nil {
		check.Fail(eventsName, "%v", err)
		return nil
	}
	logged, result := describe(b.Events)
	said := b.Manifest
	if said.Verdict != logged.Verdict || said.Status != logged.Status {
		check.Fail(envelopeName, "says that the run is %s, and the log that it is %s", standing(said), standing(logged))
	} else if said.Kind != logged.Kind || said.Base != logged.Base || said.Tree != logged.Tree || said.Commit != logged.Commit {
		check.Fail(envelopeName, "is about other code than the log")
	}
	// These reach git's command line and the names of folders.
	if !runID().MatchString(string(said.Run)) || !isHex(string(said.Base), 40, 64) || !isHex(string(said.Tree), 40, 64) || !isHex(said.Commit, 0, 40, 64) ||
		slices.ContainsFunc(said.Trees, func(s Step) bool { return !isHex(string(s.From), 40, 64) || !isHex(string(s.To), 40, 64) }) {
		check.Fail(envelopeName, "has a malformed ID")
	}
	start := b.Events[0].Start
	for _, repeated := range [][2]string{{taskName, start.Task}, {policyName, start.Policy}} {
		if content, _ := b.read(repeated[0]); string(content) != repeated[1] {
			check.Fail(repeated[0], "is not the one in the log")
		}
	}
	var bundled *evidence.Result
	if err := b.decode(verdictName, &bundled); err != nil && result != nil {
		check.Fail(verdictName, "%v", err)
	} else if !reflect.DeepEqual(bundled, result) {
		check.Fail(verdictName, "is not the verdict that ends the log")
	}
	for _, event := range b.Events {
		if event.Gate != nil && event.Gate.Evidence != "" && b.members[recordName(event.Gate.Evidence)].digest == "" {
			check.Fail(recordName(event.Gate.Evidence), "is missing, though event %d cites it", event.Seq)
		}
	}
	return result
}

func standing(m Manifest) string { return cmp.Or(string(m.Verdict), string(m.Status)) }
