package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// Errors of a model call, for errors.Is.
var (
	// ErrContextOverflow means that the conversation does not fit. Shorten it; sending it again cannot help.
	ErrContextOverflow = errors.New("the conversation does not fit the model's context window")
	// ErrTruncated means that the reply hit its token limit. The Reply that comes with it has usage and no message.
	ErrTruncated = errors.New("the reply was cut off at its token limit")
	// ErrUnavailable means that the service could not be reached, or kept failing, and may work later.
	ErrUnavailable = errors.New("the model is unavailable")
	// ErrQuota means that the account is out of credit.
	ErrQuota = errors.New("the account has no credit left")
)

var (
	errCut      = &serviceError{message: "the stream ended before the reply was finished", kind: ErrUnavailable}
	errFiltered = &serviceError{message: "the service's content filter stopped the reply"}
)

// A serviceError is a failure that a service reported, or a broken connection to it.
type serviceError struct {
	status  int
	message string
	// kind is one of the exported errors, or nil for a request that was refused for good.
	kind error
	// wait is the delay that the service asked for, if any.
	wait time.Duration
}

func (e *serviceError) Unwrap() error { return e.kind }

func (e *serviceError) Error() string {
	text := e.message
	if e.status >= http.StatusMultipleChoices {
		text = fmt.Sprintf("HTTP %d: %s", e.status, cmp.Or(text, http.StatusText(e.status)))
	}
	return text
}

func unavailable(format string, args ...any) error {
	return &serviceError{message: fmt.Sprintf(format, args...), kind: ErrUnavailable}
}

// A fault is what services put in an error, under whichever of these keys they like.
type fault struct {
	Message string          `json:"message"`
	Type    string          `json:"type"`
	Code    json.RawMessage `json:"code"`
	Error   json.RawMessage `json:"error"`
	Detail  json.RawMessage `json:"detail"`
}

// parseFault digs the message out of an object, an array around one, a string or a page of HTML.
func parseFault(body []byte) fault {
	var list []json.RawMessage
	var found fault
	for range 4 {
		if json.Unmarshal(body, &list) == nil && len(list) > 0 {
			body = list[0]
		} else if found = (fault{}); json.Unmarshal(body, &found.Message) == nil {
			return found
		} else if json.Unmarshal(body, &found) == nil && present(found.Error) {
			body = found.Error
		} else {
			break
		}
	}
	found.Message = cmp.Or(found.Message, string(found.Detail), string(markup().ReplaceAll(body, []byte(" "))))
	return found
}

var (
	markup      = lazy.Regexp(`<[^>]*>`)
	delayInBody = lazy.Regexp(`"retryDelay"\s*:\s*"([\d.]+s)"`)
)

func present(value json.RawMessage) bool {
	return len(value) > 0 && !slices.Contains([]string{"null", "false", `""`, "{}"}, string(value))
}

// failure classifies an error reply. The status is 200 for an error that came inside a stream.
func failure(status int, header http.Header, body []byte) error {
	found := parseFault(body)
	e := &serviceError{status: status, message: plain.Line(found.Message, 500), wait: retryAfter(header, body)}
	if code, err := strconv.Atoi(string(bytes.Trim(found.Code, `"`))); err == nil && status < http.StatusMultipleChoices && code >= 400 && code < 600 {
		e.status = code
	}
	// OpenRouter keeps the upstream's words in metadata, so the whole body is searched.
	text := strings.ToLower(string(body))
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
	}
	switch {
	case says("context_length_exceeded", "exceeds the context window", "maximum context length", "prompt is too long",
		"exceed_context_size_error", "input is too long", "longer than the context length"),
		says("input token count") && says("exceeds the maximum"), e.status == http.StatusRequestEntityTooLarge:
		e.kind = ErrContextOverflow
	case says("insufficient_quota", "credit balance is too low"), e.status == http.StatusPaymentRequired:
		e.kind = ErrQuota
	case e.status == http.StatusRequestTimeout, e.status == http.StatusConflict, e.status == http.StatusTooManyRequests, e.status >= 500,
		e.status < http.StatusMultipleChoices && !says("invalid_request", "invalid_prompt", "authentication_error", "permission_error", "content_filter"):
		e.kind = ErrUnavailable
	}
	return e
}

func retryAfter(header http.Header, body []byte) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil && wait > 0 {
		return wait
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil && wait > 0 {
		return wait
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(when))
	}
	if match := delayInBody().FindSubmatch(body); match != nil {
		wait, _ := time.ParseDuration(string(match[1]))
		return wait
	}
	return 0
}
