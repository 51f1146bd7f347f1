package config

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/evidence"
)

// Store limits what the store keeps.
type Store struct {
	// MaxAge is a time such as 30d, and MaxSize a size such as 2GB.
	MaxAge  string `yaml:"max_age"`
	MaxSize string `yaml:"max_size"`
	// Auto is false if only `flow gc` may remove anything.
	Auto *bool `yaml:"auto_gc"`
}

func (s *Store) validate() error {
	_, err := s.Retention()
	return err
}

// Retention is the limits, or their defaults.
func (s Store) Retention() (keep evidence.Retention, err error) {
	if keep.MaxAge, err = ParseAge(cmp.Or(s.MaxAge, "90d")); err != nil {
		return keep, invalid("max_age", "max_age %v", err)
	}
	if keep.MaxBytes, err = ParseSize(cmp.Or(s.MaxSize, "2GB")); err != nil {
		return keep, invalid("max_size", "max_size %v", err)
	}
	return keep, nil
}

// ParseAge reads a time that may be in days or weeks. Its error follows the name of a key or a flag.
func ParseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	compact := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	age, _ := time.ParseDuration(compact)
	number := strings.TrimRight(compact, "abcdefghijklmnopqrstuvwxyz")
	unit := map[string]time.Duration{"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day}[compact[len(number):]]
	if count, err := strconv.ParseFloat(number, 64); err == nil && unit != 0 && count > 0 {
		age = time.Duration(min(count*float64(unit), math.MaxInt64/2))
	}
	if age <= 0 {
		return 0, fmt.Errorf("must be a time above zero with a unit, such as 12h, 30d or 8w, not %q", text)
	}
	return age, nil
}

// ParseSize reads a number of bytes with its unit. Its error follows the name of a key or a flag.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	// A bare 500 is more likely meant as megabytes than as bytes, and would empty the store.
	if _, noUnit := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil || size == 0 || noUnit == nil || strings.Contains(text, ",") {
		return 0, fmt.Errorf("must be a size above zero with a unit, such as 500MB or 2GB, not %q", text)
	}
	return int64(min(size, math.MaxInt64)), nil
}
