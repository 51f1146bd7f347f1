//go:build !unix

package gittree

import "time"

// A stamper trusts nothing where files have no change time that a program cannot set, so git is always asked.
type stamper struct {
	since time.Time
	data  []byte
}

func (*stamper) outside(string) bool { return false }

func (*stamper) folder(_, _ string) bool { return false }
