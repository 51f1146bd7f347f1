package criteria

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/treepath"
)

// Beyond these, flow looks no further and concludes nothing.
const (
	mostSearches = 20
	mostRead     = 200
)

// product is a name such as Node.js.
var product = lazy.Regexp(`^(?:[A-Z]\w*|node|next|vue|express|three|d3)\.js$`)

// files holds demands against the trees.
type files struct {
	Work
	text     func(file string) string
	searches int
}

func newFiles(w Work) *files { return &files{Work: w, text: lazy.ByKey(w.Tree.Text)} }

// gapIn says how the files fall short of a criterion, if they surely do.
func (f *files) gapIn(c *criterion) (gap, file string) {
	// With no work at all, it is the whole task that is not done, and another rule says so.
	if f.Whole && len(f.Changes) == 0 || len(f.Tree.Paths()) == 0 {
		return "", ""
	}
	for _, d := range c.demands {
		if d.name != "" && !f.isSpeltOut(d.name, c.demands) && f.lacks(d.name) {
			return "no code has the name " + d.name, ""
		} else if d.file == "" {
			continue
		} else if gap, file := f.gapAt(d, c.mayBeOld || !f.Whole); gap != "" {
			return gap, file
		}
	}
	return "", ""
}

func (f *files) gapAt(d demand, mayBeOld bool) (gap, file string) {
	written := path.Clean(strings.TrimPrefix(strings.ReplaceAll(d.file, `\`, "/"), "@"))
	if _, rest, isShortened := strings.Cut(written, ".../"); isShortened {
		written = rest
	}
	if isOutside := path.IsAbs(written) || written[0] == '~' || strings.HasPrefix(written, ".."); isOutside || strings.ContainsAny(written, "[]") {
		return "", ""
	} else if f.isTouched(written, f.Changes) || f.isWrittenByCode(written) {
		return "", ""
	}
	mayBeOld = mayBeOld || f.isTouched(written, f.Earlier)
	switch found := lists.Filter(f.Tree.Paths(), func(file string) bool { return spells(written, file) }); {
	case len(found) == 0:
		if d.adds && (!mayBeOld || !f.isElsewhere(written)) && !product().MatchString(written) && !f.IsUnseen(written) {
			return written + " does not exist", written
		}
	case slices.Contains(found, written):
		return f.gapInUntouched(d, written, mayBeOld), written
	case lists.All(found[:min(len(found), mostRead)], func(file string) bool { return f.gapInUntouched(d, file, mayBeOld) != "" }):
		return f.gapInUntouched(d, found[0], mayBeOld), found[0]
	}
	return "", ""
}

// gapInUntouched looks for the work in a file that has not changed, since it may have been there all along.
func (f *files) gapInUntouched(d demand, file string, mayBeOld bool) string {
	if f.IsLink(file) {
		return ""
	}
	// That a changelog says "changelog" does not show an entry.
	topic := lists.Filter(topicOf(d.what), func(word string) bool { return word != "chang" || !changelog().MatchString(file) })
	traced, fills := traces(f.text(file), topic), d.adds || kindOf(file) == documentFile && !d.removes
	missing := missingName(d.what, f.text(file))
	switch isEmpty := strings.TrimSpace(f.text(file)) == ""; {
	case d.removes && strings.TrimSpace(d.what) == "":
		return file + " is still there"
	case d.removes && traced == 0, d.isWhole && !isEmpty, d.isWhole && len(topic) == 0:
		return ""
	case fills && kindOf(file) == documentFile && missing != "":
		return file + " was not changed, and does not mention " + missing
	case fills && len(topic) > 0 && traced == len(topic) && (d.adds || strings.Contains(d.what, "`")):
		return ""
	case !mayBeOld && !d.unsure:
		return file + " was not changed"
	case path.Base(file) == "__init__.py":
	// A description may be met in other words, as a name cannot. So beside no other work, a tick may only be catching up.
	case fills && len(topic) > 0 && traced == 0 && (len(topic) == 1 || strings.Contains(d.what, "`") || f.changesCode()):
		return file + " was not changed, and has no word of it"
	}
	return ""
}

// missingName gives a name that a text lacks in any spelling, if names are all that was asked for. More may be told in other words.
func missingName(what, text string) string {
	if len(topicOf(withoutKinds(codeName().ReplaceAllString(what, " ")))) > 0 {
		return ""
	}
	for _, name := range namesIn(what) {
		if !regexp.MustCompile("(?i)" + strings.Join(wordsOf(name), "[-_ ]?")).MatchString(text) {
			return name
		}
	}
	return ""
}

func (f *files) changesCode() bool {
	return slices.ContainsFunc(f.Changes, func(c evidence.Change) bool { return codeFile().MatchString(c.Path) })
}

// spells reports whether a written path may stand for a file. People leave out folders, and the extension of a README.
func spells(written, file string) bool {
	if path.Ext(written) == "" {
		file = strings.TrimSuffix(file, path.Ext(file))
	}
	rest := len(file) - len(written)
	return rest >= 0 && strings.EqualFold(file[rest:], written) && (rest == 0 || file[rest-1] == '/')
}

func (f *files) isTouched(written string, changes []evidence.Change) bool {
	return slices.ContainsFunc(changes, func(c evidence.Change) bool { return spells(written, c.Path) }) ||
		slices.ContainsFunc(changes, func(c evidence.Change) bool { return isNear(written, c.Path, c.Added) })
}

// isElsewhere looks through the whole tree, closely only where a path has a word of the name.
func (f *files) isElsewhere(written string) bool {
	topic, isChangelog := topicOf(treepath.Stem(written)), changelog().MatchString(written)
	return slices.ContainsFunc(f.Tree.Paths(), func(file string) bool {
		return (isChangelog || len(topic) == 0 || strings.Contains(strings.ToLower(file), topic[0])) && isNear(written, file, false)
	})
}

// isNear reports whether a file may be the one that was asked for, under another name or in another folder. A new one may differ more.
func isNear(written, file string, isNew bool) bool {
	if changelog().MatchString(written) && changelog().MatchString(file) {
		return true
	} else if kindOf(written) != kindOf(file) && kindOf(written) != kindOf(path.Base(file)) {
		return false
	}
	name := func(text string) []string {
		return lists.Filter(wordsOf(text), func(word string) bool { return word != "test" && word != "tests" && word != "spec" })
	}
	asked, made := name(treepath.Stem(written)), name(treepath.Stem(file))
	a, b := strings.TrimSuffix(strings.Join(asked, ""), "s"), strings.TrimSuffix(strings.Join(made, ""), "s")
	if a == b || strings.EqualFold(path.Base(path.Dir(file)), treepath.Stem(written)) {
		return true
	}
	const shortest = 5
	isMisspelt := len(a) >= shortest && plain.Distance(a, b) <= 2
	return isNew && (isMisspelt || traces(treepath.Stem(file), topicOf(treepath.Stem(written))) > 0 || traces(treepath.Stem(written), topicOf(treepath.Stem(file))) > 0)
}

// isWrittenByCode spots "write the totals to out.csv", which asks for a program, a workflow or a make target that does so.
func (f *files) isWrittenByCode(written string) bool {
	return !codeFile().MatchString(written) && slices.ContainsFunc(f.Changes[:min(len(f.Changes), mostRead)], func(c evidence.Change) bool {
		name := path.Base(written)
		return kindOf(c.Path) != documentFile && c.Path != f.TaskFile && strings.Count(f.text(c.Path), name) > strings.Count(f.Base.Text(c.Path), name)
	})
}

// isSpeltOut reports whether a file that was to get a name has changed, and has all of its words: `feedback` in keys.ts, for feedbackKeys.
func (f *files) isSpeltOut(name string, demands []demand) bool {
	words := wordsOf(name)
	return len(words) > 1 && slices.ContainsFunc(f.Changes, func(c evidence.Change) bool {
		return slices.ContainsFunc(demands, func(d demand) bool { return d.file != "" && spells(d.file, c.Path) }) && traces(c.Path+" "+f.text(c.Path), words) == len(words)
	})
}

// lacks reports whether a name is surely nowhere in the code, in any spelling: dry-run, dry_run or DryRun.
func (f *files) lacks(name string) bool {
	pattern := strings.Join(wordsOf(name), "[-_ ]?")
	spelling := regexp.MustCompile("(?i)" + pattern)
	has := func(file string) bool {
		if kindOf(file) == documentFile || file == f.TaskFile || isTaskFile(file) {
			return false
		}
		text := file + "\n" + f.text(file)
		// "discount" does not hold the name count, and getCount does.
		return slices.ContainsFunc(spelling.FindAllStringIndex(text, -1), func(at []int) bool {
			return at[0] == 0 || !unicode.IsLetter(rune(text[at[0]-1])) || unicode.IsUpper(rune(text[at[0]]))
		})
	}
	if slices.ContainsFunc(f.Changes[:min(len(f.Changes), mostRead)], func(c evidence.Change) bool { return has(c.Path) }) {
		return false
	} else if f.searches++; f.searches > mostSearches {
		return false
	}
	found, ok := f.Search(pattern)
	return ok && len(found) <= mostRead && !slices.ContainsFunc(found, has)
}
