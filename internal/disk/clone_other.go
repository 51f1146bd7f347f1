//go:build !darwin

package disk

import "errors"

func cloneAtOnce(_, _ string) error { return errors.ErrUnsupported }
