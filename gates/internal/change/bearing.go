package change

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lists"
)

// Commands is what SettingsFor needs to know of one gate.
type Commands struct {
	Dir string
	// Text is the gate's command with the bodies of the scripts that it calls on the base.
	Text string
	// Changed means that those bodies differ in the judged tree.
	Changed bool
	// Files are the base's files that the commands read as settings, and Programs those that they run or source.
	Files, Programs []string
}

func (c Commands) uses(file string) bool {
	return slices.Contains(c.Files, file) || slices.Contains(c.Programs, file)
}

// SettingsFor lists the changed settings that bear on a gate. One that cannot be tied to a tool bears on all.
func (a *Analysis) SettingsFor(commands Commands) []string {
	return pathsOf(lists.Filter(a.changed[Setting], func(f *file) bool {
		dir := path.Dir(f.Path)
		related := dir == "." || commands.Dir == "" || strings.HasPrefix(dir+"/", commands.Dir+"/") || strings.HasPrefix(commands.Dir+"/", dir+"/")
		return (related || f.readBy != "" || commands.uses(f.Path)) && a.bearsOn(f, commands)
	}))
}

func (a *Analysis) bearsOn(f *file, commands Commands) bool {
	if f.readBy != "" {
		return commands.uses(f.Path) || a.checkerThatReads(f, commands) != ""
	}
	// A script that flow cannot see into may call any tool.
	opaque := slices.ContainsFunc(slices.Concat(commands.Files, commands.Programs), a.IsCode) || strings.Contains(commands.Text, "tox")
	topics := []string{path.Base(f.Path)}
	if f.mixed != nil {
		topics = changedTopics(f)
	}
	return slices.ContainsFunc(topics, func(topic string) bool {
		if topic == "scripts" {
			return commands.Changed || path.Dir(f.Path) != path.Clean(commands.Dir)
		}
		var readers []string
		for word, tools := range a.all.Readers {
			if strings.Contains(strings.ToLower(topic), word) {
				readers = append(readers, tools...)
			}
		}
		return opaque || readers == nil || slices.ContainsFunc(readers, func(tool string) bool { return strings.Contains(commands.Text, tool) })
	})
}

// changedTopics names the keys or sections of a mixed file that differ.
func changedTopics(f *file) []string {
	_, before := f.mixed.Split(f.before)
	_, after := f.mixed.Split(f.after)
	topics := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	return slices.DeleteFunc(topics, func(topic string) bool { return before[topic] == after[topic] })
}
