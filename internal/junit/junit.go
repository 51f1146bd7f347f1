// Package junit writes results in the JUnit XML form that CI systems read.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
)

// A Suite is a named group of cases.
type Suite struct {
	Name  string `xml:"name,attr"`
	Cases []Case `xml:"testcase"`
}

// A Case has passed unless Failure, Error or Skipped is set.
type Case struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	File    string  `xml:"file,attr,omitempty"`
	Line    int     `xml:"line,attr,omitempty"`
	Seconds float64 `xml:"time,attr,omitempty"`
	Failure *Fault  `xml:"failure"`
	Error   *Fault  `xml:"error"`
	Skipped *Fault  `xml:"skipped"`
}

// A Fault says why a case did not pass.
type Fault struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr,omitempty"`
}

func (c *counts) add(test Case) {
	switch c.Tests++; {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// Write writes the suites that have cases, with their totals.
func Write(out io.Writer, suites ...Suite) error {
	type counted struct {
		Suite
		counts
	}
	var file struct {
		XMLName xml.Name `xml:"testsuites"`
		counts
		Suites []counted `xml:"testsuite"`
	}
	for _, suite := range suites {
		own := counted{Suite: suite}
		for _, test := range suite.Cases {
			own.add(test)
			file.add(test)
		}
		if own.Tests > 0 {
			file.Suites = append(file.Suites, own)
		}
	}
	content, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, content)
	}
	return err
}
