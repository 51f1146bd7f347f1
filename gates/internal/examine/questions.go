package examine

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// A sheet is one file of an exam.
type sheet struct {
	file
	questions []*question
	others    []*sheet
	// isHelper means that it has no test, and is not known to be broken.
	isHelper bool
	// isAlone means that flow finds a test in no file of the paper.
	isAlone bool
	// gate runs the file, with line in place of its `select:` if that is set.
	gate int
	line string
}

// A question is one test, or a whole file in which flow can find none.
type question struct {
	evidence.ExamTest
	pick   facts.Pick
	source string
	body   []source.Token
	onBase answer
}

func (q *question) drop(reason string) { q.Status, q.Reason = evidence.ExamDropped, reason }

// open lists the questions that have no status yet.
func (s *sheet) open() []*question {
	return lists.Filter(s.questions, func(q *question) bool { return q.Status == "" })
}

// sheetsOf puts first the files in which flow finds no test, since the others may need them.
func (s *session) sheetsOf(written paper) []*sheet {
	var sheets []*sheet
	for _, f := range written.Files {
		questions := s.questionsOf(f, written.Step)
		sheets = append(sheets, &sheet{file: f, questions: questions, isHelper: len(questions) == 0})
	}
	helpers := lists.Filter(sheets, func(one *sheet) bool { return one.isHelper })
	for _, one := range sheets {
		// Such a file may be broken, or have tests in a form that flow does not know.
		one.isAlone = len(helpers) == len(sheets)
		mayHaveTests := one.isAlone || s.Case.Diff.RoleOf(one.Path) == change.Test
		if one.isHelper && mayHaveTests && strings.TrimSpace(one.Content) != "" {
			one.questions = []*question{s.newQuestion(one.Path, path.Base(one.Path), one.Content, written.Step)}
		}
		one.others = lists.Filter(sheets, func(other *sheet) bool { return other != one })
	}
	return append(helpers, lists.Filter(sheets, func(one *sheet) bool { return !one.isHelper })...)
}

func (s *session) questionsOf(f file, of step) (questions []*question) {
	code, from := s.Case.Diff.LanguageOf(f.Path).Parse(f.Content), 0
	for _, d := range code.Definitions() {
		start, end := d.Tokens[0].Start, d.Tokens[len(d.Tokens)-1].End
		// The comments above a test are its own.
		above := f.Content[min(from, start):start]
		if from = end; !d.IsTest {
			continue
		}
		q := s.newQuestion(f.Path, d.Name, above+f.Content[start:end], of)
		if q.source, q.body = code.TextOf(d.Tokens), d.Body; facts.FixedPart(d.Name) == d.Name {
			q.pick.Definition = d.Name
		}
		// Tests of one name, in two classes, are asked as one.
		if at := slices.IndexFunc(questions, func(other *question) bool { return other.Name == q.Name }); at >= 0 {
			twin := questions[at]
			if twin.source, twin.body = twin.source+"\n"+q.source, slices.Concat(twin.body, q.body); q.Kind == evidence.ExamAsks {
				twin.ExamTest = q.ExamTest
			}
			continue
		}
		questions = append(questions, q)
	}
	return questions
}

// tie is the comment by which a test says what it is about.
var tie = lazy.Regexp(`(?m)^\W*(asks|keeps): *["“](.+)["”]`)

func (s *session) newQuestion(file, name, text string, of step) *question {
	q := &question{ExamTest: evidence.ExamTest{Name: name, File: file}, pick: facts.Pick{File: file}, source: text}
	ties := tie().FindAllStringSubmatch(text, -1)
	switch {
	case of == oracle:
		q.Kind = evidence.ExamOracle
	case len(ties) > 0:
		last := ties[len(ties)-1]
		if q.Kind, q.Words = evidence.ExamKind(last[1]), plain.Line(last[2], 500); !isQuoted(last[2], s.task()) {
			q.drop("its words are not in the task")
		}
	}
	return q
}

func isQuoted(quote, text string) bool {
	quote = strings.Join(plain.Words(quote), " ")
	return len(quote) >= 4 && strings.Contains(strings.Join(plain.Words(text), " "), quote)
}
