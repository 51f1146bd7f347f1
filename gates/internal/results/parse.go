package results

import (
	"bufio"
	"io"
	"regexp"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// An Invocation is one run of a gate, adjusted so that the runner names each test and uses no cached result.
type Invocation struct {
	// Line is the shell command to run, and Env the NAME=value pairs to add.
	Line string
	Env  []string
}

// Prepare is called just before a gate runs in the checkout at root. Call Close after Read.
func Prepare(gate config.Gate, _ string) (*Invocation, error) {
	return &Invocation{Line: strings.Replace(gate.Run, "go test ", "go test -v -count=1 ", 1)}, nil
}

var goResult = regexp.MustCompile(`^\s*--- (PASS|FAIL|SKIP): (\S+)`)

// Read parses the run's raw output as a stream, and the report files that this run wrote.
func (*Invocation) Read(output io.Reader) (Report, error) {
	var report Report
	var counts evidence.TestCounts
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		line := plain.Text(lines.Text())
		report.Tail += line + "\n"
		report.Tail = report.Tail[max(0, len(report.Tail)-2000):]
		if match := goResult.FindStringSubmatch(line); match != nil {
			status := map[string]Status{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}[match[1]]
			*map[Status]*int{Passed: &counts.Passed, Failed: &counts.Failed, Skipped: &counts.Skipped}[status]++
			report.Tests, report.Counts = append(report.Tests, Test{Name: match[2], Status: status}), &counts
		}
	}
	return report, lines.Err()
}

// Close removes what Prepare made.
func (*Invocation) Close() {}
