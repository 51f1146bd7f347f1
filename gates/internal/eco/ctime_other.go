//go:build !unix

package eco

import "time"

// changeTime has only the modification time to go by.
func changeTime(file string) time.Time { return Written(file) }
