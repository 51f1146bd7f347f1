package examine

import (
	"cmp"
	"context"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// disputes has what the agent said of a test. It is said once, and stands for as long as the test fails.
const disputes = memo.Table[string]("exam-dispute")

func (s *session) hearDisputes(ctx context.Context) {
	store := s.Case.Workspace.Store
	for i := range s.Tests {
		test := &s.Tests[i]
		if test.Status != evidence.ExamFailed {
			continue
		}
		key := facts.KeyOf(s.key(blind), test.File, test.Name, test.Source)
		said, found, err := disputes.Get(ctx, store, key)
		if !found && err == nil {
			if said = disputeOf(test.Name, s.Known.Message, s.task()); said != "" {
				err = disputes.Put(ctx, store, key, plumbing.Of(store).Masker().String(said))
			}
		}
		if s.err = cmp.Or(s.err, err); said != "" {
			test.Status, test.Reason = evidence.ExamDisputed, said
		}
	}
}

var (
	disputing = lazy.Regexp(`(?i)\bdisput(?:e|es|ed|ing)\b`)
	quotation = lazy.Regexp("\"([^\"\n]+)\"|“([^”\n]+)”|'([^'\n]+)'|`([^`\n]+)`")
)

// disputeOf finds the paragraph of a message that disputes a test by name, with at least two words of the task in quotes.
func disputeOf(test, message, task string) string {
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(message, "\r\n", "\n"), "\n\n") {
		if !disputing().MatchString(paragraph) || !hasWord(paragraph, test) {
			continue
		}
		for _, match := range quotation().FindAllStringSubmatch(paragraph, -1) {
			quote := strings.Join(match[1:], "")
			isPhrase := len(plain.Words(quote)) > 1 || len(quote) > len([]rune(quote))
			if isPhrase && quote != test && isQuoted(quote, task) {
				return plain.Line(paragraph, 600)
			}
		}
	}
	return ""
}
