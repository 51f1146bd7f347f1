// Package events reads the NDJSON file of a workflow's tool calls.
package events

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/textfile"
)

const (
	toolObserved = "tool_observed"
	// MaxSize is the limit for an event file.
	MaxSize = 2 << 30
)

// A Step is the calls that share one seq.
type Step struct {
	Seq int64
	// Line is the last call's text. Parsing it again costs less than keeping it parsed.
	Line string
	// Repeats counts the calls, and Diverged says that they differ.
	Repeats  int32
	Diverged bool
	// time is the timestamp in microseconds, or 0.
	time int64
}

// A File is what an event file says of one workflow.
type File struct {
	Workflow string
	// Steps are in order of seq.
	Steps []Step
	// Malformed says what is wrong with each bad line.
	Malformed []string
	// Checkpointed and Plain say whether there were calls of version 3, and of earlier versions.
	Checkpointed, Plain bool
	// SeqDisorder and TimeDisorder say that the lines, or their timestamps, do not follow seq.
	SeqDisorder, TimeDisorder bool
	// Other is some other workflow that the file names.
	Other string
}

// Read reads the lines of one workflow: the named one, or else the first.
func Read(ctx context.Context, in io.Reader, workflow string) (*File, error) {
	limited := &io.LimitedReader{R: in, N: MaxSize + 1}
	lines := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), 64<<10)
	file, validator, parser := &File{Workflow: workflow}, NewValidator(), new(jsonv.Parser)
	for number, last := 1, false; !last; number++ {
		text, err := lines.ReadString('\n')
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return nil, err
		} else if limited.N == 0 {
			return nil, textfile.TooLarge("the event file", MaxSize)
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if strings.TrimSpace(text) == "" {
			continue
		}
		// Files that were joined keep each one's byte-order mark.
		if text = strings.TrimPrefix(text, "\ufeff"); !utf8.ValidString(text) {
			text = string([]rune(text))
		}
		if line, err := validator.Line(parser, text); err != nil {
			file.Malformed = append(file.Malformed, fmt.Sprintf("line %d: %s", number, cmp.Or(savedAs(text), err.Error())))
		} else {
			file.add(line, text)
		}
	}
	file.group()
	return file, nil
}

// savedAs names the cause of a bad line, where that is the way in which the file was saved.
func savedAs(text string) string {
	switch text = strings.TrimSpace(text); {
	case strings.ContainsRune(text, 0):
		return "not UTF-8 text; save the file as UTF-8"
	case strings.Contains(text, "}\r{"):
		return "lines end in CR alone; save the file with LF or CRLF"
	case text == "[" || text == "{" || strings.HasPrefix(text, "[{"):
		return "a list or indented JSON; write each event whole on a line of its own, as `jq -c` does"
	case strings.HasPrefix(text, "```"):
		return "remove the ``` lines, which belong to Markdown"
	}
	return ""
}

func (f *File) add(line jsonv.Value, text string) {
	workflow := line.Get("workflowId").Text
	if f.Workflow = cmp.Or(f.Workflow, workflow); workflow != f.Workflow {
		f.Other = workflow
		return
	} else if line.Get("type").Text != toolObserved {
		return
	}
	step := Step{Line: text, Repeats: 1}
	step.Seq, _ = line.Get("seq").Integer()
	if stamp := line.Get("timestamp").Text; stamp != "" {
		step.time = parseTime(stamp)
	}
	checkpointed := !line.Get("langgraphCheckpoint").Absent()
	f.Checkpointed, f.Plain = f.Checkpointed || checkpointed, f.Plain || !checkpointed
	f.SeqDisorder = f.SeqDisorder || len(f.Steps) > 0 && step.Seq < f.Steps[len(f.Steps)-1].Seq
	f.Steps = append(f.Steps, step)
}

func parseTime(stamp string) int64 {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(stamp, " ", "T", 1)); err == nil {
			return t.UnixMicro()
		}
	}
	if t, err := time.Parse(time.RFC1123, stamp); err == nil {
		return t.UnixMicro()
	}
	return 0
}

// group folds the retries of each seq into one step.
func (f *File) group() {
	if f.SeqDisorder {
		slices.SortStableFunc(f.Steps, func(a, b Step) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	steps := f.Steps[:0]
	for _, step := range f.Steps {
		if len(steps) > 0 {
			previous := steps[len(steps)-1]
			f.TimeDisorder = f.TimeDisorder || step.time != 0 && previous.time != 0 && step.time < previous.time
			if previous.Seq == step.Seq {
				step.Repeats, step.Diverged = previous.Repeats+1, previous.Diverged || !sameCall(previous.Line, step.Line)
				steps = steps[:len(steps)-1]
			}
		}
		steps = append(steps, step)
	}
	f.Steps = steps
}

func sameCall(a, b string) bool {
	x, _ := jsonv.Parse(a)
	y, _ := jsonv.Parse(b)
	return x.Get("toolId").Text == y.Get("toolId").Text && jsonv.Equal(x.Get("params"), y.Get("params"))
}
