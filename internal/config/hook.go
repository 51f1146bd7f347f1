package config

import (
	"cmp"
	"time"
)

// Hook holds the settings of the stop hook.
type Hook struct {
	// Budget limits one judgement, comparisons included.
	Budget time.Duration `yaml:"budget"`
	// MaxBlocks is how often one turn is sent back before it is released.
	MaxBlocks *int `yaml:"max_blocks"`
}

func (h *Hook) validate() error {
	if h.MaxBlocks != nil && *h.MaxBlocks < 0 {
		return invalid("max_blocks", "max_blocks must be 0 or more; 0 reports without ever blocking")
	}
	return nil
}

// TimeAllowed is the budget, or its default.
func (h Hook) TimeAllowed() time.Duration { return cmp.Or(h.Budget, 2*time.Minute) }

// BlocksAllowed is max_blocks, or its default.
func (h Hook) BlocksAllowed() int { return *cmp.Or(h.MaxBlocks, new(3)) }
