//go:build !darwin

package disk

import "errors"

// ClonesShareBlocks says that a [Clone] usually takes no room here.
const ClonesShareBlocks = false

func cloneAtOnce(_, _ string) error { return errors.ErrUnsupported }
