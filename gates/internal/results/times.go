package results

import (
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/facts"
)

// Duration reads a time such as "5 ms" or "(1.2 s)", and gives 0 for anything else.
func Duration(text string) time.Duration {
	took, _ := time.ParseDuration(strings.ReplaceAll(strings.Trim(text, " ()"), " ", ""))
	return max(took, 0)
}

// Spread shares out the time of a run or a file that its tests do not account for. Each file gets as much, for being loaded.
func Spread(tests []*facts.Test, whole time.Duration) {
	sizes := map[string]int{}
	for _, test := range tests {
		sizes[test.Suite]++
		whole -= test.Took
	}
	for _, test := range tests {
		test.Took += max(whole, 0) / time.Duration(len(sizes)*sizes[test.Suite])
	}
}
