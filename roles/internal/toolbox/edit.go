package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/loop"
)

type editArguments struct {
	Path    string `json:"path"`
	OldText string `json:"old_text" jsonschema:"the exact text to replace, without line numbers; it must occur once"`
	NewText string `json:"new_text"`
}

type writeArguments struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Editing returns the tools that change files.
func (b Box) Editing() []loop.Tool {
	return []loop.Tool{
		loop.Typed("edit_file", "Replace one piece of text in a file.", b.edit),
		loop.Typed("write_file", "Create a file, or replace all of its content.", b.write),
	}
}

func (b Box) edit(ctx context.Context, in editArguments) (loop.Result, error) {
	content, err := b.Files.Read(in.Path)
	if err != nil {
		return loop.Result{}, err
	}
	edited, line, err := replaceOnce(string(content), in.OldText, in.NewText)
	err = cmp.Or(copiesMarker(string(content), in.OldText+in.NewText), err)
	if err != nil {
		return loop.Result{}, fmt.Errorf("%s: %w", in.Path, err)
	}
	return b.save(ctx, in.Path, edited, fmt.Sprintf("Edited %s at line %d.", in.Path, line))
}

func (b Box) write(ctx context.Context, in writeArguments) (loop.Result, error) {
	old, _ := b.Files.Read(in.Path)
	if err := copiesMarker(string(old), in.Content); err != nil {
		return loop.Result{}, fmt.Errorf("%s: %w", in.Path, err)
	} else if strings.Count(string(old), "\r\n")*2 > strings.Count(string(old), "\n") {
		in.Content = strings.ReplaceAll(toLF(in.Content), "\n", "\r\n")
	}
	return b.save(ctx, in.Path, in.Content, fmt.Sprintf("Wrote %s.", in.Path))
}

// copiesMarker keeps a model that read a file masked from writing the mask over what it hides.
func copiesMarker(file, text string) error {
	if !strings.Contains(text, mask.Marker) || strings.Contains(file, mask.Marker) || mask.Default().String(file) == file {
		return nil
	}
	return errors.New(mask.Marker + " is not in the file: it stands for text that you may not see. Use edit_file on the text beside it")
}

func (b Box) save(ctx context.Context, path, content, done string) (loop.Result, error) {
	if err := b.Files.Write(path, []byte(content)); err != nil {
		return loop.Result{}, err
	} else if b.Room != nil {
		return loop.Result{Text: done}, nil
	}
	tree, err := b.Workspace.Snapshot(context.WithoutCancel(ctx))
	if err != nil {
		return loop.Result{}, loop.Fatal{Err: err}
	}
	return loop.Result{Text: done, Tree: tree}, nil
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// replaceOnce matches across line endings, and leaves every byte outside the match alone.
func replaceOnce(content, oldText, newText string) (edited string, line int, err error) {
	normal, oldText, newText := toLF(content), toLF(oldText), toLF(newText)
	if oldText == "" {
		return "", 0, errors.New("old_text is empty; to add text, quote the line next to it in both old_text and new_text")
	}
	if oldText == newText {
		return "", 0, errors.New("old_text and new_text are the same, so nothing would change")
	}
	var start int
	var lines []string
	for from := 0; len(lines) < 50; from = start + 1 {
		at := strings.Index(normal[from:], oldText)
		if at < 0 {
			break
		}
		start = from + at
		line = strings.Count(normal[:start], "\n") + 1
		lines = append(lines, strconv.Itoa(line))
	}
	if len(lines) == 0 {
		return "", 0, errors.New("old_text was not found. " + nearMiss(normal, oldText))
	} else if len(lines) > 1 {
		return "", 0, fmt.Errorf("old_text occurs more than once, at lines %s; add the lines around the one that you mean", plain.List(lines, 12))
	}
	from, to := originalOffset(content, start), originalOffset(content, start+len(oldText))
	if endsInCRLF(content, from) {
		newText = strings.ReplaceAll(newText, "\n", "\r\n")
	}
	return content[:from] + newText + content[to:], line, nil
}

// originalOffset maps an offset in toLF(content) back to content.
func originalOffset(content string, offset int) (at int) {
	for range offset {
		if strings.HasPrefix(content[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// endsInCRLF looks at the line that holds an offset, or at the one before if that has no end.
func endsInCRLF(content string, offset int) bool {
	end := strings.IndexByte(content[offset:], '\n') + offset
	if end < offset {
		end = strings.LastIndexByte(content, '\n')
	}
	return end > 0 && content[end-1] == '\r'
}

// nearMiss shows the file where it is like the text but for spacing.
func nearMiss(content, text string) string {
	wanted := strings.Split(strings.TrimSpace(text), "\n")
	lines, first := strings.Split(content, "\n"), strings.Join(strings.Fields(wanted[0]), "")
	for i, line := range lines {
		if first != "" && strings.Contains(strings.Join(strings.Fields(line), ""), first) {
			return fmt.Sprintf("From line %d the file has this; copy it exactly:\n%s", i+1, plain.Head(strings.Join(lines[i:min(len(lines), i+len(wanted))], "\n"), 1500))
		}
	}
	return "Read the file again and copy the text exactly, without the line numbers."
}
