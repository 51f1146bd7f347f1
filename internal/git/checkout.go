package git

// A Checkout describes a folder that was given a tree.
type Checkout struct {
	// Submodules are the inner repositories that were filled in, at any depth.
	Submodules []string
	// Links are the symbolic links. Ignored are the ignored paths in the work tree's own submodules.
	Links, Ignored []string
}
