package results

// AsTyped says that the command ran as it was written, without the flags that Prepare would have added.
func (inv *Invocation) AsTyped() { inv.hints.goVerbose = false }
