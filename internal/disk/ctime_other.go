//go:build !unix

package disk

import (
	"os"
	"time"
)

// ChangeTime has only the modification time to go by.
func ChangeTime(file string) (at time.Time) {
	if info, err := os.Stat(file); err == nil {
		at = info.ModTime()
	}
	return at
}
