package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
)

const byteOrderMark = "\ufeff"

// A document is a settings file that is edited in place, so that its order, spacing and comments stay.
type document struct {
	path, mark      string
	indent, newline string
	value           hujson.Value
	top             *hujson.Object
}

var (
	firstIndent = lazy.Regexp(`\n([ \t]+)"`)
	errorPlace  = lazy.Regexp(`line (\d+), column \d+: (.*)`)
)

func notJSON(path string, err error) error {
	line, problem := "1", err.Error()
	if match := errorPlace().FindStringSubmatch(problem); match != nil {
		line, problem = match[1], match[2]
	}
	return fmt.Errorf("%s:%s: not valid JSON (%s); fix it and try again. The file was left as it is", path, line, problem)
}

func parseDocument(path string, content []byte) (*document, error) {
	d := &document{path: path, indent: "  ", newline: "\n"}
	if bytes.ContainsRune(content, 0) {
		return nil, fmt.Errorf("%s:1: not UTF-8 text (UTF-16, perhaps), which its host cannot read either; save it as UTF-8", path)
	}
	if rest, ok := bytes.CutPrefix(content, []byte(byteOrderMark)); ok {
		d.mark, content = byteOrderMark, rest
	}
	if bytes.Contains(content, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if match := firstIndent().FindSubmatch(content); match != nil {
		d.indent = string(match[1])
	}
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	var err error
	if d.value, err = hujson.Parse(content); err != nil {
		return nil, notJSON(path, err)
	}
	if d.top, _ = d.value.Value.(*hujson.Object); d.top == nil {
		return nil, d.misshapen(d.value, "the settings must be an object, { … }")
	}
	return d, nil
}

func (d *document) misshapen(at hujson.Value, problem string) error {
	packed := d.value.Pack()
	line := bytes.Count(packed[:min(at.StartOffset, len(packed))], []byte("\n")) + 1
	return fmt.Errorf("%s:%d: %s; fix it and try again. The file was left as it is", d.path, line, problem)
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.value.Pack()...) }

func (d *document) lineAt(depth int) hujson.Extra {
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
}

// memberIndex finds the last member of a name, which is the one that hosts read.
func memberIndex(object *hujson.Object, name string) int {
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

// member returns the value under a name, which is added with the value given if it is absent or null.
func (d *document) member(object *hujson.Object, depth int, name string, absent hujson.ValueTrimmed) *hujson.Value {
	if at := memberIndex(object, name); at >= 0 {
		if object.Members[at].Value.Value.Kind() == 'n' {
			object.Members[at].Value.Value = absent
		}
		return &object.Members[at].Value
	}
	if len(object.Members) == 0 && len(object.AfterExtra) == 0 {
		object.AfterExtra = d.lineAt(depth - 1)
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.lineAt(depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: absent},
	})
	return &object.Members[len(object.Members)-1].Value
}

// entryDepth is that of an element of hooks.EVENT.
const entryDepth = 3

// encode takes more than one entry only for a host that groups them.
func (d *document) encode(h *host.Host, entries []host.Entry) (hujson.ValueTrimmed, error) {
	var element any = entries[0]
	if h.Settings.Grouped {
		element = group[host.Entry]{Hooks: entries}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(d.indent, entryDepth), d.indent)
	if err := encoder.Encode(element); err != nil {
		return nil, err
	}
	value, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline)))
	return value.Value, err
}

func standard(value hujson.Value) []byte {
	value = value.Clone()
	value.Standardize()
	return value.Pack()
}

