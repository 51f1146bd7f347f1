package model

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/wire"
)

const (
	maxErrorBody = 1 << 20
	maxReply     = 256 << 20
)

// A doer is a function in place of go-openai's HTTP client.
type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(request *http.Request) (*http.Response, error) { return d(request) }

// openAIClient adds to a request the fields that go-openai has no place for, and hands it a stream
// cleared of what its reader mishandles.
func (s *service) openAIClient(fields map[string]any) *openai.Client {
	config := openai.DefaultConfig(s.APIKey)
	config.BaseURL = s.BaseURL
	config.HTTPClient = doer(func(request *http.Request) (*http.Response, error) {
		var typed map[string]json.RawMessage
		if err := json.NewDecoder(request.Body).Decode(&typed); err != nil {
			return nil, err
		}
		for key, value := range typed {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
		stream, err := s.post(request.Context(), request.URL.String(), request.Header, fields)
		if err != nil {
			return nil, err
		}
		return &http.Response{StatusCode: http.StatusOK, Body: stream}, nil
	})
	return openai.NewClientWithConfig(config)
}

// post sends a request and returns the events of its reply.
func (s *service) post(ctx context.Context, address string, header http.Header, fields map[string]any) (*eventStream, error) {
	if s.Temperature != nil {
		fields["temperature"] = *s.Temperature
	}
	for key, value := range s.Extra {
		fields[key] = value
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	request.Header = header
	header.Set("User-Agent", "flow")
	stream := &eventStream{ctx: ctx, cancel: cancel, idleTimeout: s.Timeout}
	stream.idle = time.AfterFunc(s.Timeout, func() { cancel(unavailable("no answer for %s", s.Timeout)) })
	client := http.Client{CheckRedirect: refuseRedirect}
	response, err := client.Do(request) //nolint:bodyclose // closed with the stream
	if err != nil {
		defer stream.Close()
		return nil, stream.broken(err)
	}
	stream.body, stream.lines = response.Body, bufio.NewScanner(io.LimitReader(response.Body, maxReply))
	stream.lines.Buffer(nil, maxReply)
	if response.StatusCode >= http.StatusMultipleChoices {
		defer stream.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
		if to := response.Header.Get("Location"); to != "" {
			text = fmt.Appendf(nil, "redirected to %s; if that is right, use it as the base URL", to)
		}
		return nil, failure(response.StatusCode, response.Header, text)
	}
	return stream, nil
}

// refuseRedirect refuses a redirect, which would carry the key and the code to a host that nobody named.
func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// An eventStream yields the JSON documents of a reply, be it server-sent events or one plain body.
type eventStream struct {
	ctx         context.Context
	cancel      context.CancelCauseFunc
	idle        *time.Timer
	idleTimeout time.Duration
	body        io.Closer
	lines       *bufio.Scanner
	// loose holds the lines that are not part of an event, until one arrives.
	loose    []byte
	streamed bool
	unread   bytes.Buffer
}

// next returns one document, an error that the service sent in place of one, or io.EOF.
func (e *eventStream) next() ([]byte, error) {
	var data []byte
	for e.lines.Scan() {
		line := bytes.TrimPrefix(e.lines.Bytes(), []byte("\ufeff"))
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "data", "error":
			e.streamed = true
			e.idle.Reset(e.idleTimeout)
			if data = append(data, value...); string(bytes.TrimSpace(data)) == "[DONE]" {
				return nil, io.EOF
			} else if string(field) == "error" {
				return nil, failure(http.StatusOK, nil, data)
			} else if json.Valid(data) {
				return document(data)
			}
		case "":
			if len(line) == 0 && len(bytes.TrimSpace(data)) > 0 {
				return nil, unavailable("the stream holds an event that is not JSON")
			}
		case "event", "id", "retry":
		default:
			e.loose = append(e.loose, line...)
		}
	}
	if err := e.lines.Err(); err != nil {
		return nil, e.broken(err)
	}
	loose := e.loose
	if e.loose = nil; json.Valid(loose) {
		return document(loose)
	} else if len(loose) > 0 && !e.streamed && loose[0] != '{' {
		return nil, &serviceError{message: "the answer is not a model's; check the base URL, which usually ends in /v1"}
	}
	return nil, io.EOF
}

func document(data []byte) ([]byte, error) {
	var head struct {
		Error        json.RawMessage
		Type, Object string
	}
	if bytes.Contains(data, []byte(`"error"`)) {
		if err := json.Unmarshal(data, &head); err != nil || present(head.Error) || head.Type == "error" || head.Object == "error" {
			return nil, failure(http.StatusOK, nil, data)
		}
	}
	return data, nil
}

func (e *eventStream) broken(err error) error {
	if cause := context.Cause(e.ctx); cause != nil {
		return cause
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return unavailable("%v", err)
}

// Read writes each document as one data line.
func (e *eventStream) Read(p []byte) (int, error) {
	if e.unread.Len() == 0 {
		data, err := e.next()
		if err != nil {
			return 0, err
		}
		// The space after the brace keeps go-openai from taking {"error":null,…} for a failure.
		fmt.Fprintf(&e.unread, "data: %s\n", bytes.Replace(data, []byte("{"), []byte("{ "), 1))
	}
	return e.unread.Read(p)
}

func (e *eventStream) Close() error {
	e.idle.Stop()
	defer e.cancel(nil)
	if e.body == nil {
		return nil
	}
	return e.body.Close()
}

// A finisher says whether an assembled reply is complete, and gives the turn as it goes back to the service.
type finisher func(request Request, answer *wire.Assembler, reply Reply) (raw json.RawMessage, _ error)

// assemble reads the documents of a stream up to its end, and makes a reply of them.
func (s *service) assemble(request Request, next func() ([]byte, error), finish finisher) (Reply, error) {
	answer := &wire.Assembler{API: wire.API(s.API), OnText: request.OnText, OnThinking: request.OnThinking}
	data, err := next()
	for ; err == nil; data, err = next() {
		event, malformed := jsonv.Parse(string(data))
		if malformed != nil || event.Kind != jsonv.Object && !event.Absent() {
			err = unavailable("the stream holds an event of an unknown form: %s", plain.Line(string(data), 100))
			break
		}
		answer.Add(event)
	}
	said := answer.Reply()
	if !errors.Is(err, io.EOF) {
		return Reply{Usage: said.Usage}, err
	}
	reply := Reply{FinishReason: answer.Stop, Usage: said.Usage, Message: Message{Role: Assistant, Text: said.Text}}
	reply.Message.Calls = lists.Map(said.Calls, func(call wire.Call) Call { return Call(call) })
	tidy(reply.Message.Calls, request.Messages)
	if reply.Message.Raw, err = finish(request, answer, reply); err != nil {
		reply.Message = Message{}
	}
	return reply, err
}

func emit(listener func(string), piece string) {
	if listener != nil && piece != "" {
		listener(piece)
	}
}
