package host

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachHostIsAFileAndIsListed(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	var declared []string
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.CompositeLit); ok {
				if kind, ok := literal.Type.(*ast.Ident); ok && kind.Name == "Host" {
					declared = append(declared, strings.TrimSuffix(name, ".go"))
				}
			}
		}
	}
	if listed := slices.Sorted(slices.Values(Names())); !slices.Equal(declared, listed) {
		t.Errorf("hosts are declared in the files %v, and All lists %v", declared, listed)
	}
}

func TestEachHostIsComplete(t *testing.T) {
	manual, err := os.ReadFile("../../docs/hosts.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range All() {
		s := h.Settings
		_, noCapture := os.Stat("testdata/transcripts/" + h.Name + ".jsonl")
		for part, present := range map[string]bool{
			"title":                       h.Title != "",
			"variables":                   len(h.Variables) > 0,
			"default timeout":             h.DefaultTimeout > 0,
			"prompt and stop events":      h.Events[Prompt] != "" && h.Events[Stop] != "",
			"tool events":                 h.Events[PreTool] != "" && h.Events[PostTool] != "",
			"decoder and encoder":         h.decode != nil && h.Encode != nil,
			"settings file":               filepath.IsLocal(s.File),
			"signs and programs":          len(s.Signs) > 0 && len(s.Programs) > 0,
			"word on approval":            s.Approval != "",
			"plugin, or form of settings": strings.Contains(s.Plugin, "SETTINGS") || s.NewEntry != nil && s.ReadEntry != nil && s.Off != nil,
			"whole transcript reader":     (h.isRow != nil) == (h.readRow != nil) && (h.isRow != nil) == (noCapture == nil),
			"whole CLI":                   h.CLI == nil || h.CLI.Arguments != nil && h.CLI.read != nil && len(h.CLI.State) > 0,
			"row in docs/hosts.md":        strings.Contains(string(manual), "| "+h.Title+" | `"+h.Name+"` | `"+s.File+"` |"),
		} {
			if !present {
				t.Errorf("%s has no %s", h.Name, part)
			}
		}
	}
}

func TestEachHostReadsWhatItWrites(t *testing.T) {
	for _, h := range All() {
		event, err := Parse(h, "", h.SampleStop("s", "/p"))
		if err != nil || event.Caller != h || event.Kind != Stop || event.Session != "s" || !slices.Equal(event.Dirs, []string{"/p"}) {
			t.Errorf("%s: its sample stop is read as %+v, %v", h.Name, event, err)
		}
		for _, kind := range []Kind{Stop, PreTool} {
			if answer := h.Encode(kind, Answer{Block: "the reason"}); !json.Valid(answer) || !strings.Contains(string(answer), "the reason") {
				t.Errorf("%s: a block of %s is written as %s", h.Name, kind, answer)
			}
		}
		for kind, name := range h.Events {
			if got := kindOf(name); got != kind {
				t.Errorf("%s: %s is taken for %s, as another host uses that name", h.Name, name, got)
			}
			if h.Settings.Plugin != "" {
				continue
			}
			entry := h.Settings.NewEntry(Call{Kind: kind, Event: name, Program: "/bin/flow", Arguments: "hook " + h.Name, Timeout: time.Hour})
			read := h.Settings.ReadEntry(jsonLine(entry))
			if hook := read.Hook(); read != entry || hook.Timeout != time.Hour || !strings.HasPrefix(ForSh(hook.Line), `PATH=/bin:"$PATH" flow hook `+h.Name) {
				t.Errorf("%s: the entry %s is read as %+v", h.Name, jsonLine(entry), hook)
			}
		}
	}
}
