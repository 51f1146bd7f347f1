package clone

import (
	"fmt"
	"strings"
)

// EachStretch visits the lines that LCOV or a Go profile reports on. module is what a profile puts before each path.
func EachStretch(report, module string, visit func(file string, from, to int, ran bool)) {
	var file string
	for line := range strings.Lines(report) {
		var from, to, column, statements, count int
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		if key == "SF" {
			file = value
		} else if _, err := fmt.Sscanf(line, "DA:%d,%d", &from, &count); err == nil {
			visit(file, from, from, count > 0)
		} else if _, err := fmt.Sscanf(value, "%d.%d,%d.%d %d %d", &from, &column, &to, &column, &statements, &count); err == nil {
			visit(strings.TrimPrefix(key, module), from, to, count > 0)
		}
	}
}
