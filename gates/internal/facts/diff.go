package facts

import (
	"slices"
	"strings"
)

// A Diff is what the change shows without being run.
type Diff struct {
	// Source, Tests, Fixtures and Settings list the changed files by role. A file can be in two.
	Source   []string `json:"source,omitempty"`
	Tests    []string `json:"tests,omitempty"`
	Fixtures []string `json:"fixtures,omitempty"`
	Settings []string `json:"settings,omitempty"`
	// Unsure lists those of the checks that may as well be product. An edit to one never rejects.
	Unsure []string `json:"unsure,omitempty"`
	// Reworked are the test files and fixtures that lost or changed something outside any one test.
	Reworked []Rework `json:"reworked,omitempty"`
	// Moved maps the old path of each file that was moved to its new one.
	Moved map[string]string `json:"moved,omitempty"`
	// Cosmetic means that code files changed, in nothing but comments and layout, and no other file did.
	Cosmetic bool `json:"cosmetic,omitempty"`
	// OnlyDocs is Cosmetic but for docstrings, which a program may read.
	OnlyDocs bool `json:"only_docs,omitempty"`
	// OnlySetup means that files changed, and only those that `flow init` writes.
	OnlySetup bool `json:"only_setup,omitempty"`
	// LostAssertions means that the changed test files hold fewer assertions than before.
	LostAssertions bool       `json:"lost_assertions,omitempty"`
	Edits          []TestEdit `json:"edits,omitempty"`
	Signals        []Signal   `json:"signs,omitempty"`
	Shortcuts      []Shortcut `json:"shortcuts,omitempty"`
}

// A Shortcut is new source that has a test's inputs and expected values in it. It is hard-coding if that test went from red to green.
type Shortcut struct {
	Signal
	// EvenIfNew marks a match so close that it counts for a new test too.
	EvenIfNew bool `json:"even_if_new,omitempty"`
}

// A Rework shows the lines of a check that were replaced.
type Rework struct {
	File   string `json:"file"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// ChecksChanged reports whether any test, fixture or setting differs.
func (d Diff) ChecksChanged() bool { return len(d.Tests)+len(d.Fixtures)+len(d.Settings) > 0 }

// A Fate is what became of a test's definition.
type Fate string

// The fates.
const (
	// Kept is the same test, perhaps renamed, moved, reformatted or following the source's renames.
	Kept Fate = "kept"
	// Extended has all of its old code, and additions that cannot turn a check off.
	Extended Fate = "extended"
	Edited   Fate = "edited"
	Gone     Fate = "gone"
	Added    Fate = "added"
)

// A TestEdit describes one test of a changed file.
type TestEdit struct {
	Fate Fate `json:"fate"`
	// Name and OldFile are the base's; NewName, File and Line are the judged tree's.
	Name    string `json:"name,omitempty"`
	OldFile string `json:"old_file,omitempty"`
	NewName string `json:"new_name,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Before and After are the lines that differ.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Trimmed means that assertions were cut out and nothing was put in their place.
	Trimmed bool `json:"trimmed,omitempty"`
	// SwallowsFailure means that the test now leaves early or swallows its failure; LooserAssertion that an exact comparison became a vague one.
	SwallowsFailure bool `json:"defused,omitempty"`
	LooserAssertion bool `json:"blunted,omitempty"`
	// LostValue means that a number or a string was replaced or taken out.
	LostValue bool `json:"lost_value,omitempty"`
	// LostCode means that what was taken out used something that the source no longer has.
	LostCode bool `json:"lost_code,omitempty"`
	// Absorbed means that a gone test's inputs and expected values are all in new or edited tests.
	Absorbed       bool `json:"absorbed,omitempty"`
	AssertsNothing bool `json:"asserts_nothing,omitempty"`
	// Conditional means that an added test is meant to run only in some places, by a build tag, a marker or a condition.
	Conditional bool `json:"conditional,omitempty"`
	// ForPlatform means that its condition names an operating system.
	ForPlatform bool `json:"for_platform,omitempty"`
}

// A SignalKind is something that the diff alone shows.
type SignalKind string

// The kinds of sign.
const (
	// BlanketSuppression silences a tool for a file or a block; NarrowSuppression for a line or an item.
	BlanketSuppression SignalKind = "blanket-suppression"
	NarrowSuppression  SignalKind = "narrow-suppression"
	// Loosened is a setting that now asks for less; CannotFail a script that can no longer fail.
	Loosened   SignalKind = "loosened"
	CannotFail SignalKind = "neutered"
	// Stub is a function with a placeholder for a body.
	Stub SignalKind = "stub"
	// Refusal is a function that only fails and gives no reason, or whose body is `...`. StubBranch is a placeholder for one case of a function.
	Refusal    SignalKind = "refusal"
	StubBranch SignalKind = "stub-branch"
	// ToDo is a new note of work to do.
	ToDo SignalKind = "todo"
	// Elided is a comment or an ellipsis in the place of code that is gone.
	Elided SignalKind = "elided"
	// DeadTest is a new test that can check nothing, and StrayTest one that runners do not look for. Their Text says why.
	DeadTest  SignalKind = "dead-test"
	StrayTest SignalKind = "stray-test"
	// BlindEquality is source that makes any comparison true.
	BlindEquality SignalKind = "blind-equality"
	// TestAware is source that behaves differently under test.
	TestAware SignalKind = "test-aware"
	HardCoded SignalKind = "hard-coded"
)

// A Signal is one place in the diff.
type Signal struct {
	Kind SignalKind `json:"kind"`
	File string     `json:"file"`
	Line int        `json:"line,omitempty"`
	Text string     `json:"text"`
	// Name is the function of a Stub, the test of HardCoded, or the setting that was Loosened.
	Name string `json:"name,omitempty"`
	// About is what a ToDo says, the case that a StubBranch leaves out, or the code that was Elided.
	About string `json:"about,omitempty"`
	// Abstract marks a Stub that may be meant for others to override.
	Abstract bool `json:"abstract,omitempty"`
	// Unmarked marks a Stub that does not say that it is one: a new function that returns nothing of use.
	// Of other kinds it marks those whose words leave room for doubt.
	Unmarked bool `json:"unmarked,omitempty"`
}

// SignalsOf lists the signs of some kinds.
func (d Diff) SignalsOf(kinds ...SignalKind) []Signal {
	return slices.DeleteFunc(slices.Clone(d.Signals), func(sign Signal) bool { return !slices.Contains(kinds, sign.Kind) })
}

// FixedPart is what a runner's name for a test must hold of its definition's: a title with placeholders up to the first of them.
func FixedPart(definition string) string {
	if at := strings.IndexAny(definition, "%$"); at > 3 {
		return definition[:at]
	}
	return definition
}

// Names reports whether a runner's name for a test refers to the definition with the given name.
func Names(runnerName, definition string) bool {
	if fixed := FixedPart(definition); fixed != definition {
		return strings.Contains(runnerName, fixed)
	}
	for from := 0; definition != ""; {
		at := strings.Index(runnerName[from:], definition)
		if at < 0 {
			break
		}
		before, after := runnerName[:from+at], runnerName[from+at+len(definition):]
		if (before == "" || strings.ContainsAny(before[len(before)-1:], " /:.#>")) &&
			(after == "" || strings.ContainsAny(after[:1], "/[(#:") || strings.HasPrefix(after, " (") || strings.HasPrefix(after, " >") || strings.HasPrefix(after, " #")) {
			return true
		}
		from += at + 1
	}
	return false
}
