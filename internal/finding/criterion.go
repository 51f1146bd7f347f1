package finding

import (
	"crypto/sha256"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
)

// Unmet rejects for a criterion. Its key is the same whoever finds it, and for whatever reason.
func Unmet(criterion, reason string) evidence.Finding {
	sum := sha256.Sum256([]byte(CriterionUnmet + "\x00" + criterion))
	return evidence.Finding{Code: CriterionUnmet, Verdict: evidence.Rejected, Key: fmt.Sprintf("%x", sum[:8]),
		Message: fmt.Sprintf("%q is not done: %s", plain.Line(criterion, 100), reason)}
}
