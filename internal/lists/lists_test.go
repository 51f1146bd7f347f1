package lists_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/flow/flow/internal/lists"
)

func TestListsKeepTheirOrderAndTheirArgument(t *testing.T) {
	numbers, isOdd := []int{3, 2, 1}, func(n int) bool { return n%2 == 1 }
	if got := lists.Map(lists.Filter(numbers, isOdd), strconv.Itoa); !slices.Equal(got, []string{"3", "1"}) {
		t.Errorf("the odd numbers are %q", got)
	}
	if !slices.Equal(numbers, []int{3, 2, 1}) {
		t.Errorf("the argument became %v", numbers)
	}
	if lists.All(numbers, isOdd) || !lists.All(numbers[:1], isOdd) || !lists.All(nil, isOdd) {
		t.Error("All must hold unless an item fails")
	}
	if lists.Filter([]int{2}, isOdd) != nil || lists.Map([]int{}, strconv.Itoa) != nil {
		t.Error("no items must be nil")
	}
}
