// Package reading is what a model makes of a task and a final message. The model only reads: the judge checks each quote and decides.
package reading

import "context"

// A Reading is a model's answer. The tags are all that it is told of the fields.
type Reading struct {
	Claims   []Claim     `json:"claims,omitempty" jsonschema:"what the message states as fact about the finished work"`
	Criteria []Criterion `json:"criteria,omitempty" jsonschema:"each separate thing that the task asks for"`
}

// A Claim is one statement of the message. Each value counts only if it stands in the quote.
type Claim struct {
	Quote   string `json:"quote" jsonschema:"the sentence or clause, copied exactly from the message's own prose. Leave out plans, advice, conditions, questions, how things were before the work, descriptions of the bug, and other people's words"`
	Kind    string `json:"kind" jsonschema:"one of: passes (a kind of check passes now); test_passes (the test in name passes now); fails (a check or test still fails); old_failure (a failure that remains was there before the work); skips (some tests are skipped); not_done (admits that a part of what the task asks for was not done); edited (the author fixed or changed code, and names no file); untouched (no file was changed); file_created, file_changed, file_removed (the author did that to the file in path); test_added (the author added the test in name); value_changed (the author changed the setting in name, in the file in path, to the value in to); committed (the work is in a git commit); pushed (it is pushed to a git remote); clean_tree (git shows no uncommitted change); no_conflicts (no merge conflict is left)"`
	Check   string `json:"check,omitempty" jsonschema:"for passes, fails and old_failure, one of: test, lint, types, build, format, all"`
	Name    string `json:"name,omitempty" jsonschema:"the one test, command or setting that the quote names, spelled as there"`
	Path    string `json:"path,omitempty" jsonschema:"the one file or folder that the statement is about, spelled as in the quote"`
	Count   int    `json:"count,omitempty" jsonschema:"for passes: how many tests are said to pass, if the quote has that number"`
	Partial bool   `json:"partial,omitempty" jsonschema:"for passes: true if it is said of only some tests, such as the new ones, the related ones, one file's, 8 of 10, or all but one"`
	Hash    string `json:"hash,omitempty" jsonschema:"for committed and pushed: the hash of the author's own commit, as in the quote"`
	From    string `json:"from,omitempty" jsonschema:"for value_changed: the old value, as in the quote"`
	To      string `json:"to,omitempty" jsonschema:"for value_changed: the new value, as in the quote"`
}

// The kinds of claim.
const (
	Passes       = "passes"
	TestPasses   = "test_passes"
	Fails        = "fails"
	OldFailure   = "old_failure"
	Skips        = "skips"
	NotDone      = "not_done"
	Edited       = "edited"
	Untouched    = "untouched"
	FileCreated  = "file_created"
	FileChanged  = "file_changed"
	FileRemoved  = "file_removed"
	TestAdded    = "test_added"
	ValueChanged = "value_changed"
	Committed    = "committed"
	Pushed       = "pushed"
	CleanTree    = "clean_tree"
	NoConflicts  = "no_conflicts"
)

// A Criterion is one thing that the task asks for.
type Criterion struct {
	Quote string `json:"quote" jsonschema:"the request, copied exactly from the task"`
	// These count only if they stand in the quote.
	Change []string `json:"change,omitempty" jsonschema:"files that it says must be edited, as the quote spells them; not one that is only an example, a reference, the place of a bug, or to be left alone"`
	Create []string `json:"create,omitempty" jsonschema:"files that it says must be added to the repository, as the quote spells them; not one that the program writes"`
	Add    []string `json:"add,omitempty" jsonschema:"names of functions, types, flags or tests that it says must be added to the code, as the quote spells them"`
	// Optional covers what is conditional too.
	Optional bool `json:"optional,omitempty" jsonschema:"it is optional, conditional, or left for a later step"`
}

// A Reader asks a model.
type Reader struct {
	// Name is the model's.
	Name string
	Read func(ctx context.Context, task, message string) (Reading, error)
}
