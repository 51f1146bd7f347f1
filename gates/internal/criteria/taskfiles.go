package criteria

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/task"
)

var (
	taskPath = lazy.Regexp(`(?i)(?:^|[/._ -])(?:tasks?|todos?|backlog|plans?|roadmap|issues?|tickets?|stor(?:y|ies))(?:[/._ -].*)?\.(?:md|markdown)$`)
	// notTasks are forms, records and samples.
	notTasks = lazy.Regexp(`(?i)template|(?:^|/)(?:\.github|\.gitlab|testdata|fixtures|examples?|node_modules|vendor|checklists)/`)

	assigns = lazy.Regexp(`(?i)^(?:please |now |ok,? )*(?:implement|do|complete|finish|execute|(?:work|go) through|carry out) (.*)`)
	// allOfIt is all that may stand beside the file's name, since "phase 1 of" or "the next task in" would narrow it.
	allOfIt = lazy.Regexp(`(?i)^(?:(?:all|every|each|everything|of|the|remaining|open|unchecked|tasks?|items?|listed) )*(?:(?:in|from) )?§(?:$|,? and )`)
)

func isTaskFile(file string) bool {
	return taskPath().MatchString(file) && !notTasks().MatchString(file) && !changelog().MatchString(file)
}

// itemsIn reads a task file that may have anything for front matter.
func itemsIn(text string) []task.Item {
	if parsed, err := task.Parse("", text); err == nil {
		return parsed.Items()
	}
	return nil
}

// ticked lists the boxes that the change ticks. A task's file may have moved, as Backlog.md moves one that is done.
func (w Work) ticked() []task.Item {
	var before, now []task.Item
	isTicked := func(item task.Item) bool { return item.Ticked }
	for _, change := range w.Changes {
		isNamed := kindOf(change.Path) == documentFile && !notTasks().MatchString(change.Path) && !changelog().MatchString(change.Path) && strings.Contains(w.Task, change.Path)
		if len(now) >= mostRead || change.Path != w.TaskFile && !isTaskFile(change.Path) && !isNamed {
			continue
		}
		old := lists.Filter(itemsIn(w.Base.Text(change.Path)), isTicked)
		// A box that keeps its label is the same box, however it is reworded.
		before, now = append(before, old...), append(now, lists.Filter(itemsIn(w.Tree.Text(change.Path)), func(item task.Item) bool {
			return item.Ticked && !slices.ContainsFunc(old, func(other task.Item) bool { return item.Label != "" && other.Label == item.Label })
		})...)
	}
	return slices.DeleteFunc(now, func(item task.Item) bool {
		return slices.ContainsFunc(before, func(other task.Item) bool { return other.Text == item.Text })
	})
}

// assigned lists the open items of a task file that the request hands over: "Implement every task in tasks.md", "Do T003 from tasks.md".
func (w Work) assigned() (items []task.Item) {
	if !strings.Contains(w.Task, ".md") {
		return nil
	}
	for _, s := range sentencesOf(w.Task) {
		match := assigns().FindStringSubmatch(s.text)
		if match == nil {
			continue
		}
		written := strings.TrimPrefix(strings.TrimPrefix(filePath().FindString(match[1]), "@"), "./")
		found := lists.Filter(w.Base.Paths(), func(file string) bool { return isTaskFile(file) && spells(written, file) })
		if written == "" || len(found) != 1 {
			continue
		}
		named, _, _ := strings.Cut(match[1], written)
		isAll := allOfIt().MatchString(filePath().ReplaceAllString(match[1], fileMark))
		items = append(items, lists.Filter(open(itemsIn(w.Base.Text(found[0]))), func(item task.Item) bool {
			return isAll || item.Label != "" && holds(named, item.Label) && !ruledOut().MatchString(named) && !aside().MatchString(named)
		})...)
	}
	return items
}
