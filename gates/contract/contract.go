package contract

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/contract/internal/yaml11"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/textfile"
)

// FileName is the name under which a contract is looked for.
const FileName = "agentcontract.yml"

const maxContractSize = 4 << 20

// A Contract says what must hold of a run. It is safe for concurrent use.
type Contract struct {
	// Path is the contract's file, or "" for the defaults.
	Path string
	// EnforceBudgets makes each budget a result that can fail, not a warning. It starts as `budgets.enforce`.
	EnforceBudgets bool

	defaults, policies []rule
	overrides          map[string][]rule
	budgets            jsonv.Value
	include, exclude   []string
}

// A rule is an assertion or a policy, ready to run.
type rule struct {
	// result is all of the rule's Result that does not depend on the run.
	result Result
	check  check
}

// A check returns nil if it holds, and otherwise says what it found.
type check func(*Cassette) error

// Load reads a contract of up to 4 MB.
func Load(path string) (*Contract, error) {
	text, err := textfile.Read(path, maxContractSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, []byte(text))
}

// Find loads the nearest contract from a folder upwards. With none it returns the defaults, which assert nothing.
func Find(dir string) (*Contract, error) {
	whole, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, FileName)); !errors.Is(err, fs.ErrNotExist) {
			return Load(filepath.Join(dir, FileName))
		} else if filepath.Dir(whole) == whole {
			return Parse("", nil)
		}
		dir, whole = filepath.Join(dir, ".."), filepath.Dir(whole)
	}
}

// Parse reads a contract's content. An assertion that cannot be used is no error: it fails when checked.
func Parse(path string, content []byte) (*Contract, error) {
	text, err := textfile.DecodeAtMost(path, content, maxContractSize)
	if err != nil {
		return nil, err
	}
	root, err := yaml11.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	scenarios := root.Get("scenarios")
	c := &Contract{
		Path: path, EnforceBudgets: root.Get("budgets").Get("enforce").True(), budgets: root.Get("budgets"), overrides: map[string][]rule{},
		include: names(scenarios.Get("include")), exclude: names(scenarios.Get("exclude")),
	}
	if kind := scenarios.Get("include").Kind; kind != jsonv.Array && kind != jsonv.String {
		c.include = []string{"tests/scenarios/**/*" + Extension}
	}
	if err := c.readRules(root); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return c, nil
}

func (c *Contract) readRules(root jsonv.Value) (err error) {
	overrides := root.Get("overrides")
	if err := errors.Join(shaped(root, jsonv.Object, "a contract", "defaults:"), shaped(overrides, jsonv.Object, "overrides", "refund: {assertions: [...]}")); err != nil {
		return err
	}
	if err := spelled(root, "defaults", "overrides", "policies", "budgets", "scenarios"); err != nil {
		return err
	}
	if c.defaults, err = readAssertions("defaults", root.Get("defaults")); err != nil {
		return err
	}
	for _, scenario := range overrides.Items {
		if c.overrides[scenario.Key], err = readAssertions("an override", scenario); err != nil {
			return err
		}
	}
	c.policies, err = readList("policies", root.Get("policies"), "{name: safe, type: tool_allowlist, tools: [search]}", []string{"name", "type"}, policy)
	return err
}

func readAssertions(what string, section jsonv.Value) ([]rule, error) {
	if err := cmp.Or(shaped(section, jsonv.Object, what, "assertions: [...]"), spelled(section, "assertions")); err != nil {
		return nil, err
	}
	return readList("assertions", section.Get("assertions"), "{type: not_called, target: delete}", []string{"type"}, assertion)
}

func readList(what string, list jsonv.Value, example string, required []string, compile func(jsonv.Value) (check, error)) ([]rule, error) {
	if err := shaped(list, jsonv.Array, what, "- "+example); err != nil {
		return nil, err
	}
	var rules []rule
	for _, entry := range list.Items {
		if entry.Kind != jsonv.Object {
			return nil, fmt.Errorf("%d: each entry of %s must be a mapping, such as %s", entry.Line, what, example)
		}
		for _, key := range required {
			if entry.Get(key).Kind == jsonv.Missing {
				return nil, fmt.Errorf("%d: this entry of %s has no %s; write it like %s", entry.Line, what, key, example)
			}
		}
		r := rule{result: Result{Type: entry.Get("type").TextOr(""), Name: entry.Get("name").TextOr(""), Target: entry.Get("target").TextOr(""), Line: int(entry.Line)}}
		var unusable error
		if r.check, unusable = compile(entry); unusable != nil {
			r.result.Unusable, r.check = true, func(*Cassette) error { return unusable }
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// shaped refuses a section of the wrong kind, whose rules would otherwise be dropped unseen.
func shaped(section jsonv.Value, kind jsonv.Kind, what, example string) error {
	empty := len(section.Items) == 0 && section.Text == ""
	if section.Kind == kind || empty {
		return nil
	}
	shape := map[jsonv.Kind]string{jsonv.Array: "list", jsonv.Object: "mapping"}[kind]
	return fmt.Errorf("%d: %s must be a %s, with lines such as `%s`", section.Line, what, shape, example)
}

// spelled refuses a key that looks like a section's name and is not, since unknown keys are ignored.
func spelled(section jsonv.Value, known ...string) error {
	for _, member := range section.Items {
		key := member.Key
		if strings.IndexFunc(key, textfile.Invisible) == 0 {
			return fmt.Errorf("%d: %q starts with an invisible character; indent with plain spaces", member.Line, key)
		} else if meant := strings.ToLower(strings.TrimFunc(key, textfile.Invisible)); meant != key && slices.Contains(known, meant) {
			return fmt.Errorf("%d: %q would be ignored, and its rules with it; write %q", member.Line, key, meant)
		}
	}
	return nil
}

// names reads a list, of which a single string is a short form.
func names(v jsonv.Value) []string {
	if v.Kind == jsonv.String {
		return []string{v.Text}
	}
	return texts(v.Elements())
}

//go:embed starter.yml
var starter string

// WriteStarter writes a first contract. It never replaces a file.
func WriteStarter(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(starter)
	return errors.Join(err, file.Close())
}