// add makes wanted the only entries of flow's for an event. One that is there already keeps its place,
// by which Codex remembers its approval.
func (d *document) add(h *host.Host, event string, wanted []host.Entry) error {
	hooks := d.member(d.top, 1, "hooks", &hujson.Object{})
	events, ok := hooks.Value.(*hujson.Object)
	if !ok {
		return d.misshapen(*hooks, `"hooks" must be an object, { … }`)
	}
	member := d.member(events, 2, event, &hujson.Array{})
	list, ok := member.Value.(*hujson.Array)
	if !ok {
		return d.misshapen(*member, fmt.Sprintf("%q must be a list, [ … ]", event))
	}
	encoded, err := d.encode(h, wanted)
	if err != nil {
		return err
	}
	entries := entriesIn(h, standard(hujson.Value{Value: encoded}))
	if slices.ContainsFunc(list.Elements, func(v hujson.Value) bool { return slices.Equal(entriesIn(h, standard(v)), entries) }) {
		return nil
	}
	removeEntries(h, list)
	if len(list.Elements) == 0 && len(list.AfterExtra) == 0 {
		list.AfterExtra = d.lineAt(entryDepth - 1)
	}
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: d.lineAt(entryDepth), Value: encoded})
	return nil
}

// removeEntries takes flow's entries from a list, and from groups that it shares with others. It reports whether there were any.
func removeEntries(h *host.Host, list *hujson.Array) (removed bool) {
	list.Elements = slices.DeleteFunc(list.Elements, func(element hujson.Value) bool {
		gone := onlyCallsFlow(h, h.Settings.ReadEntry(standard(element)).Hook().Line)
		if group, ok := element.Value.(*hujson.Object); ok && memberIndex(group, "hooks") >= 0 {
			if inner, ok := group.Members[memberIndex(group, "hooks")].Value.Value.(*hujson.Array); ok && removeEntries(h, inner) {
				removed, gone = true, len(inner.Elements) == 0
			}
		}
		removed = removed || gone
		return gone
	})
	if last := len(list.Elements) - 1; removed && last >= 0 {
		dropTrailingComma(&list.Elements[last], &list.AfterExtra)
	}
	return removed
}

// dropTrailingComma is needed because hujson writes a comma after a last value that has anything behind it.
func dropTrailingComma(last *hujson.Value, closing *hujson.Extra) {
	*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
}

// remove takes out flow's entries, and the keys that held nothing else.
func (d *document) remove(h *host.Host) (removed bool) {
	at := memberIndex(d.top, "hooks")
	if at < 0 {
		return false
	}
	events, ok := d.top.Members[at].Value.Value.(*hujson.Object)
	if !ok {
		return false
	}
	events.Members = slices.DeleteFunc(events.Members, func(event hujson.ObjectMember) bool {
		list, ok := event.Value.Value.(*hujson.Array)
		if !ok || !removeEntries(h, list) {
			return false
		}
		removed = true
		return len(list.Elements) == 0
	})
	if removed && len(events.Members) == 0 {
		d.top.Members = slices.Delete(d.top.Members, at, at+1)
	}
	for _, object := range []*hujson.Object{events, d.top} {
		if last := len(object.Members) - 1; removed && last >= 0 {
			dropTrailingComma(&object.Members[last].Value, &object.AfterExtra)
		}
	}
	return removed
}

// mergeSettings returns a host's settings with flow's hooks in them.
func mergeSettings(path string, content []byte, h *host.Host, options Options) ([]byte, error) {
	d, err := parseDocument(path, content)
	if err != nil {
		return nil, err
	}
	if h.Settings.Versioned {
		d.member(d.top, 1, "version", hujson.Int(1))
	}
	for _, kind := range options.kinds(h) {
		err = cmp.Or(err, d.add(h, h.Events[kind], options.entries(h, kind)))
	}
	return d.bytes(), err
}

// stripSettings returns a host's settings without flow's hooks, or nil if nothing else is in them.
func stripSettings(path string, content []byte, h *host.Host) ([]byte, error) {
	if !bytes.Contains(content, []byte("hook "+h.Name)) {
		return content, nil
	}
	d, err := parseDocument(path, content)
	if err != nil || !d.remove(h) {
		return content, err
	}
	if rest := strings.Join(strings.Fields(string(d.value.Pack())), ""); rest == "{}" || rest == `{"version":1}` {
		return nil, nil
	}
	return d.bytes(), nil
}
