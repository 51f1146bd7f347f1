package machine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
)

// News sorts a result's findings by what the person has yet to hear.
type News struct {
	// Own are about the agent's work, and Old are failures from before it.
	Own, Old []evidence.Finding
	// Repeated counts the open findings that they have been told of.
	Repeated int
}

// News says a finding once. One of this turn's own is news until the turn is over.
func (s State) News(result evidence.Result) (news News) {
	open, ofTheWork := setOf(FindingsOf(s.Open)), map[string]bool{}
	for _, found := range result.Findings {
		if IsOldFailure(result, found) {
			continue
		} else if ofTheWork[failureKey(found)] = true; open.has(found) && !finding.Rejects(found) && s.WasTold(found) {
			news.Repeated++
		} else {
			news.Own = append(news.Own, found)
		}
	}
	for _, found := range result.Findings {
		// What an earlier turn broke is also an old failure to this one.
		if key := failureKey(found); IsOldFailure(result, found) && !ofTheWork[key] && !slices.Contains(s.Announced, key) {
			news.Old = append(news.Old, found)
		}
	}
	return news
}

// WasTold reports whether the person has been told of a finding in this conversation.
func (s State) WasTold(found evidence.Finding) bool {
	return slices.Contains(s.Announced, toldKey(found))
}

func toldKey(found evidence.Finding) string { return "told " + cmp.Or(found.Key, found.Message) }

// failureKey is the same for a test whether or not it could be compared with the base.
func failureKey(found evidence.Finding) string {
	if found.Test == "" {
		return found.Key
	}
	return Digest(found.Gate, found.Test, found.File)
}

// Told is the telling of some news. An old failure counts as told only if nothing crowded it out.
type Told News

func (e Told) apply(s *State, _ Trees) Step {
	keys := slices.Clone(s.Announced)
	for _, found := range e.Own {
		if !finding.FoundAnew(found) {
			keys = append(keys, toldKey(found))
		}
	}
	for _, found := range e.Old {
		if len(e.Own) == 0 {
			keys = append(keys, failureKey(found))
		}
	}
	slices.Sort(keys)
	s.Announced = slices.Compact(keys)
	return Nothing
}

// Digest makes a short key of some texts.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}
