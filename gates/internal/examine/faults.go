package examine

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// isCrash tells an error from a failed check. A Go test's own message may say anything.
func isCrash(q *question, failure string) bool {
	if path.Ext(q.File) == ".go" {
		return strings.Contains(failure, "panic: ")
	}
	return results.IsCrash(failure)
}

var (
	missingKey = lazy.Regexp(`KeyError: '([^']+)'`)
	// emptyResult is how a test breaks that takes a part of what the product did not give.
	emptyResult = lazy.Regexp(`IndexError|StopIteration|FileNotFoundError|ENOENT|Cannot read propert|NullPointer|IndexOutOfBounds|NoSuchElement|nil pointer|out of range`)
)

// ownError gives a status to a test that, run alone, broke in its own code. It gives none if the product is plainly the cause.
func (s *session) ownError(ctx context.Context, q *question, alone answer) (evidence.ExamStatus, string) {
	key := missingKey().FindStringSubmatch(alone.text)
	lacksResult := key != nil && s.isAsked(key[1]) || strings.Contains(alone.text, "'NoneType' object")
	switch {
	case !isCrash(q, alone.text) || lacksResult || s.lacksOnlyWhatIsAsked(alone) || s.passesThroughProduct(ctx, alone.record):
		return "", ""
	case emptyResult().MatchString(alone.text):
		return evidence.ExamDoubtful, "it breaks on a result that is not there"
	case s.givesSignature(q) && strings.Contains(alone.text, "argument"):
		return evidence.ExamDoubtful, signatureDiffers
	}
	return evidence.ExamDropped, "it is broken: its error is raised in the test itself"
}

const signatureDiffers = "its call does not fit the work's signature, which the task gives"

var frame = lazy.Regexp(`([\w.-]+\.\w+)(?::\d+|", line \d+)`)

// passesThroughProduct reports whether a run's output has a stack with a file of the product in it.
func (s *session) passesThroughProduct(ctx context.Context, id evidence.RecordID) bool {
	named := map[string]bool{}
	for _, match := range frame().FindAllStringSubmatch(s.outputOf(ctx, id), -1) {
		named[match[1]] = true
	}
	return slices.ContainsFunc(s.Case.Tree.Paths(), func(file string) bool {
		return named[path.Base(file)] && s.Case.Diff.RoleOf(file) == change.Source
	})
}

// ofTheRunner is the shape of the words that a test has even if it calls nothing.
var ofTheRunner = lazy.Regexp(`(?i)assert|expect|fail|fatal|error|exception|equal|^(?:t|to[A-Z]?be\w*|self|pytest|raise|throw|new|panic|true|false|none|nil|null|ok|if|not|is|pass)$`)

func triesNothing(body []source.Token) bool {
	return body != nil && lists.All(body, func(token source.Token) bool {
		return token.Kind != source.Word || ofTheRunner().MatchString(token.Text)
	})
}
