package list_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/flow/flow/internal/list"
)

func TestListsKeepTheirOrderAndTheirArgument(t *testing.T) {
	numbers, isOdd := []int{3, 2, 1}, func(n int) bool { return n%2 == 1 }
	if got := list.Map(list.Filter(numbers, isOdd), strconv.Itoa); !slices.Equal(got, []string{"3", "1"}) {
		t.Errorf("the odd numbers are %q", got)
	}
	if !slices.Equal(numbers, []int{3, 2, 1}) {
		t.Errorf("the argument became %v", numbers)
	}
	if list.All(numbers, isOdd) || !list.All(numbers[:1], isOdd) || !list.All(nil, isOdd) {
		t.Error("All must hold unless an item fails")
	}
	if list.Filter([]int{2}, isOdd) != nil || list.Map([]int{}, strconv.Itoa) != nil {
		t.Error("no items must be nil")
	}
}
