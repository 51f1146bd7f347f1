package taskfile

import (
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var (
	heading         = lazy.Regexp(`^(?:#+\s.*|\*\*[^*]+\*\*:?|[^-*+\s\d].{0,40}:)\s*$`)
	criteriaHeading = lazy.Regexp(`(?i)\b(?:acceptance|criteria|done when|definition of done|requirements)\b`)
	listItem        = lazy.Regexp(`^ {0,3}(?:[-*+]|\d+[.)])\s+(\[[ xX]\]\s+)?(\S.*)`)
	fence           = lazy.Regexp("(?s)```.*?```")
)

// Criteria returns the items of a list under a heading such as "Acceptance criteria", and any check boxes.
func Criteria(body string) (criteria []string) {
	inSection, inItem := false, false
	for line := range strings.Lines(fence().ReplaceAllString(body, "")) {
		line = strings.TrimRight(line, " \t\n")
		item := listItem().FindStringSubmatch(line)
		switch {
		case item != nil:
			if inItem = inSection || item[1] != ""; inItem {
				criteria = append(criteria, item[2])
			}
		case heading().MatchString(line):
			inSection, inItem = criteriaHeading().MatchString(line), false
		case inItem && strings.HasPrefix(line, " "):
			criteria[len(criteria)-1] += line
		default:
			inItem = false
		}
	}
	for i := range criteria {
		criteria[i] = plain.Line(criteria[i], 500)
	}
	return criteria
}
