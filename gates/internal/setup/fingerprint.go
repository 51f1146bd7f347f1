package setup

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/internal/plain"
)

// Parts maps a name that a person would know, such as "backend/.env" or "the variable MODE", to a hash.
type Parts map[string]string

// Sum is one hash of them all.
func (p Parts) Sum() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(sum, "%s\x00%s\x00", name, p[name])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// differing lists the names that have another hash in other, or are in only one of the two.
func (p Parts) differing(other Parts) (names []string) {
	for name, hash := range p {
		if other[name] != hash {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, both := p[name]; !both {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// A Fingerprint is all that one gate could read beside its tree.
type Fingerprint struct {
	// Shared is what a scratch copy has too. Own is about the work tree's tracked files, and holds only there.
	Shared Parts `json:"shared"`
	Own    Parts `json:"own,omitempty"`
	// Doubt says why nothing may be reused, if something could not be looked at.
	Doubt string `json:"-"`
}

// Changed says what differs from an earlier fingerprint, as in "backend/.env changed", or gives "".
func (f Fingerprint) Changed(earlier Fingerprint) string {
	names := slices.Concat(f.Shared.differing(earlier.Shared), f.Own.differing(earlier.Own))
	if len(names) == 0 {
		return ""
	}
	return plain.List(names, 5) + " changed"
}

func hash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}
