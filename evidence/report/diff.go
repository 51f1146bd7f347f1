package report

import (
	"context"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/internal/diffs"
	"github.com/flow/flow/evidence/internal/gittree"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	maxDiffFiles     = 1000
	maxDiffLines     = 8000
	maxFileLines     = 1500
	maxDiffLineBytes = 1000
	// Files start unfolded until this many lines are in view.
	unfoldedLines = 300
)

type diff struct {
	Files          []*fileDiff
	FilesLeft      int
	Added, Removed int
	// Absent says why there is nothing to show.
	Absent string
}

type fileDiff struct {
	Path string
	// Remarks are such as "new" and "binary".
	Remarks []string
	// Gaps say what the tests did not show of it.
	Gaps           []string
	Added, Removed int
	Lines          []diffLine
	LinesLeft      int
	Open           bool
}

type diffLine struct {
	// Kind is "add", "del", "same" or "hunk". Number is on the old side for "del", and else on the new.
	Kind   string
	Number int
	Text   string
	// Mark says whether the line ran, if the proof knows of it.
	Mark      string
	Survivors []evidence.Mutant
}

func newDiff(ctx context.Context, differ Differ, base, tree evidence.TreeID) diff {
	switch {
	case base == "" || tree == "":
		return diff{}
	case base == tree:
		return diff{Absent: "No file differs from the base."}
	case differ == nil:
		return diff{Absent: "The diff is not available: this page was made without the repository."}
	}
	patch, err := diffs.Mask(ctx, nil, differ, base, tree)
	if err != nil {
		return diff{Absent: "The diff is not available: the trees " + base.Short() + " and " + tree.Short() + " cannot both be read here."}
	}
	return parseDiff(string(patch.Preview))
}

var hunkHeader = lazy.Regexp(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

func parseDiff(patch string) (d diff) {
	var file *fileDiff
	var inHunk bool
	var before, after, shown int
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if paths, ok := strings.CutPrefix(line, "diff --git "); ok {
			if file, inHunk = (&fileDiff{Path: gittree.HeaderPath(paths)}), false; len(d.Files) < maxDiffFiles {
				d.Files = append(d.Files, file)
			} else {
				d.FilesLeft++
			}
			continue
		} else if file == nil || line == "" {
			continue
		}
		next := diffLine{Kind: "hunk"}
		switch {
		case line[0] == '@':
			if match := hunkHeader().FindStringSubmatch(line); match != nil {
				before, _ = strconv.Atoi(match[1])
				after, _ = strconv.Atoi(match[2])
			}
			inHunk = true
		case !inHunk:
			file.readHeader(line)
			continue
		case line[0] == '+':
			next = diffLine{Kind: "add", Number: after}
			after, file.Added, d.Added = after+1, file.Added+1, d.Added+1
		case line[0] == '-':
			next = diffLine{Kind: "del", Number: before}
			before, file.Removed, d.Removed = before+1, file.Removed+1, d.Removed+1
		case line[0] == ' ':
			next = diffLine{Kind: "same", Number: after}
			before, after = before+1, after+1
		}
		if shown == maxDiffLines || len(file.Lines) == maxFileLines {
			file.LinesLeft++
			continue
		}
		next.Text = plain.Head(line, maxDiffLineBytes)
		file.Lines, shown = append(file.Lines, next), shown+1
	}
	inView := 0
	for _, file := range d.Files {
		if file.Open = len(file.Lines) > 0 && inView+len(file.Lines) <= unfoldedLines; file.Open {
			inView += len(file.Lines)
		}
	}
	return d
}

func (f *fileDiff) readHeader(line string) {
	if path, ok := strings.CutPrefix(line, "rename to "); ok {
		f.Path = gittree.Unquote(path)
	} else if path, ok := strings.CutPrefix(line, "rename from "); ok {
		f.Remarks = append(f.Remarks, "was "+gittree.Unquote(path))
	} else if mode, ok := strings.CutPrefix(line, "new mode "); ok {
		f.Remarks = append(f.Remarks, "mode "+mode)
	} else if strings.HasPrefix(line, "new file mode ") {
		f.Remarks = append(f.Remarks, "new")
	} else if strings.HasPrefix(line, "deleted file mode ") {
		f.Remarks = append(f.Remarks, "deleted")
	} else if strings.HasPrefix(line, "[left out: ") {
		f.Remarks = append(f.Remarks, strings.Trim(line, "[]"))
	} else if line == "GIT binary patch" || strings.HasPrefix(line, "Binary files ") {
		f.Remarks = append(f.Remarks, "binary")
	}
}
