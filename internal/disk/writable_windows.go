package disk

// Writable assumes the worst, since a mode says little here.
func Writable(string) bool { return true }
