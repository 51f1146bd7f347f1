package disk

import "golang.org/x/sys/unix"

// ClonesShareBlocks says that a [Clone] usually takes no room here.
const ClonesShareBlocks = true

func cloneAtOnce(from, to string) error { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) }
