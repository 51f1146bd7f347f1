package criteria

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

const (
	codeExtensions = `go|rs|pyi?|[cm]?[jt]sx?|java|kts?|scala|rb|php|c|h|cc|cpp|hpp|cs|swift|sh|bash|lua|exs?|dart|vue|svelte|zig|sql|proto|css|scss|tf`
	textExtensions = `mdx?|markdown|rst|adoc`
	dataExtensions = `txt|json|ya?ml|toml|ini|cfg|xml|html|csv|mod|gradle|properties|example`
	bareDocuments  = `README|CHANGELOG|CHANGES|CONTRIBUTING`

	// filePattern is a path as people write it.
	filePattern = `(?:[\pL\pN_.@~/\\\[\]-]*[\pL\pN_\]]\.(?:` + codeExtensions + `|` + textExtensions + `|` + dataExtensions + `)|` +
		`(?:[\w.-]+/)*(?:Makefile|Dockerfile|\.gitignore|` + bareDocuments + `))\b`
)

var (
	codeFile   = lazy.Regexp(`\.(?:` + codeExtensions + `)$`)
	document   = lazy.Regexp(`(?i)\.(?:` + textExtensions + `)$|(?:^|/)(?:` + bareDocuments + `|NEWS|HISTORY)(?:\.txt)?$`)
	changelog  = lazy.Regexp(`(?i)(?:^|/)\.?(?:change(?:s|logs?|set)|history|news(?:fragments)?|release[-_]?notes)(?:$|\.(?:` + textExtensions + `|txt)$|(?:\.d)?/)`)
	testFile   = lazy.Regexp(`(?:^|[/._-])(?:tests?|spec)(?:$|[/._-])|[a-z]Tests?\.`)
	camelBreak = lazy.Regexp(`([\p{Ll}\pN])(\p{Lu})`)

	codeName = lazy.Regexp("`[^`]+`|--[a-z][\\w-]+|\\b\\w+\\(\\)|\\b[a-z]+[A-Z][a-z]\\w*|\\b\\w+_\\w+")
	kindNoun = lazy.Regexp(`(?i)\b(?:` + kindNouns + `|bug|issue|part|handling)s?\b`)

	sentenceEnd = lazy.Regexp(`[.!?;](?:\s+|$)`)
	listMarker  = lazy.Regexp(`^\s*(?:[-*+•]|(\d{1,3})[.)])\s+`)
)

type fileKind int

const (
	otherFile fileKind = iota
	sourceFile
	testingFile
	documentFile
)

func kindOf(file string) fileKind {
	switch isCode := codeFile().MatchString(file); {
	case isCode && testFile().MatchString(file):
		return testingFile
	case isCode:
		return sourceFile
	case document().MatchString(file):
		return documentFile
	}
	return otherFile
}

// wordsOf splits prose and names alike, in lower case.
func wordsOf(text string) []string { return plain.Words(camelBreak().ReplaceAllString(text, "$1 $2")) }

func speak(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }

// plainWords say nothing of what a request is about.
var plainWords = strings.Fields(`a an the this that these those it its them their of for to in into on at by with and or is are be as about new one some any each every all both
	add create write implement update also please then short brief small simple matching corresponding unit integration contract regression test tests case cases covering
	entry note line section paragraph docs documentation function method helper class type file module change changes feature fix code support yet`)

// topicOf gives the starts of the words that say what a text is about, so that "coupons" is found in "coupon".
func topicOf(text string) []string {
	const stem = 5
	words := lists.Filter(wordsOf(text), func(word string) bool { return len(word) > 2 && !slices.Contains(plainWords, word) })
	return lists.Map(words, func(word string) string {
		letters := []rune(word)
		return string(letters[:min(stem, max(3, len(strings.TrimRight(word, "seyd"))), len(letters))])
	})
}

// namesIn lists the names that a text writes as code, less those of files.
func namesIn(text string) (names []string) {
	for _, written := range codeName().FindAllString(filePath().ReplaceAllString(text, " "), -1) {
		if name := identifier().FindStringSubmatch(strings.Trim(written, "`")); name != nil && len(wordsOf(name[1])) > 0 {
			names = append(names, strings.TrimPrefix(name[1], "no-"))
		}
	}
	return names
}

// withoutKinds drops the words that only say what sort of thing a name is: "the --json flag".
func withoutKinds(text string) string { return kindNoun().ReplaceAllString(text, " ") }

// traces counts the words of a topic that a text has.
func traces(text string, topic []string) int {
	spoken := speak(text)
	return len(lists.Filter(topic, func(start string) bool { return strings.Contains(spoken, " "+start) }))
}

// A sentence is a piece of a task or a message, without its marks of emphasis.
type sentence struct {
	text string
	// number is that of its list item, and title the heading or the line that its list is under.
	number, title string
}

func sentencesOf(markdown string) (sentences []sentence) {
	const longestRead, longestSentence = 64 << 10, 1000
	var title string
	for line := range strings.Lines(prose.WithoutCode(plain.Ends(markdown, longestRead))) {
		line = strings.TrimSpace(strings.NewReplacer("**", "", "`", "", "’", "'").Replace(line))
		var s sentence
		if marker := listMarker().FindStringSubmatch(line); marker != nil {
			line, s.number, s.title = line[len(marker[0]):], marker[1], title
		} else if line != "" {
			title = line
		}
		for _, text := range sentenceEnd().Split(line, -1) {
			if s.text = plain.Line(text, longestSentence); s.text != "" && line[0] != '>' {
				// An item's further sentences only comment on it.
				sentences, s.title = append(sentences, s), ""
			}
		}
	}
	return sentences
}
