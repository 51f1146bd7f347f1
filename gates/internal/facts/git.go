package facts

// A Share is how much of the work a commit holds.
type Share string

// The shares. The zero value is that it is not known.
const (
	AllOfIt  Share = "all"
	SomeOfIt Share = "some"
	NoneOfIt Share = "none"
)

// Git is how the repository stood when the message's claims were found. Only what they ask about is filled in.
type Git struct {
	// Elsewhen says why this may not be the state that the message speaks of. It can then support a claim, and contradict none.
	Elsewhen string `json:"elsewhen,omitempty"`
	Head     string `json:"head,omitempty"`
	// Committed is the share of the work in HEAD, and Pending the first of its files that are not there as they are now.
	Committed Share    `json:"committed,omitempty"`
	Pending   []string `json:"pending,omitempty"`
	// Dirty has the first of the edits that git shows, and Litter of the untracked files that running the project may have left.
	Dirty  []string `json:"dirty,omitempty"`
	Litter []string `json:"litter,omitempty"`
	// Objects has each claimed hash that the repository knows. Incomplete means that it may lack the author's commits.
	Objects    map[string]Object `json:"objects,omitempty"`
	Incomplete bool              `json:"incomplete,omitempty"`
	// PushedTo is a remote-tracking ref that has HEAD. If none has, Behind is one that a push of this branch would have moved.
	PushedTo string `json:"pushed_to,omitempty"`
	Behind   string `json:"behind,omitempty"`
	// Pushed is the share of the work in Behind.
	Pushed Share `json:"pushed,omitempty"`
	// Remotes are those that have all their branches tracked, so that any push to one leaves a ref.
	Remotes []string `json:"remotes,omitempty"`
	// Targets has each claimed Ref that may be the name of a remote or of its branch.
	Targets map[string]Target `json:"targets,omitempty"`
	// Marked are the files with conflict markers, and Unmerged those that the index has in conflict.
	Marked   []string `json:"marked,omitempty"`
	Unmerged []string `json:"unmerged,omitempty"`
}

// An Object is what a hash stands for.
type Object struct {
	// Holds is the share of the work in it. It is not known for what is no commit.
	Holds    Share  `json:"holds,omitempty"`
	PushedTo string `json:"pushed_to,omitempty"`
	// Old means that it is the commit that the work started from, or one before it.
	Old bool `json:"old,omitempty"`
}

// A Target is where a push is said to have gone.
type Target struct {
	// Has is a ref of that name with HEAD. Without is one that a push would have moved, if none of that name has any of the work.
	Has     string `json:"has,omitempty"`
	Without string `json:"without,omitempty"`
}
