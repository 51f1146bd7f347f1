// Package config reads flow.yml and a task's front matter. Every fault comes with its file, line and fix.
package config

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/textfile"
)

const (
	// FileName is the configuration's path from the repository's root.
	FileName = "flow.yml"
	// MaxSize is the limit for flow.yml and for a task.
	MaxSize = 1 << 20
)

// A Config is one flow.yml. The zero value stands for a repository that has none.
type Config struct {
	Version int `yaml:"version"`
	// Gates is nil when the key is absent, and then gates are detected.
	Gates         []Gate       `yaml:"gates"`
	State         []StateCheck `yaml:"state"`
	Contracts     []Contract   `yaml:"contracts"`
	MaxIterations *int         `yaml:"max_iterations"`
	Waive         []Waiver     `yaml:"waive"`
	Protect       []string     `yaml:"protect"`
	Hook          Hook         `yaml:"hook"`
	Proof         Proof        `yaml:"proof"`
	Examine       *Examine     `yaml:"examine"`
	Store         Store        `yaml:"store"`
	Models        Models       `yaml:",inline"`
	Team          Team         `yaml:",inline"`

	// Text is the file as it was read.
	Text string `yaml:"-"`
}

func (c *Config) validate() error {
	if c.Version != 0 && c.Version != 1 {
		return invalid("version", "this flow reads version 1, not %d; write `version: 1` or upgrade flow", c.Version)
	}
	return cmp.Or(validIterations(c.MaxIterations), c.validServerRoles(), validGlobs("protect", c.Protect), nameGates(c.Gates))
}

func validIterations(limit *int) error {
	if limit != nil && *limit < 1 {
		return invalid("max_iterations", "max_iterations must be 1 or more")
	}
	return nil
}

// Parse reads the content of a flow.yml. The name is for messages.
func Parse(name string, content []byte) (Config, error) {
	text, err := textfile.DecodeAtMost(name, content, MaxSize)
	if err != nil {
		return Config{}, err
	}
	config := Config{Text: text}
	return config, decode(name, text, 0, &config)
}

// Load reads a configuration file, which must exist.
func Load(path string) (Config, error) {
	text, err := textfile.Read(path, MaxSize)
	if err != nil {
		return Config{}, err
	}
	return Parse(path, []byte(text))
}

// FromDisk reads the flow.yml of a work tree, if it has one.
func FromDisk(workspace *evidence.Workspace) (Config, error) {
	config, err := Load(filepath.Join(workspace.Root, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	return config, err
}

// FromTree reads the flow.yml of a tree, if it has one.
func FromTree(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID) (Config, error) {
	content, err := workspace.ReadFile(ctx, tree, FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	} else if err != nil {
		return Config{}, err
	}
	return Parse(FileName, content)
}

// Hook holds the settings of the stop hook.
type Hook struct {
	// Budget limits one judgement, comparisons included.
	Budget time.Duration `yaml:"budget"`
	// MaxBlocks is how often one turn is sent back before it is released.
	MaxBlocks *int `yaml:"max_blocks"`
	// Background lets what does not fit the budget go on after the stop.
	Background *bool `yaml:"background"`
}

func (h *Hook) validate() error {
	if h.MaxBlocks != nil && *h.MaxBlocks < 0 {
		return invalid("max_blocks", "max_blocks must be 0 or more; 0 reports without ever blocking")
	}
	return nil
}

// TimeAllowed is the budget, or its default.
func (h Hook) TimeAllowed() time.Duration { return cmp.Or(h.Budget, 2*time.Minute) }

// InBackground is background, or its default.
func (h Hook) InBackground() bool { return h.Background == nil || *h.Background }

// BlocksAllowed is max_blocks, or its default.
func (h Hook) BlocksAllowed() int { return *cmp.Or(h.MaxBlocks, new(3)) }
