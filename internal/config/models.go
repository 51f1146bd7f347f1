package config

// Models says which models to use.
type Models struct{}
