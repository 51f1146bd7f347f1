package task

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var (
	// A label is a line of prose that serves as a heading: "**Notes**" or "Done when:".
	label           = lazy.Regexp(`^(?:\*\*[^*]+\*\*:?|\D.{0,40}:)\s*$`)
	criteriaHeading = lazy.Regexp(`(?i)\b(?:acceptance|criteria|done when|definition of done|requirements)\b`)
	checkBox        = lazy.Regexp(`^\[[ xX]\](?:\s+|$)`)
	imagePath       = lazy.Regexp(`(?i)^(.+\.(?:png|jpe?g|gif|webp))(?:[?#].*)?$`)
	imageTag        = lazy.Regexp(`(?i)^<img\s[^>]*src=["']([^"']+)["']`)
)

// maxNesting bounds lists and quotes inside each other, because the parser's time grows with the square of their depth.
const maxNesting = 40

// A guarded parser opens no block past maxNesting. It opens an HTML block only for a comment,
// so that a list right under a tag such as <task> is still a list.
type guarded struct{ parser.BlockParser }

func (g guarded) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	isTag := g.BlockParser == parser.NewHTMLBlockParser() && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("<!--"))
	depth := 0
	for above := parent; above != nil; above = above.Parent() {
		depth++
	}
	// A list that is open must get its items.
	if isTag || depth > maxNesting && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, context)
}

// walk visits the nodes of a Markdown document in reading order.
func walk(source []byte, visit func(ast.Node)) {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		blocks[i].Value = guarded{block.Value.(parser.BlockParser)}
	}
	markdown := parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
	_ = ast.Walk(markdown.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

// Criteria returns the list items under a heading such as "Acceptance criteria", and any check boxes.
// A nested item is a criterion of its own. A task's kind, and the numbers in a run that is not rigorous, rest on it,
// so what it gives never changes. The judge goes by [Task.Asks].
func (t Task) Criteria() (criteria []string) {
	source, inSection := []byte(t.Body), false
	walk(source, func(node ast.Node) {
		if node.Kind() == ast.KindHeading {
			inSection = criteriaHeading().Match(node.Lines().Value(source))
		} else if node.Kind() == ast.KindParagraph || node.Kind() == ast.KindTextBlock {
			prose, lastLabel := splitAtLabel(node, source)
			startsItem := node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil
			box := checkBox().FindString(prose)
			if item := plain.Line(prose[len(box):], 500); startsItem && item != "" && (inSection || box != "") {
				criteria = append(criteria, item)
			}
			if lastLabel != "" {
				inSection = criteriaHeading().MatchString(lastLabel)
			}
		}
	})
	return criteria
}

// splitAtLabel returns a paragraph's text up to its first label, and its last label. A label starts at the margin.
// To Markdown, "Notes:" right under a list item is more of that item; to its writer it is a heading.
func splitAtLabel(paragraph ast.Node, source []byte) (prose, lastLabel string) {
	var before strings.Builder
	for _, line := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		atMargin := line.Start == 0 || source[line.Start-1] == '\n'
		if content := line.Value(source); atMargin && label().Match(content) {
			lastLabel = string(content)
		} else if lastLabel == "" {
			before.Write(content)
		}
	}
	return before.String(), lastLabel
}

// ImageLinks returns the address of each picture that the task shows or links, once.
func (t Task) ImageLinks() (links []string) {
	source := []byte(t.Body)
	walk(source, func(node ast.Node) {
		var match [][]byte
		switch node := node.(type) {
		case *ast.Image:
			match = imagePath().FindSubmatch(node.Destination)
		case *ast.Link:
			match = imagePath().FindSubmatch(node.Destination)
		case *ast.RawHTML:
			match = imageTag().FindSubmatch(node.Segments.Value(source))
		}
		if match != nil && !slices.Contains(links, string(match[1])) {
			links = append(links, string(match[1]))
		}
	})
	return links
}
