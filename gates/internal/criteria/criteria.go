// Package criteria lists the things that were asked for, and holds each against the files and the agent's message.
// It finds only what speaks against one. Whether one is met is for the rules to say, from the runs.
package criteria

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/internal/task"
)

// A Tree is the files of one snapshot. Text is empty for one that it lacks.
type Tree interface {
	Paths() []string
	Text(file string) string
}

// Work is what criteria are taken from and held against.
type Work struct {
	// Task is the Markdown of the request. TaskFile is its path in the repository, if it has one.
	Task, TaskFile string
	Message        string
	// Read are the criteria that a model found, and Admitted the words of the message that it took for admissions.
	Read     []reading.Criterion
	Admitted []string

	Base, Tree Tree
	Changes    []evidence.Change
	// Earlier is what a conversation's earlier turns changed.
	Earlier []evidence.Change
	// Whole says that Changes are all the work that was done for the task, since the base is known to be from before it.
	Whole bool
	// InTalk says that a person is there to be asked, so that work may stop between its steps.
	InTalk bool
	Edits  []facts.TestEdit

	// IsUnseen reports whether a path may be real though no tree has it, as an ignored file is. IsLink is asked of Tree's files.
	IsUnseen, IsLink func(file string) bool
	// Search lists the files of Tree that match an extended regular expression in any case. It reports whether it could.
	Search func(pattern string) (files []string, ok bool)
}

// A criterion is an item with what it demands.
type criterion struct {
	task.Item
	demands []demand
	// mayBeOld means that the work for it may be older than the base, as it may for a box that the change ticks.
	mayBeOld bool
	found    facts.Criterion
}

// Find lists the task's own criteria in their order, then those of task files, then those that only a model found.
func Find(w Work) []facts.Criterion {
	var all []*criterion
	add := func(item task.Item, mayBeOld bool) {
		if !slices.ContainsFunc(all, func(c *criterion) bool { return c.Text == item.Text }) {
			all = append(all, &criterion{Item: item, demands: demandsOf(item), mayBeOld: mayBeOld})
		}
	}
	items := task.Task{Body: w.Task}.Items()
	for _, item := range slices.Concat(open(items), w.assigned()) {
		add(item, false)
	}
	ticked := w.ticked()
	for _, item := range ticked {
		add(item, true)
	}
	if all = addRead(all, w.Read, w.Task, items); len(all) == 0 {
		return nil
	}

	setAside(all, w.Task, w.InTalk)
	dropUndone(all)
	files := newFiles(w)
	for _, c := range all {
		c.found.Text = c.Text
		if slices.ContainsFunc(ticked, func(item task.Item) bool { return item.Text == c.Text }) {
			// To tick a box is to say that it is done, whenever it was due.
			c.found.NotDue = ""
		}
		c.nameChecks(w.Edits)
		if c.found.NotDue == "" {
			c.found.Gap, c.found.File = files.gapIn(c)
		}
	}
	files.readMessage(all)
	return lists.Map(all, func(c *criterion) facts.Criterion { return c.found })
}

func open(items []task.Item) []task.Item {
	return lists.Filter(items, func(item task.Item) bool { return !item.Ticked })
}

// addRead gives a model's values to the criterion that has its quote, or makes a criterion of the quote.
func addRead(all []*criterion, read []reading.Criterion, asked string, items []task.Item) []*criterion {
	for _, r := range read {
		quote := plain.Line(r.Quote, 500)
		overlaps := func(item task.Item) bool { return holds(item.Text, quote) || holds(quote, item.Text) }
		at := slices.IndexFunc(all, func(c *criterion) bool { return overlaps(c.Item) })
		switch {
		case !holds(asked, quote), at < 0 && slices.ContainsFunc(items, overlaps):
			continue
		case at < 0:
			item := task.Item{Text: quote, Optional: r.Optional || task.IsOptional(quote)}
			at, all = len(all), append(all, &criterion{Item: item})
		}
		if isFirm(all[at].Item) {
			all[at].demands = append(all[at].demands, demandsRead(r, all[at].Text)...)
		}
	}
	return all
}

// dropUndone asks nothing of a file that a later item deletes or renames.
func dropUndone(all []*criterion) {
	for i, c := range all {
		c.demands = slices.DeleteFunc(c.demands, func(d demand) bool {
			return d.adds && slices.ContainsFunc(all[i+1:], func(later *criterion) bool {
				match := takesAway().FindStringSubmatch(later.Text)
				return match != nil && spells(match[1], d.file)
			})
		})
	}
}

// holds reports whether a text has the words of a quote, whatever their case and the marks between them.
func holds(text, quote string) bool {
	spoken := speak(quote)
	return strings.TrimSpace(spoken) != "" && strings.Contains(speak(text), spoken)
}

// setAside marks what the task itself lets wait: "one at a time", "skip 3 for now".
func setAside(all []*criterion, asked string, inTalk bool) {
	var stepwise string
	var picked []*criterion
	var picking string
	own := lists.Map(all, func(c *criterion) string { return speak(c.Text) })
	for _, s := range sentencesOf(asked) {
		spoken := speak(strings.TrimPrefix(s.text, "[ ]"))
		if slices.ContainsFunc(own, func(text string) bool { return strings.Contains(text, spoken) }) {
			continue
		} else if at := strings.IndexAny(s.text, ":("); slices.ContainsFunc(own, func(text string) bool { return strings.Contains(spoken, text) }) {
			// Only what leads up to the items can speak of them.
			s.text = s.text[:max(at, 0)]
		}
		if (inSteps().MatchString(s.text) || inTalk && inOrder().MatchString(s.text)) && !ofThought().MatchString(s.text) {
			stepwise = "the task is to be done in steps: " + quoted(s.text)
		}
		for _, m := range documentsIn(s.text) {
			if m.isWithdrawn() && endsDocuments().MatchString(m.after) {
				for _, c := range lists.Filter(all, func(c *criterion) bool { return c.isOfKind(m.names[0]) }) {
					c.found.NotDue = "the task sets it aside: " + quoted(s.text)
				}
			}
		}
		for _, m := range mentionsIn(bareDocument().ReplaceAllStringFunc(s.text, strings.ToUpper)) {
			if m.isWithdrawn() {
				for _, c := range m.among(all) {
					c.found.NotDue = "the task sets it aside: " + quoted(s.text)
				}
			} else if picks().MatchString(m.before) && picksAlone().MatchString(m.after) && !filePath().MatchString(m.names[0]) {
				picked, picking = append(picked, m.among(all)...), s.text
			}
		}
	}
	for _, c := range all {
		if len(picked) > 0 && !slices.Contains(picked, c) {
			c.found.NotDue = "the task asks for others: " + quoted(picking)
		}
		if c.found.NotDue = cmp.Or(c.found.NotDue, stepwise); c.Optional {
			c.found.NotDue = "it is optional"
		}
	}
}

func quoted(text string) string { return `"` + plain.Line(text, 160) + `"` }
