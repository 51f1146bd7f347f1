// Package all lists the ecosystems. It stands apart from the judge because contracts, which the judge imports, need the list too.
package all

import (
	"sync"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/cmake"
	"github.com/flow/flow/gates/internal/eco/golang"
	"github.com/flow/flow/gates/internal/eco/jvm"
	"github.com/flow/flow/gates/internal/eco/node"
	"github.com/flow/flow/gates/internal/eco/python"
	"github.com/flow/flow/gates/internal/eco/rust"
)

// Ecosystems are the ones that flow supports.
var Ecosystems = sync.OnceValue(func() eco.Set {
	return eco.Set{
		golang.Ecosystem(),
		node.Ecosystem(),
		python.Ecosystem(),
		rust.Ecosystem(),
		jvm.Ecosystem(),
		cmake.Ecosystem(),
	}
})

// Footprint is theirs, joined.
var Footprint = sync.OnceValue(func() eco.Footprint { return Ecosystems().Footprint() })

// Changes reads diffs in all of them. There is one, so that its patterns are compiled once.
var Changes = sync.OnceValue(func() *change.Reader { return Ecosystems().Changes() })
