// Package otlp sends spans by the OpenTelemetry protocol. It stands in for the official SDK, whose
// start-up would be paid by every call of the stop hook.
package otlp

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/internal/lists"
)

// A Span is one finished operation.
type Span struct {
	Trace      [16]byte
	ID, Parent [8]byte
	Name       string
	// Client marks a call to another service.
	Client     bool
	Start, End time.Time
	Attributes []Attribute
	Failed     bool
}

// An Attribute is a key with a value.
type Attribute struct {
	key   string
	value field
}

// String makes an attribute. One whose value is empty is not sent.
func String(key, value string) Attribute {
	if value == "" {
		return Attribute{}
	}
	return Attribute{key, text(1, "stringValue", value)}
}

// Strings makes an attribute that is a list of one, or none if the value is empty.
func Strings(key, value string) Attribute {
	if value == "" {
		return Attribute{}
	}
	return Attribute{key, message(5, "arrayValue", repeated(1, "values", []field{text(1, "stringValue", value)}))}
}

// Bool makes an attribute.
func Bool(key string, value bool) Attribute {
	if value {
		return Attribute{key, varint(2, "boolValue", 1, "true")}
	}
	return Attribute{key, varint(2, "boolValue", 0, "false")}
}

// Int makes an attribute.
func Int(key string, value int) Attribute {
	return Attribute{key, varint(3, "intValue", uint64(value), strconv.Quote(strconv.Itoa(value)))}
}

// Float makes an attribute.
func Float(key string, value float64) Attribute {
	return Attribute{key, fixed64(4, "doubleValue", math.Float64bits(value), strconv.FormatFloat(value, 'g', -1, 64))}
}

// A field is one field of a message in both of the protocol's encodings. The zero value is left out.
type field struct {
	proto []byte
	json  string
}

func tag(number, wireType int) []byte { return binary.AppendUvarint(nil, uint64(number<<3|wireType)) }

func member(name, value string) string { return `"` + name + `":` + value }

func varint(number int, name string, value uint64, asJSON string) field {
	return field{binary.AppendUvarint(tag(number, 0), value), member(name, asJSON)}
}

func fixed64(number int, name string, value uint64, asJSON string) field {
	return field{binary.LittleEndian.AppendUint64(tag(number, 1), value), member(name, asJSON)}
}

func delimited(number int, content []byte) []byte {
	return append(binary.AppendUvarint(tag(number, 2), uint64(len(content))), content...)
}

func text(number int, name, value string) field {
	value = strings.ToValidUTF8(value, "\ufffd")
	quoted, _ := json.Marshal(value)
	return field{delimited(number, []byte(value)), member(name, string(quoted))}
}

func identifier(number int, name string, id []byte) field {
	return field{delimited(number, id), member(name, strconv.Quote(hex.EncodeToString(id)))}
}

func timestamp(number int, name string, at time.Time) field {
	return fixed64(number, name, uint64(at.UnixNano()), strconv.Quote(strconv.FormatInt(at.UnixNano(), 10)))
}

// object joins fields into the body of a message.
func object(fields ...field) (body field) {
	var members []string
	for _, f := range fields {
		if f.json != "" {
			body.proto, members = append(body.proto, f.proto...), append(members, f.json)
		}
	}
	body.json = "{" + strings.Join(members, ",") + "}"
	return body
}

func message(number int, name string, fields ...field) field {
	body := object(fields...)
	return field{delimited(number, body.proto), member(name, body.json)}
}

func repeated(number int, name string, messages ...[]field) (list field) {
	var items []string
	for _, fields := range messages {
		body := object(fields...)
		list.proto, items = append(list.proto, delimited(number, body.proto)...), append(items, body.json)
	}
	list.json = member(name, "["+strings.Join(items, ",")+"]")
	return list
}

func attributes(number int, all []Attribute) field {
	var pairs [][]field
	for _, a := range all {
		if a.key != "" {
			pairs = append(pairs, []field{text(1, "key", a.key), message(2, "value", a.value)})
		}
	}
	return repeated(number, "attributes", pairs...)
}

func (s Span) fields() []field {
	const internal, client, statusError = 1, 3, 2
	enum := func(number int, name string, value int) field {
		return varint(number, name, uint64(value), strconv.Itoa(value))
	}
	kind := internal
	if s.Client {
		kind = client
	}
	fields := []field{
		identifier(1, "traceId", s.Trace[:]), identifier(2, "spanId", s.ID[:]), text(5, "name", s.Name), enum(6, "kind", kind),
		timestamp(7, "startTimeUnixNano", s.Start), timestamp(8, "endTimeUnixNano", s.End), attributes(9, s.Attributes),
	}
	if s.Parent != [8]byte{} {
		fields = append(fields, identifier(4, "parentSpanId", s.Parent[:]))
	}
	if s.Failed {
		fields = append(fields, message(15, "status", enum(3, "code", statusError)))
	}
	return fields
}

// request is an ExportTraceServiceRequest.
func request(resource []Attribute, spans []Span) field {
	encoded := lists.Map(spans, Span.fields)
	return object(repeated(1, "resourceSpans", []field{
		message(1, "resource", attributes(1, resource)),
		repeated(2, "scopeSpans", []field{message(1, "scope", text(1, "name", "flow")), repeated(2, "spans", encoded...)}),
	}))
}
