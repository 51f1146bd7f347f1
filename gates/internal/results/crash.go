package results

import "github.com/flow/flow/internal/lazy"

var (
	raised  = lazy.Regexp(`(?:Error|Exception)\b|\bpanic: `)
	checked = lazy.Regexp(`(?i:assert\w*(?:error|failed)|comparisonfailure|error trace:|expect(?:\(received|ed)|did not raise|^(?:E +)?(?:assert|failed))`)
)

// IsCrash reports whether a test's failure is an error and no failed check. In doubt it is not.
func IsCrash(message string) bool {
	return raised().MatchString(message) && !checked().MatchString(message)
}
