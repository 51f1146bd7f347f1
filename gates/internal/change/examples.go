package change

import (
	"fmt"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

var (
	// An example is found with the item that it documents, which follows it in Rust and precedes it in Python.
	rustExample   = lazy.Regexp("(?m)^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] ?```[ \t\r]*\n")
	rustItem      = lazy.Regexp(`(?m)^[ \t]*[a-z][^/\n]*?\b(?:fn|struct|enum|trait|mod|type) (\w+)|^[ \t]*fn (\w+)`)
	pythonExample = lazy.Regexp(`(?m)^[ \t]*>>> .*\n(?:[ \t]*(?:[^\s"']|["'][^"'\n]).*\n)*`)
	pythonItem    = lazy.Regexp(`(?m)^[ \t]*(?:async )?(?:def|class) (\w+)`)

	exampleValue = lazy.Regexp(`"[^"\n]*"|'[^'\n]*'|\b\d[\d.]*\b|\b(?i:true|false)\b|\b(?:None|Some|Err|assert\w*)\b`)
	exampleOff   = lazy.Regexp(`no_run|should_panic|compile_fail|\+SKIP|\+ELLIPSIS`)
)

// docExamples takes the doctests of a source file for checks, along with those that inner finds.
type docExamples struct {
	language source.Language
	inner    splitter
}

// rewrite replaces each example. Its key is its item's name and its place among that name's examples.
func (d docExamples) rewrite(text string, replace func(key, example string) string) string {
	pattern, item := rustExample(), rustItem()
	if d.language == source.Python {
		pattern, item = pythonExample(), pythonItem()
	}
	var out strings.Builder
	items, seen, kept := item.FindAllStringIndex(text, -1), map[string]int{}, 0
	for _, span := range pattern.FindAllStringIndex(text, -1) {
		for len(items) > 1 && (d.language == source.Python && items[1][0] < span[0] || d.language == source.Rust && items[0][0] < span[1]) {
			items = items[1:]
		}
		name := ""
		if len(items) > 0 {
			name = text[items[0][0]:items[0][1]]
		}
		seen[name]++
		out.WriteString(text[kept:span[0]] + replace(fmt.Sprint(name, seen[name]), text[span[0]:span[1]]))
		kept = span[1]
	}
	return out.String() + text[kept:]
}

func (d docExamples) byKey(text string) map[string]string {
	examples := map[string]string{}
	d.rewrite(text, func(key, example string) string {
		examples[key] = example
		return ""
	})
	return examples
}

func (d docExamples) split(text string) (product, checks string) {
	var examples strings.Builder
	product = d.rewrite(text, func(_, example string) string {
		examples.WriteString(example)
		return ""
	})
	if d.inner != nil {
		product, checks = d.inner.split(product)
	}
	return product, checks + examples.String()
}

func (d docExamples) join(productFrom, checksFrom string) string {
	wanted := d.byKey(checksFrom)
	joined := d.rewrite(productFrom, func(key, example string) string {
		if other, found := wanted[key]; found {
			return other
		}
		return example
	})
	if d.inner != nil {
		return d.inner.join(joined, checksFrom)
	}
	return joined
}

// editedExamples gives a splitter if one of a source file's doctests lost a value or was switched off. Other
// edits of them follow the code's renames and signatures, and are not worth a run.
func editedExamples(f *file) (docExamples, bool) {
	d := docExamples{source.LanguageOf(f.Path), f.mixed}
	if f.role != Source || d.language != source.Rust && d.language != source.Python || max(len(f.before), len(f.after)) > maxStudied {
		return d, false
	}
	after := d.byKey(f.after)
	for key, old := range d.byKey(f.before) {
		now, found := after[key]
		if found && (len(without(exampleValue().FindAllString(old, -1), exampleValue().FindAllString(now, -1))) > 0 || exampleOff().MatchString(now) && !exampleOff().MatchString(old)) {
			return d, true
		}
	}
	return d, false
}
