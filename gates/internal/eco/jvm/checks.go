package jvm

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

func checks() change.Checks {
	gradle := setting.Matching(`(?m)^.*(?:ignoreFailures\s*=\s*true|excludeTestsMatching|exclude\W+\S*Test|test\.enabled\s*=\s*false).*$`, ``)
	kotlin := source.Curly(".kt", source.Layout{LineEnds: true})
	kotlin.Scan = func(_ *source.File, rest string) (source.Kind, int) {
		if rest[0] != '`' {
			return source.Word, 0
		}
		return source.Word, source.Quoted(rest, false) // fun `adds two numbers`()
	}
	indentation := func(f *source.File, i int) string {
		if !f.StartsLine(i) {
			return ""
		}
		return strings.Repeat(" ", f.Column(i))
	}
	groovy := source.Layout{Quotes: `"'`, Expands: `$\`, LineEnds: true, Spaces: true, Verbatim: source.Matching(`\$?/(?s:.*)`)}
	java := source.Curly(".java", source.Layout{})
	java.Statements = source.Typed().Statements
	return change.Checks{
		Languages: []*source.Language{java, kotlin, source.Curly(".groovy", groovy),
			source.Curly(".scala", source.Layout{Break: indentation, Verbatim: source.Matching(`;`)})},
		Mixed: map[string]setting.Splitter{"pom.xml": setting.Pieces{Find: mavenSwitches}, "build.gradle": gradle, "build.gradle.kts": gradle},
		Patterns: map[change.Pattern]string{
			change.Framework:   `org\.(?:junit|testng|scalatest)|kotlin\.test|spock\.lang`,
			change.SettingName: `checkstyle.*\.xml|maven\.config|junit-platform\.properties`,
			change.Suppression: `@SuppressWarnings\(.*?\)`,
			change.Blanket:     `@SuppressWarnings\("all"\)`,
			change.Placeholder: `(?:return )?TODO`,
			change.Failure:     `(?:return )?TODO`,
			change.Refusal:     `throw (?:new )?UnsupportedOperationException`,
		},
	}
}

var (
	mavenSwitch = lazy.Regexp(`^(?:skip|skipTests|skipITs|skipExec|testFailureIgnore|maven\.test\.(?:skip|skip\.exec|failure\.ignore))$`)
	mavenFilter = lazy.Regexp(`^(?:excludes|includes|test|groups|excludedGroups)$`)
	publishing  = lazy.Regexp(`deploy|install|javadoc|source|gpg|site|staging`)
)

// mavenSwitches finds the elements of a pom.xml that decide which checks run.
func mavenSwitches(text string) (pieces []setting.Piece) {
	decoder, plugin := xml.NewDecoder(strings.NewReader(text)), ""
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // offsets must be the file's own
	for depth, pluginDepth := 0, -1; ; {
		start := int(decoder.InputOffset())
		token, err := decoder.Token()
		element, opens := token.(xml.StartElement)
		_, closes := token.(xml.EndElement)
		name, value := element.Name.Local, ""
		runsTests := strings.Contains(plugin, "surefire") || strings.Contains(plugin, "failsafe")
		switch {
		case err != nil:
			return pieces
		case name == "artifactId" && depth == pluginDepth:
			_ = decoder.DecodeElement(&plugin, &element) // an error comes again with the next token
		case mavenSwitch().MatchString(name) && !publishing().MatchString(plugin), mavenFilter().MatchString(name) && runsTests:
			if decoder.DecodeElement(&value, &element) == nil {
				loosens := strings.TrimSpace(value) == "true" || strings.HasPrefix(name, "exclude")
				pieces = append(pieces, setting.Piece{Key: plugin + " " + name, Start: start, End: int(decoder.InputOffset()), Loosens: loosens})
			}
		case opens:
			if depth++; name == "plugin" {
				pluginDepth = depth
			}
		case closes:
			if depth--; depth < pluginDepth {
				plugin, pluginDepth = "", -1
			}
		}
	}
}
