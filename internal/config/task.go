package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/textfile"
)

// A Task is a Markdown file with optional YAML front matter.
type Task struct {
	// Gates and State are this task's acceptance checks, the held-out ones among them.
	Gates         []Gate       `yaml:"gates"`
	State         []StateCheck `yaml:"state"`
	Holdout       []Holdout    `yaml:"holdout"`
	Allow         []Selector   `yaml:"allow"`
	MaxIterations *int         `yaml:"max_iterations"`
	Kind          string       `yaml:"kind"`
	Title         string       `yaml:"title"`

	// Body is the Markdown without the front matter: all that an agent may be shown.
	Body string `yaml:"-"`
	// Text is the whole file.
	Text string `yaml:"-"`
}

// A Holdout is a gate written in place, or the name of one of the task's gates or state checks.
type Holdout struct {
	Gate Gate `yaml:",inline"`
}

const byName = "(named)"

func (h *Holdout) fromString(name string) { h.Gate = Gate{Name: name, Run: byName} }

func (t *Task) validate() error {
	if err := cmp.Or(validIterations(t.MaxIterations),
		oneOf("kind", &t.Kind, "question", "exploration", "review", "trivial", "implementation", "complex")); err != nil {
		return err
	}
	for i, holdout := range t.Holdout {
		gate := holdout.Gate
		if gate.Run != byName {
			gate.Name, gate.Holdout = cmp.Or(gate.Name, fmt.Sprintf("holdout-%d", i+1)), true
			t.Gates = append(t.Gates, gate)
		} else if at := slices.IndexFunc(t.Gates, func(g Gate) bool { return g.Name == gate.Name }); at >= 0 {
			t.Gates[at].Holdout = true
		} else if at := slices.IndexFunc(t.State, func(s StateCheck) bool { return s.Name == gate.Name }); at >= 0 {
			t.State[at].Holdout = true
		} else {
			return invalidItem("holdout", i, "this task has no gate or state check named %q; name one, or write the gate here with `run:`", gate.Name)
		}
	}
	for i := range t.Gates {
		t.Gates[i].Acceptance, t.Gates[i].Source = true, "the task"
	}
	return nameGates("gates", t.Gates)
}

// LoadTask reads a task file.
func LoadTask(path string) (Task, error) {
	text, err := textfile.Read(path, MaxSize)
	if err != nil {
		return Task{}, err
	}
	return ParseTask(path, text)
}

var (
	// A rule that is followed by prose is Markdown, so front matter must begin with a key or a comment.
	frontMatterStart = lazy.Regexp(`^\s*---[ \t]*\n(?:\s*#.*\n)*\s*(?:["']?[\w-]+["']?[ \t]*:|\{|---)`)
	frontMatterEnd   = lazy.Regexp(`(?m)^(?:---|\.\.\.)[\t\p{Zs}]*$`)
	openingRule      = lazy.Regexp(`^[\s\p{Zs}]*---[\t\p{Zs}]*\n`)
	checksKey        = lazy.Regexp(`(?m)^(?:gates|state|holdout):[\t\p{Zs}]*(?:\[|\n[\s\p{Zs}]*-)`)
)

// hasFrontMatter also goes by a list of checks, so that an odd first line cannot turn them into prose.
func hasFrontMatter(text string) bool {
	opening := openingRule().FindString(text)
	if frontMatterStart().MatchString(text) || opening == "" {
		return opening != ""
	}
	rest := text[len(opening):]
	end := frontMatterEnd().FindStringIndex(rest)
	return end != nil && checksKey().MatchString(rest[:end[0]]) && !strings.Contains(rest[:end[0]], "```")
}

// ParseTask reads the text of a task. The name is for messages.
func ParseTask(name, text string) (Task, error) {
	if len(text) > MaxSize {
		return Task{}, textfile.TooLarge(name, MaxSize)
	}
	text, err := textfile.Decode(name, []byte(text))
	if err != nil {
		return Task{}, err
	}
	task := Task{Text: text, Body: text}
	if hasFrontMatter(text) {
		opening := strings.Index(text, "---")
		start := opening + strings.IndexByte(text[opening:], '\n') + 1
		offset := strings.Count(text[:start], "\n")
		end := frontMatterEnd().FindStringIndex(text[start:])
		if end == nil {
			return Task{}, &Error{name, offset, "the front matter that starts here never ends; close it with a line of ---"}
		}
		if err := decode(name, text[start:start+end[0]], offset, &task); err != nil {
			return Task{}, err
		}
		task.Body = text[start+end[1]:]
	}
	task.Body = strings.TrimSpace(task.Body)
	firstLine, _, _ := strings.Cut(task.Body, "\n")
	task.Title = plain.Line(cmp.Or(task.Title, strings.TrimLeft(firstLine, "# ")), 100)
	return task, nil
}
