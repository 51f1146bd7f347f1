// Package cite holds what a role says against the files and against flow's records.
package cite

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// Files is the tree that citations are about.
type Files interface {
	Lines(path string) ([]string, error)
	Exists(path string) bool
}

// A Citation points at lines of a file, and quotes from them.
type Citation struct {
	Path        string
	First, Last int
	Snippet     string
}

var (
	lineRange  = lazy.Regexp(`^\s*[Ll]?(\d{1,9})(?:\s*(?:-|–|\.\.|:|,|to)\s*[Ll]?(\d{1,9}))?\s*$`)
	lineNumber = lazy.Regexp(`(?m)^\s*\d+\|`)
)

// Parse reads a path and lines such as "12-14". The lines may also follow the path after a colon.
func Parse(file, lines, snippet string) (Citation, error) {
	if name, suffix, found := strings.Cut(file, ":"); found && lineRange().MatchString(suffix) {
		if file = name; strings.TrimSpace(lines) == "" {
			lines = suffix
		}
	}
	match := lineRange().FindStringSubmatch(lines)
	if strings.TrimSpace(file) == "" || match == nil {
		return Citation{}, errors.New(`it needs a path, and lines such as "12" or "12-14"`)
	}
	citation := Citation{Path: path.Clean(strings.TrimSpace(file)), Snippet: lineNumber().ReplaceAllString(snippet, "")}
	citation.First, _ = strconv.Atoi(match[1])
	citation.Last, _ = strconv.Atoi(match[2])
	citation.Last = max(citation.First, citation.Last)
	return citation, nil
}

// Lines gives the range as "12" or "12-14".
func (c Citation) Lines() string {
	if c.Last == c.First {
		return strconv.Itoa(c.First)
	}
	return fmt.Sprintf("%d-%d", c.First, c.Last)
}

func (c Citation) String() string { return c.Path + ":" + c.Lines() }

// Check says why a citation is false, and where the snippet really is. Spacing does not count.
func (c Citation) Check(files Files) error {
	lines, err := files.Lines(c.Path)
	if err != nil {
		return err
	}
	snippet := squeeze(c.Snippet)
	if len(snippet) < 3 {
		return fmt.Errorf("it needs a snippet copied from %s", c)
	}
	inRange := c.First >= 1 && c.First <= len(lines)
	if inRange && quotes(lines[c.First-1:min(c.Last, len(lines))], snippet) {
		return nil
	}
	if at := strings.Index(squeeze(strings.Join(lines, "")), snippet); at >= 0 {
		actual := Citation{Path: c.Path, First: lineAt(lines, at), Last: lineAt(lines, at+len(snippet)-1)}
		return fmt.Errorf("the snippet is not at %s but at %s", c, actual)
	} else if !inRange {
		return fmt.Errorf("%s has only %s", c.Path, plain.Count(len(lines), "line"))
	}
	return fmt.Errorf("the snippet is not in %s; line %d is: %s", c.Path, c.First, plain.Line(lines[c.First-1], 200))
}

// quotes also accepts the lines as a model is shown them, with secrets masked.
func quotes(lines []string, snippet string) bool {
	text := strings.Join(lines, "\n")
	return strings.Contains(squeeze(text), snippet) || strings.Contains(squeeze(mask.Default().String(text)), snippet)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// lineAt finds the line of an offset into the squeezed text.
func lineAt(lines []string, offset int) int {
	for i, line := range lines {
		if offset -= len(squeeze(line)); offset < 0 {
			return i + 1
		}
	}
	return len(lines)
}

var mention = lazy.Regexp("([\\pL\\pN_./@+-]*[\\pL\\pN_]\\.[A-Za-z]\\w{0,9}|[\\w./-]*(?:Makefile|Dockerfile))(?::(\\d{1,9}(?:-\\d{1,9})?)`?(?:[ :]*`([^`\\n]+)`)?)?")

// InProse checks the citations in an answer that has no structure. A name that merely looks like
// a file, such as a host's, is passed over.
func InProse(text string, files Files, paths []string) (claims []evidence.Claim) {
	seen := map[string]bool{}
	for _, match := range mention().FindAllStringSubmatch(text, 200) {
		name, lines, snippet := match[1], match[2], match[3]
		if seen[name+":"+lines] || strings.HasPrefix(name, "//") {
			continue
		}
		seen[name+":"+lines] = true
		candidates := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !strings.HasSuffix(p, "/"+name) })
		if files.Exists(name) {
			candidates = []string{name}
		}
		claim := evidence.Claim{Text: strings.TrimSuffix(name+":"+lines, ":"), Level: evidence.LevelPath, Status: evidence.Supported}
		switch {
		case len(candidates) > 0 && lines != "":
			for _, candidate := range candidates {
				if claim = checkMention(claim.Text, files, candidate, lines, snippet); claim.Status == evidence.Supported {
					break
				}
			}
		case len(candidates) > 0:
		case lines != "" && slices.ContainsFunc(paths, func(p string) bool { return path.Ext(p) == path.Ext(name) }):
			claim.Level, claim.Status, claim.Reason = evidence.LevelAssertion, evidence.Contradicted, "there is no such file"
		default:
			continue
		}
		claims = append(claims, claim)
	}
	return claims
}

func checkMention(text string, files Files, file, lines, snippet string) evidence.Claim {
	citation, err := Parse(file, lines, snippet)
	level := evidence.LevelContent
	if err == nil && len(squeeze(snippet)) >= 3 {
		err = citation.Check(files)
	} else if content, readErr := files.Lines(file); readErr == nil && citation.First > len(content) {
		err = fmt.Errorf("%s has only %s", file, plain.Count(len(content), "line"))
	} else {
		level = evidence.LevelPath
	}
	if err != nil {
		return evidence.Claim{Text: text, Level: evidence.LevelAssertion, Status: evidence.Contradicted, Reason: err.Error()}
	}
	return evidence.Claim{Text: text, Level: level, Status: evidence.Supported}
}
