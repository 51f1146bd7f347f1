package config

// Store limits what the store keeps.
type Store struct{}
