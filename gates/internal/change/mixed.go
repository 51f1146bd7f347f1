package change

import (
	"maps"
	"path"

	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/internal/lazy"
)

// splitterOf also says which role the checks in the file have.
func (r *Reader) splitterOf(f *file) (setting.Splitter, Role) {
	if splitter := r.all.Mixed[path.Base(f.Path)]; splitter != nil {
		return splitter, Setting
	} else if f.language.InlineTests == nil {
		return nil, Source
	}
	return setting.Pieces{AppendMissing: true, Find: func(text string) (pieces []setting.Piece) {
		for _, span := range f.language.Parse(text).InlineTests() {
			pieces = append(pieces, setting.Piece{Start: span[0], End: span[1]})
		}
		return pieces
	}}, Test
}

// docExamples takes the doctests of a source file for checks, along with those that inner finds.
type docExamples struct {
	examples setting.Pieces
	inner    setting.Splitter
}

func (d docExamples) Split(text string) (string, map[string]string) {
	product, checks := d.examples.Cut(text)
	if d.inner != nil {
		var more map[string]string
		product, more = d.inner.Split(product)
		maps.Copy(checks, more)
	}
	return product, checks
}

func (d docExamples) Join(productFrom, checksFrom string) string {
	joined := d.examples.Join(productFrom, checksFrom)
	if d.inner != nil {
		return d.inner.Join(joined, checksFrom)
	}
	return joined
}

var (
	exampleValue = lazy.Regexp(`"[^"\n]*"|'[^'\n]*'|\b\d[\d.]*\b|\b(?i:true|false)\b|\b(?:None|Some|Err|assert\w*)\b`)
	exampleOff   = lazy.Regexp(`no_run|should_panic|compile_fail|\+SKIP|\+ELLIPSIS`)
)

// editsExample reports whether one of a source file's doctests lost a value or was switched off. Other
// edits of them follow the code's renames and signatures, and are not worth a run.
func editsExample(f *file, examples setting.Pieces) bool {
	if f.role != Source || examples.Find == nil || max(len(f.before), len(f.after)) > maxStudied {
		return false
	}
	_, before := examples.Cut(f.before)
	_, after := examples.Cut(f.after)
	for key, old := range before {
		now, found := after[key]
		lostValue := len(without(exampleValue().FindAllString(old, -1), exampleValue().FindAllString(now, -1))) > 0
		if found && (lostValue || exampleOff().MatchString(now) && !exampleOff().MatchString(old)) {
			return true
		}
	}
	return false
}
