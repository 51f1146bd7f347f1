package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/plain"
)

// A StateCheck reads a database: by a query, from a table, or for each tool call that a registry describes.
type StateCheck struct {
	Name    string        `yaml:"name"`
	DB      string        `yaml:"db"`
	Timeout time.Duration `yaml:"timeout"`

	Query     string `yaml:"query"`
	Table     string `yaml:"table"`
	Where     JSON   `yaml:"where"`
	Expect    JSON   `yaml:"expect"`
	Exists    *bool  `yaml:"exists"`
	Absent    *bool  `yaml:"absent"`
	Count     *int64 `yaml:"count"`
	ChangedBy JSON   `yaml:"changed_by"`

	Registry string `yaml:"registry"`
	// Events is a file of tool calls. Without it, the calls are those of the run or the host.
	Events   string `yaml:"events"`
	Workflow string `yaml:"workflow"`
	// Within is how long a registry's writes may take to appear.
	Within time.Duration `yaml:"within"`
	// Witnesses lets a registry's HTTP witnesses be contacted although the database is SQLite.
	Witnesses bool `yaml:"witnesses"`

	// Holdout marks a check that the agent is never shown.
	Holdout bool `yaml:"-"`
}

// NeedsToolEvents reports whether the check reads the agent's tool calls from the run or the host.
func (s StateCheck) NeedsToolEvents() bool { return s.Registry != "" && s.Events == "" }

func (s *StateCheck) validate() error {
	s.Name = cmp.Or(s.Name, plain.Line(cmp.Or(s.Query, s.Table, s.Registry), 60))
	sources := given(map[string]bool{"query": s.Query != "", "table": s.Table != "", "registry": s.Registry != ""})
	forms := given(map[string]bool{"expect": s.Expect != nil, "exists": s.Exists != nil, "absent": s.Absent != nil,
		"count": s.Count != nil, "changed_by": s.ChangedBy != nil})
	registryKeys := given(map[string]bool{"events": s.Events != "", "workflow": s.Workflow != "", "within": s.Within != 0, "witnesses": s.Witnesses})
	switch {
	case s.DB == "":
		return invalid("db", "a state check needs `db:`, the path of a SQLite file or a postgres:// URL")
	case len(sources) != 1:
		return invalid("query", "a state check needs exactly one of `query:`, `table:` and `registry:`")
	case s.Where != nil && (s.Table == "" || s.Where[0] != '{'):
		return invalid("where", "where goes with `table:` and pairs columns with values, as in `where: {id: 42}`")
	case s.Registry != "" && len(forms) > 0:
		return invalid(forms[0], "the registry says what to expect; remove %s", forms[0])
	case s.Registry != "":
		if s.Registry = path.Clean(filepath.ToSlash(s.Registry)); !filepath.IsLocal(s.Registry) {
			return invalid("registry", "the registry is read from the base, so give its path from the repository's root")
		}
		return nil
	case len(registryKeys) > 0:
		return invalid(registryKeys[0], "%s goes with `registry:`; remove it", registryKeys[0])
	case len(forms) == 0:
		return invalid("expect", "a state check needs one of `expect:`, `exists:`, `absent:`, `count:` and `changed_by:`")
	case len(forms) > 1:
		return invalid(forms[1], "%s and %s cannot be in one check; make a check of each", forms[0], forms[1])
	}
	return s.validateForm()
}

func (s *StateCheck) validateForm() error {
	if s.Absent != nil {
		s.Exists, s.Absent = new(!*s.Absent), nil
	}
	if len(s.ChangedBy) > 0 {
		s.ChangedBy = JSON(strings.TrimPrefix(strings.Trim(string(s.ChangedBy), `"`), "+"))
	}
	var rows []map[string]json.RawMessage
	named := s.Expect != nil && (s.Expect[0] == '{' || s.Expect[0] == '[' && json.Unmarshal(s.Expect, &rows) == nil)
	switch {
	case s.Count != nil && (s.Table == "" || *s.Count < 0):
		return invalid("count", "count is the number of rows of a `table:`; with a query, select count(*) and use `expect:`")
	case s.ChangedBy != nil && !jsonv.IsNumber(string(s.ChangedBy)):
		return invalid("changed_by", "changed_by must be a number, such as 1 or -2.5")
	case s.Table != "" && s.Expect != nil && !named:
		return invalid("expect", "with `table:`, expect names its columns, as in `expect: {status: paid}`")
	}
	return nil
}

func given(keys map[string]bool) (names []string) {
	for name, set := range keys {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// JSON is a YAML value as JSON, with its keys in order and every digit of its numbers.
type JSON []byte

// UnmarshalYAML converts the node.
func (j *JSON) UnmarshalYAML(node *yaml.Node) error {
	if node.Tag == "!!null" && node.Value == "" {
		return errors.New("it is empty; write a value, null for NULL, or [] for no rows")
	}
	*j = nil
	return j.add(node, 0)
}

func (j *JSON) add(node *yaml.Node, depth int) error {
	if len(*j) > 8*MaxSize || depth > 100 {
		return fmt.Errorf("over %d MiB or 100 levels once aliases are expanded; simplify it", 8*MaxSize>>20)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return j.add(node.Alias, depth+1)
	case yaml.ScalarNode:
		*j = append(*j, scalarJSON(node)...)
		return nil
	}
	brackets, step := "[]", 1
	if node.Kind == yaml.MappingNode {
		brackets, step = "{}", 2
	}
	*j = append(*j, brackets[0])
	for i := 0; i < len(node.Content); i += step {
		if i > 0 {
			*j = append(*j, ", "...)
		}
		if step == 2 {
			key, _ := json.Marshal(node.Content[i].Value)
			*j = append(append(*j, key...), ": "...)
		}
		if err := j.add(node.Content[i+step-1], depth+1); err != nil {
			return err
		}
	}
	*j = append(*j, brackets[1])
	return nil
}

// scalarJSON keeps as text what only YAML would take for a number or a date, such as 007 or +4712345678.
func scalarJSON(node *yaml.Node) []byte {
	switch {
	case node.Tag == "!!null":
		return []byte("null")
	case node.Tag == "!!bool" && json.Valid([]byte(strings.ToLower(node.Value))):
		return []byte(strings.ToLower(node.Value))
	case (node.Tag == "!!int" || node.Tag == "!!float") && jsonv.IsNumber(node.Value):
		return []byte(node.Value)
	}
	text, _ := json.Marshal(node.Value)
	return text
}
