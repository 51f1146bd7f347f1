//go:build !linux

package sandbox

import "errors"

// LandlockVersion is 0 where there is no Landlock.
func LandlockVersion() int { return 0 }

// Command fails, since no plan can be applied here.
func (Plan) Command([]string) ([]string, error) { return nil, errors.ErrUnsupported }

// Coverable finds nothing where there are no overlays.
func Coverable([]string) []string { return nil }
