package config

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
)

// A Contract names a contract that the agent's trajectory must keep.
type Contract struct {
	Name string `yaml:"name"`
	// File is the contract's path from the root.
	File string `yaml:"file"`
	// Scenario selects the contract's override of that name.
	Scenario string `yaml:"scenario"`
	// When lists the doors at which the contract applies; empty means all.
	When []string `yaml:"when"`
}

func (c *Contract) validate() error {
	if c.File == "" {
		return invalid("file", "this contract names no file; add a line such as `file: agentcontract.yml`")
	}
	if c.File = path.Clean(strings.ReplaceAll(c.File, `\`, "/")); !filepath.IsLocal(c.File) {
		return invalid("file", "file %q is outside the repository; give a path from its root", c.File)
	}
	c.Name = cmp.Or(c.Name, c.File)
	return validDoors(c.When)
}
