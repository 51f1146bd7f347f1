package testkit

// Shop is the shop.py of [Measured], and Refund a function to add to it, whose lines 6 and 7 no test runs until a file named tested exists.
const (
	Shop   = "def total(n):\n    return n\n"
	Refund = "\n\ndef refund(n):\n    rare = n - 1\n    return rare\n"
)

// Measured is a project at the level ask whose gate writes a coverage file, and costs next to nothing.
// It counts a line with the word "rare" as not run, and fails while a file named bad exists.
func Measured() Files {
	return Files{
		"flow.yml":   "proof: {coverage: ask, mutation: off}\ngates:\n  - {name: test, kind: test, run: sh check.sh, coverage: lcov.info}\n",
		".gitignore": "lcov.info\n",
		"shop.py":    Shop,
		"check.sh": `awk -v tested="$(ls tested 2>/dev/null)" 'BEGIN { print "SF:shop.py" } /./ { print "DA:" NR "," (tested != "" || !/rare/) } END { print "end_of_record" }' shop.py > lcov.info
echo 'TAP version 13'; echo 1..1
if test -e bad; then echo 'not ok 1 - totals'; exit 1; fi; echo 'ok 1 - totals'
`,
	}
}
