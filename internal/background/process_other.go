//go:build !linux

package background

// lookAround sees no processes, so any gate may be using the network.
func lookAround(Slot) sight { return sight{network: true} }
