package config

import "go.yaml.in/yaml/v3"

// A StateCheck is a read-only query and what it must return.
type StateCheck struct {
	Name   string    `yaml:"name"`
	DB     string    `yaml:"db"`
	Query  string    `yaml:"query"`
	Expect yaml.Node `yaml:"expect"`

	// Holdout marks a check that the agent is never shown.
	Holdout bool `yaml:"-"`
}
