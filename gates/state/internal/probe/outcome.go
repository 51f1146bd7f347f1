package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/flow/flow/gates/state/internal/cell"
	"github.com/flow/flow/gates/state/internal/source"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// The statuses of a step.
const (
	Verified     = "verified"
	Missing      = "missing"
	Inconsistent = "inconsistent"
	Partial      = "partially_verified"
	Incomplete   = "incomplete_verification"
	Uncertain    = "uncertain"
)

// An Outcome is what was found. A verified one has only its status and evidence.
type Outcome struct {
	Status, Code, Message, Field string
	Expected, Observed           string
	Evidence                     jsonv.Value
	// Overdue is set while the outcome may still change, and is the code to report if it does not.
	Overdue string
}

const (
	notObserved = "ROW_NOT_OBSERVED_WITHIN_WINDOW"
	shownBytes  = 1000
)

// Unchecked is the outcome of a step that could not be checked.
func Unchecked(code, message string) Outcome {
	return Outcome{Status: Incomplete, Code: code, Message: message}
}

// show masks before it cuts, as half a secret would not be recognised.
func show(v jsonv.Value) string {
	text := v.String()
	if len(text) > shownBytes {
		text = plain.Head(mask.Default().String(text), shownBytes)
	}
	return text
}

// Judge reads the answer to the part's query. With documents, a JSON column can be compared.
func (p Part) Judge(answer *source.Answer, documents bool) Outcome {
	var o Outcome
	switch {
	case answer.Err != nil:
		o = Unchecked("CONNECTOR_ERROR", answer.Err.Error())
	case p.Check == row:
		o = p.judgeRow(answer, documents)
	case p.Check == rowAbsent:
		o = forbidden(answer, "ROW_PRESENT_WHEN_FORBIDDEN", "a row that should be gone is there", "FORBIDDEN_ROWS_STILL_PRESENT_WITHIN_WINDOW")
	case p.Check == antiJoin:
		o = forbidden(answer, "ORPHAN_ROW_DETECTED", "rows refer to nothing", "")
	case p.Check != relatedExists:
		o = p.judgeNumber(answer)
	case len(answer.Rows) == 0:
		o = Outcome{Status: Missing, Code: "RELATED_ROWS_ABSENT", Message: "the related rows are not there", Observed: "no such row", Overdue: notObserved}
	default:
		o.Status = Verified
	}
	if o.Status != Verified {
		o.Expected = p.describe()
	}
	return o
}

func (p Part) judgeRow(answer *source.Answer, documents bool) Outcome {
	o := Outcome{Status: Verified, Evidence: jsonv.Obj(jsonv.Int(int64(len(answer.Rows))).As("rowCount"))}
	if len(answer.Rows) == 0 {
		o.Status, o.Code, o.Message, o.Observed, o.Overdue = Missing, "ROW_ABSENT", "the row is not there", "no such row", notObserved
		return o
	} else if len(answer.Rows) > 1 {
		o.Status, o.Code, o.Message, o.Observed = Inconsistent, "DUPLICATE_ROWS", "the key matches more than one row", "2 or more rows"
		return o
	}
	for _, field := range p.Get("requiredFields").Items {
		column := answer.Column(field.Key)
		readable := column >= 0 && (answer.Rows[0][column].Readable() || documents && answer.Rows[0][column].Value().Structured())
		if readable && answer.Rows[0][column].Equals(field) || o.Field != "" && compareNames(o.Field, field.Key) < 0 {
			continue
		}
		o.Field, o.Evidence.Items = field.Key, append(o.Evidence.Items[:1], jsonv.Str(field.Key).As("field"))
		switch {
		case column < 0:
			o.Status, o.Code, o.Message, o.Observed = Incomplete, "ROW_SHAPE_MISMATCH", "the row has no column "+field.Key, ""
		case !readable:
			o.Status, o.Code, o.Message, o.Observed = Incomplete, "UNREADABLE_VALUE", field.Key+" holds a binary or structured value", ""
		default:
			stored := answer.Rows[0][column]
			actual := show(stored.Value())
			o.Status, o.Code, o.Message = Inconsistent, "VALUE_MISMATCH", fmt.Sprintf("%s is not %s", field.Key, show(field))
			o.Evidence.Items = append(o.Evidence.Items, jsonv.Str(show(field)).As("expected"), jsonv.Str(actual).As("actual"))
			if norm.NFC.String(actual) == norm.NFC.String(show(field)) && actual != show(field) {
				o.Message += ": the two look alike, but their accents are encoded differently (NFC and NFD)"
			}
			if stored.Kind != cell.Text && len(stored.Text) <= shownBytes {
				actual = stored.String()
			}
			o.Observed = field.Key + " = " + actual
		}
	}
	return o
}

