package config

import (
	"strings"
	"time"
)

// A Selector picks findings. All of its keys that are set must match.
type Selector struct {
	// Test is a test's name, in which * matches any text.
	Test string `yaml:"test" json:"test,omitempty"`
	Gate string `yaml:"gate" json:"gate,omitempty"`
	Code string `yaml:"code" json:"code,omitempty"`
	// File is a glob from the root.
	File string `yaml:"file" json:"file,omitempty"`
	// Any is the short form: a test, a gate, a code or a file.
	Any string `yaml:"-" json:"any,omitempty"`
}

func (s *Selector) fromString(text string) { s.Any = text }

func (s *Selector) validate() error {
	if *s == (Selector{}) {
		return invalid("", "this names nothing; add `test:`, `gate:`, `code:` or `file:`")
	}
	s.Code = strings.ToUpper(s.Code)
	if s.File != "" {
		return validGlobs("file", []string{s.File})
	}
	return nil
}

// A Waiver sets findings aside until a date.
type Waiver struct {
	Selector Selector `yaml:",inline" json:"selector"`
	Reason   string   `yaml:"reason" json:"reason"`
	// Expires is the last day on which it holds, as YYYY-MM-DD.
	Expires string `yaml:"expires" json:"expires"`
}

func (w *Waiver) validate() error {
	if w.Reason == "" {
		return invalid("reason", "a waiver needs a reason; add `reason: …`")
	}
	if _, err := time.Parse(time.DateOnly, w.Expires); err != nil {
		return invalid("expires", "a waiver needs a last day, written as `expires: YYYY-MM-DD`")
	}
	return nil
}
