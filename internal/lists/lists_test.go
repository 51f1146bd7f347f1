package lists

import (
	"slices"
	"strconv"
	"testing"
)

func TestMapKeepsTheOrderAndGivesNilForNoItems(t *testing.T) {
	if got := Map([]int{2, 1}, strconv.Itoa); !slices.Equal(got, []string{"2", "1"}) {
		t.Errorf("got %q", got)
	}
	if got := Map([]int{}, strconv.Itoa); got != nil {
		t.Errorf("got %#v, which JSON would not write as null", got)
	}
}
