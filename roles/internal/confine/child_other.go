//go:build !linux

package confine

import "errors"

func landlockVersion() int { return 0 }

func canMount() bool { return false }

func (plan) command([]string) ([]string, error) { return nil, errors.ErrUnsupported }
