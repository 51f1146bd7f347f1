package lazy_test

import (
	"testing"

	"github.com/flow/flow/internal/lazy"
)

func TestByKeyComputesEachValueOnce(t *testing.T) {
	calls := 0
	length := lazy.ByKey(func(text string) int {
		calls++
		return len(text)
	})
	if sum := length("ab") + length("") + length("ab") + length(""); sum != 4 || calls != 2 {
		t.Errorf("the lengths add up to %d, after %d calls", sum, calls)
	}
}
