package config

// Team holds the roles, stages, rules and tools of a run.
type Team struct{}
