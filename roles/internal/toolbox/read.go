package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/roles/internal/loop"
)

const (
	pageSize   = 12_000
	maxListed  = 200
	maxMatches = 60
)

// A Box makes the tools for one role in one work tree.
type Box struct {
	Workspace *evidence.Workspace
	// Room, if set, is the copy to work in, in place of the work tree.
	Room  exam.Room
	Files Files
	// Env is added to that of commands.
	Env     []string
	Run     evidence.RunID
	Sandbox evidence.Sandbox
	// ReadOnly roles may run commands, but what those change is taken back.
	ReadOnly bool
	// History numbers the role's commands.
	History *loop.History
}

func (b Box) git(ctx context.Context, args ...string) ([]byte, error) {
	if b.Room != nil {
		return b.Room.Git(ctx, args...)
	}
	return plumbing.Of(b.Workspace).Git(ctx, args...)
}

type readArguments struct {
	Path      string `json:"path" jsonschema:"from the repository's root"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
}

type listArguments struct {
	Path string `json:"path,omitempty" jsonschema:"a folder; the root if left out"`
}

type searchArguments struct {
	Text  string `json:"text"`
	Path  string `json:"path,omitempty" jsonschema:"only in this file or folder"`
	Regex bool   `json:"regex,omitempty"`
}

// Reading returns the tools that change nothing.
func (b Box) Reading() []loop.Tool {
	tools := []loop.Tool{
		loop.Typed("list_files", "List the repository's files.", b.list),
		loop.Typed("read_file", "Read a file, with line numbers.", b.read),
		loop.Typed("search", "Find the lines that contain an exact text.", b.search),
	}
	for i := range tools {
		tools[i].Repeatable = true
	}
	return tools
}

func (b Box) read(_ context.Context, in readArguments) (loop.Result, error) {
	lines, err := b.Files.Lines(in.Path)
	if err != nil {
		return loop.Result{}, err
	}
	first, last := max(in.StartLine, 1), len(lines)
	if first > last {
		return loop.Result{}, fmt.Errorf("%s has only %s", in.Path, plain.Count(last, "line"))
	} else if in.EndLine >= first {
		last = min(last, in.EndLine)
	}
	var text strings.Builder
	for n := first; n <= last; n++ {
		if text.Len() > pageSize {
			fmt.Fprintf(&text, "[%d lines in all; read on with start_line %d]\n", len(lines), n)
			break
		}
		fmt.Fprintf(&text, "%d|%s\n", n, plain.Head(lines[n-1], 2000))
	}
	return loop.Result{Text: text.String()}, nil
}

func (b Box) pathspec(path string) (string, error) {
	root, name, err := b.Files.locate(cmp.Or(strings.TrimSpace(strings.TrimSuffix(path, "/")), "."), false)
	if err == nil && root != b.Files.Root {
		err = fmt.Errorf("%s is outside the repository; find_relevant searches it", path)
	}
	return filepath.ToSlash(name), err
}

func (b Box) list(ctx context.Context, in listArguments) (loop.Result, error) {
	folder, err := b.pathspec(in.Path)
	if err != nil {
		return loop.Result{}, err
	}
	out, err := b.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":(literal)"+folder)
	if err != nil {
		return loop.Result{}, err
	} else if len(out) == 0 {
		return loop.Result{Text: "No files there. Leave out the path to list the root."}, nil
	}
	return loop.Result{Text: outline(strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), maxListed)}, nil
}

// outline lists paths in about limit lines, folding the deepest folders first.
func outline(paths []string, limit int) string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	for depth := 8; ; depth-- {
		var entries []string
		counts := map[string]int{}
		for _, path := range paths {
			if parts := strings.SplitAfter(path, "/"); len(parts) > depth {
				path = strings.Join(parts[:depth], "")
			}
			if counts[path]++; counts[path] == 1 {
				entries = append(entries, path)
			}
		}
		// Folding everything into one folder would say nothing, so a wide one is cut.
		if len(entries) > limit && depth > sharedDepth(paths)+1 {
			continue
		}
		for i, entry := range entries {
			if strings.HasSuffix(entry, "/") {
				entries[i] += " (" + plain.Count(counts[entry], "file") + ")"
			}
		}
		if len(entries) > limit {
			entries = append(entries[:limit], fmt.Sprintf("… and %d more", len(entries)-limit))
		}
		return strings.Join(entries, "\n")
	}
}

// sharedDepth counts the folders that all of the sorted paths lie in.
func sharedDepth(paths []string) (depth int) {
	first, last := strings.Split(paths[0], "/"), strings.Split(paths[len(paths)-1], "/")
	for depth < min(len(first), len(last))-1 && first[depth] == last[depth] {
		depth++
	}
	return depth
}

func (b Box) search(ctx context.Context, in searchArguments) (loop.Result, error) {
	folder, err := b.pathspec(in.Path)
	if err != nil {
		return loop.Result{}, err
	} else if strings.TrimSpace(in.Text) == "" {
		return loop.Result{}, errors.New("give the text to look for")
	}
	syntax := "--fixed-strings"
	if in.Regex {
		syntax = "--extended-regexp"
	}
	args := []string{"-c", "core.quotePath=false", "grep", "--untracked", "-I", "-n", "--no-color", "--no-column", syntax, "-e", in.Text, "--", ":(literal)" + folder}
	if b.Files.Hidden != "" {
		args = append(args, ":(exclude,literal)"+b.Files.Hidden)
	}
	out, err := b.git(ctx, args...)
	if err != nil && (ctx.Err() != nil || strings.Contains(err.Error(), "fatal")) {
		return loop.Result{}, err
	} else if len(out) == 0 {
		return loop.Result{Text: "No line contains that. Try a shorter text, such as one name."}, nil
	}
	var text strings.Builder
	count := 0
	for line := range strings.Lines(string(out)) {
		if count++; count <= maxMatches {
			text.WriteString(plain.Head(strings.TrimRight(line, "\r\n"), 240) + "\n")
		}
	}
	if count > maxMatches {
		fmt.Fprintf(&text, "… and %d more; narrow the text or the path.\n", count-maxMatches)
	}
	return loop.Result{Text: text.String()}, nil
}
