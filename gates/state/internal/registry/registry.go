// Package registry reads a tools.json, and resolves its entries against the parameters of a call.
package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

// A Problem is a stable code with its explanation.
type Problem struct{ Code, Message string }

// An Entry says what one tool should have done.
type Entry struct {
	ReleaseCritical bool
	template        string
	verification    jsonv.Value
	shape           *shape
}

// Parse validates a whole registry and gives its entries by tool. The name is for messages.
func Parse(name, text string) (Tools, *Problem) {
	document, err := jsonv.Parse(text)
	if syntax, ok := errors.AsType[*jsonv.SyntaxError](err); ok {
		return nil, &Problem{"REGISTRY_JSON_SYNTAX", fmt.Sprintf("%s:%d: not valid JSON: %s; look for a stray or missing comma, quote or bracket",
			name, syntax.Line, syntax.Problem)}
	}
	if document.Kind != jsonv.Array || len(document.Items) == 0 {
		return nil, &Problem{"REGISTRY_SCHEMA_INVALID", name + ":1: a registry is a list of one or more tools; `flow state init` writes one"}
	}
	entryShape := entryShape()
	for i, item := range document.Items {
		if path, fault := entryShape.validate(item); fault != "" {
			return nil, &Problem{"REGISTRY_SCHEMA_INVALID", fmt.Sprintf("%s:%d: at /%d%s: %s", name, item.Line, i, path, fault)}
		}
	}
	entries := Tools{}
	for _, item := range document.Items {
		tool := item.Get("toolId").Text
		if entries[tool] != nil {
			return nil, &Problem{"REGISTRY_DUPLICATE_TOOL_ID", fmt.Sprintf("%s:%d: the tool %q is listed twice; keep one", name, item.Line, tool)}
		}
		entries[tool] = &Entry{ReleaseCritical: item.Get("releaseCritical").True(),
			template: item.Get("effectDescriptionTemplate").Text, verification: item.Get("verification"), shape: entryShape.field("verification").shape}
	}
	return entries, nil
}

func (s *shape) field(key string) *field {
	if i := slices.IndexFunc(s.fields, func(f field) bool { return f.key == key }); i >= 0 {
		return &s.fields[i]
	}
	return nil
}

// validate gives the first fault and the pointer to it.
func (s *shape) validate(v jsonv.Value) (path, fault string) {
	if v.Kind != jsonv.Object {
		return "", "must be an object"
	}
	tag := s.tag
	if tag != "" {
		variant := s.variants[v.Get(tag).Text]
		if variant == nil {
			return "/" + tag, "must be one of: " + strings.Join(slices.Sorted(maps.Keys(s.variants)), ", ")
		}
		s = variant
	}
	for _, member := range v.Items {
		if s.field(member.Key) == nil && (tag == "" || member.Key != tag) {
			known := lists.Map(s.fields, func(f field) string { return f.key })
			return "", fmt.Sprintf("unknown key %q; the keys here are: %s", member.Key, strings.Join(known, ", "))
		}
	}
	for _, f := range s.fields {
		if member := v.Get(f.key); member.Kind != jsonv.Missing {
			if path, fault := f.validate(member); fault != "" {
				return "/" + f.key + path, fault
			}
		} else if !f.optional {
			return "", fmt.Sprintf("add the key %q", f.key)
		}
	}
	return "", ""
}

func (f *field) validate(v jsonv.Value) (path, fault string) {
	switch f.role {
	case anyText:
		return "", unless(v.Kind == jsonv.String, "must be a string")
	case nonEmptyText:
		return "", unless(v.Kind == jsonv.String && v.Text != "", "must be a string that is not empty")
	case flag:
		return "", unless(v.Kind == jsonv.Bool, "must be true or false")
	case choice:
		return "", unless(slices.Contains(f.choices, v.Text), "must be one of: "+strings.Join(f.choices, ", "))
	case object:
		return f.shape.validate(v)
	case list:
		for i, item := range v.Items {
			if path, fault := f.shape.validate(item); fault != "" && v.Kind == jsonv.Array {
				return fmt.Sprintf("/%d%s", i, path), fault
			}
		}
		return "", unless(v.Kind == jsonv.Array && len(v.Items) >= f.least, fmt.Sprintf("must be a list of at least %d", f.least))
	default:
		return "", f.validateSpec(v)
	}
}

func (f *field) validateSpec(v jsonv.Value) string {
	pointer, constant := v.Get("pointer"), v.Get("const")
	switch {
	case len(v.Items) == 1 && pointer.Kind != jsonv.Missing:
		return unless(pointer.Kind == jsonv.String && strings.HasPrefix(pointer.Text, "/"), "the pointer must be a string that starts with /")
	case f.role == fieldsPointer || f.role == objectPointer:
		return `write {"pointer": "/…"}`
	case len(v.Items) != 1 || constant.Kind == jsonv.Missing:
		return `write either {"const": …} or {"pointer": "/…"}`
	case f.role == numberSpec:
		return unless(constant.Kind == jsonv.Number, "the const must be a number")
	case f.role == tableSpec || f.role == columnSpec || f.role == textSpec:
		return unless(constant.Kind == jsonv.String && constant.Text != "", "the const must be a string that is not empty")
	default:
		return unless(!constant.Structured(), "the const must be a string, a number, true, false or null")
	}
}

func unless(ok bool, fault string) string {
	if ok {
		return ""
	}
	return fault
}

// Tools are a registry's entries, by tool.
type Tools map[string]*Entry

// Listed gives the ID under which a tool is listed, from an agent host's name for it, or "".
// The tool of an MCP server may be listed by that name, as server.tool, or without its server.
func (t Tools) Listed(host, name string) string {
	if t[name] != nil {
		return name
	} else if tool, found := strings.CutPrefix(name, "MCP:"); found && t[tool] != nil {
		return tool
	}
	joined, separator := serverAndTool(host, name)
	parts, bare := strings.Split(joined, separator), ""
	for i := 1; separator != "" && i < len(parts); i++ {
		server, tool := strings.Join(parts[:i], separator), strings.Join(parts[i:], separator)
		if t[server+"."+tool] != nil {
			return server + "." + tool
		}
		// A server's name may hold the separator, but undo_pay must not be taken for pay.
		if whole := i == 1 || separator == "-" && strings.Contains(tool, "_"); whole && bare == "" && t[tool] != nil {
			bare = tool
		}
	}
	return bare
}

// serverAndTool knows how each host joins a server's name to a tool's.
func serverAndTool(host, name string) (joined, separator string) {
	if joined, found := strings.CutPrefix(name, "mcp__"); found {
		return joined, "__"
	} else if joined, found := strings.CutPrefix(name, "mcp_"); found {
		return joined, "_"
	} else if strings.Contains(name, "__") {
		return name, "__"
	}
	return name, map[string]string{"copilot": "-", "opencode": "_"}[host]
}
