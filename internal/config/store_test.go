package config

import (
	"testing"
	"time"
)

func TestAgesAndSizes(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30d": 720 * time.Hour, "2 Weeks ": 336 * time.Hour, "1.5D": 36 * time.Hour, "1h30m": 90 * time.Minute, "9999999w": 1 << 62,
		"30": 0, "0d": 0, "-1d": 0, "d": 0, "": 0, "3 months": 0, "nand": 0,
	} {
		if got, err := ParseAge(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("age %q: %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"500MB": 5e8, "2 gib ": 2 << 30, "1.5G": 15e8, "500": 0, "1,5GB": 0, "0MB": 0, "-1GB": 0, "": 0} {
		if got, err := ParseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("size %q: %v, %v", text, got, err)
		}
	}
}
