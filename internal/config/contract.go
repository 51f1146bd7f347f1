package config

// Contract names a contract that the trajectory must keep.
type Contract struct{}
