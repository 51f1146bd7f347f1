package config

// Hook holds the settings of the stop hook.
type Hook struct{}