// compareNames ignores case, and puts _ before the digits and those before the letters.
func compareNames(a, b string) int {
	fold := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", " ") }
	return cmp.Or(cmp.Compare(fold(a), fold(b)), cmp.Compare(b, a))
}

// forbidden reads rows that should not exist, each led by their total.
func forbidden(answer *source.Answer, code, message, overdue string) Outcome {
	if len(answer.Rows) == 0 {
		return Outcome{Status: Verified, Evidence: jsonv.Obj(jsonv.Int(0).As("matchedRowCount"))}
	}
	samples := jsonv.Arr()
	for _, cells := range answer.Rows {
		sample := jsonv.Obj()
		for i := 1; i < len(cells); i++ {
			sample.Items = append(sample.Items, cells[i].Value().As(answer.Columns[i]))
		}
		samples.Items = append(samples.Items, sample)
	}
	total := jsonv.Value{Kind: jsonv.Number, Text: answer.Rows[0][0].Text}
	count, _ := total.Integer()
	return Outcome{Status: Inconsistent, Code: code, Message: message, Overdue: overdue,
		Observed: plain.Count(int(count), "row") + ": " + show(samples),
		Evidence: jsonv.Obj(total.As("matchedRowCount"), samples.As("sampleRows"))}
}

func (p Part) judgeNumber(answer *source.Answer) Outcome {
	stored, want := answer.Rows[0][0], p.At("/expect/value")
	literal, finite := stored.Number()
	if !finite {
		return Unchecked("RELATIONAL_SCALAR_UNUSABLE", fmt.Sprintf("the result, %.100s, is not a finite number", stored))
	}
	evidence := jsonv.Obj(want.As("expected"), jsonv.Value{Kind: jsonv.Number, Key: "actual", Text: literal})
	op, order := p.At("/expect/op").Text, jsonv.CompareNumbers(literal, want.Text)
	if stored.Equals(want) || op == "gte" && order > 0 || op == "lte" && order < 0 {
		return Outcome{Status: Verified, Evidence: evidence}
	}
	return Outcome{Status: Inconsistent, Code: "RELATIONAL_EXPECTATION_MISMATCH", Message: "the total is not as expected", Observed: literal, Evidence: evidence}
}

// RollUp makes one outcome of a step's parts.
func RollUp(parts []Part, outcomes []Outcome) Outcome {
	if len(parts) == 1 {
		return outcomes[0]
	}
	tally, effects := map[string]int{}, jsonv.Arr()
	var expected, observed []string
	for i, o := range outcomes {
		tally[o.Status]++
		reasons, id := jsonv.Arr(), parts[i].text("id")
		if o.Status != Verified {
			reasons = jsonv.Arr(jsonv.Obj(jsonv.Str(o.Code).As("code"), jsonv.Str(o.Message).As("message")))
			expected, observed = append(expected, id+": "+o.Expected), append(observed, id+": "+cmp.Or(o.Observed, o.Message))
		}
		effects.Items = append(effects.Items, jsonv.Obj(jsonv.Str(id).As("id"), jsonv.Str(o.Status).As("status"),
			reasons.As("reasons"), jsonv.Obj(slices.Clone(o.Evidence.Items)...).As("evidenceSummary")))
	}
	o := Outcome{Expected: strings.Join(expected, "; "), Observed: strings.Join(observed, "; "),
		Evidence: jsonv.Obj(jsonv.Int(int64(len(parts))).As("effectCount"), effects.As("effects"))}
	switch {
	case tally[Incomplete] > 0:
		o.Status, o.Code, o.Message = Incomplete, "MULTI_EFFECT_INCOMPLETE", fmt.Sprintf("%d of %d effects could not be checked", tally[Incomplete], len(parts))
	case tally[Verified] == len(parts):
		o.Status = Verified
	case tally[Verified] == 0:
		o.Status, o.Code, o.Message = Inconsistent, "MULTI_EFFECT_ALL_FAILED", fmt.Sprintf("none of %d effects holds", len(parts))
	default:
		o.Status, o.Code, o.Message = Partial, "MULTI_EFFECT_PARTIAL", fmt.Sprintf("only %d of %d effects hold", tally[Verified], len(parts))
	}
	if tally[Missing] == len(parts) {
		o.Overdue = "MULTI_EFFECT_UNCERTAIN_WITHIN_WINDOW"
	}
	return o
}
