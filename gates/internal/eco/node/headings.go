package node

import (
	"github.com/flow/flow/gates/internal/results"
)

// headings follows the indented headings that enclose a test.
type headings []heading

type heading struct {
	indent int
	title  string
}

func (o *headings) leave(indent int) {
	for len(*o) > 0 && (*o)[len(*o)-1].indent >= indent {
		*o = (*o)[:len(*o)-1]
	}
}

func (o *headings) enter(indent int, title string) {
	if o.leave(indent); len(*o) < results.MaxDepth {
		*o = append(*o, heading{indent, title})
	}
}

func (o *headings) name(indent int, title string) string {
	o.leave(indent)
	for i := len(*o) - 1; i >= 0; i-- {
		title = (*o)[i].title + results.NameSeparator + title
	}
	return title
}
