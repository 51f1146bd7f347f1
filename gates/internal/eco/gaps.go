package eco

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// otherCode are the extensions of programming languages that have no ecosystem. Shell scripts, which every project has, are left out.
const otherCode shell.Words = ".rb .php .cs .fs .vb .swift .m .mm .dart .pl .pm .ex .exs .erl .lua .zig .hs .ml .clj .cljs .jl .r .nim .cr .elm .sol"

// Gaps says what flow cannot check in these changed files, in one note for each extension.
func (set Set) Gaps(changed []string) (notes []string) {
	byExtension := map[string][]string{}
	for _, file := range changed {
		extension := strings.ToLower(path.Ext(file))
		byExtension[extension] = append(byExtension[extension], file)
	}
	for _, extension := range slices.Sorted(maps.Keys(byExtension)) {
		if missed := set.missedIn(extension); len(missed) > 0 {
			files := plain.List(slices.Compact(slices.Sorted(slices.Values(byExtension[extension]))), 3)
			notes = append(notes, fmt.Sprintf("flow does not fully support %s files (%s), so it may miss: %s", extension, files, strings.Join(missed, "; ")))
		}
	}
	return notes
}

func (set Set) missedIn(extension string) (missed []string) {
	var owner Ecosystem
	language := source.Unknown
	for _, e := range set {
		if found := source.Of(e.Checks.Languages, extension); found != source.Unknown {
			owner, language = e, found
		}
	}
	if language == source.Unknown {
		if !otherCode.Has(extension) {
			return nil
		}
		language = source.Of(source.Others(), extension)
	}
	if owner.Detect.Gates == nil {
		missed = append(missed, "checks that are not in flow.yml")
	}
	if owner.Results.Formats == nil {
		missed = append(missed, "a skipped or removed test, unless its gate has a `report`")
	}
	if language.Outline == nil {
		missed = append(missed, "an edited test or a stub")
	}
	if owner.Checks.Mixed == nil && owner.Checks.Patterns[change.SettingName] == "" {
		missed = append(missed, "a loosened setting")
	}
	return missed
}
