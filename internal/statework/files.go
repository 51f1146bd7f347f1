// Package statework is the routine around state verification: history, baselines, assurance and scaffolding.
package statework

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/textfile"
)

// The limits of inputs.
const (
	MaxSample = 8 << 20
	maxRecord = 1 << 30
)

// Usage is the error of a command that was given the wrong flags.
func Usage(format string, args ...any) error { return failure("CLI_USAGE", format, args...) }

func failure(code, format string, args ...any) error {
	return &state.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// encode is for values whose types always marshal.
func encode(value any) []byte {
	content, _ := json.MarshalIndent(value, "", "  ")
	return append(mask.Default().JSON(content), '\n')
}

// readJSON names the line of a fault. Strict refuses unknown keys.
func readJSON(path string, limit int64, strict bool, target any) error {
	text, err := textfile.Read(path, limit)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(target)
	offset := decoder.InputOffset()
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = mistyped.Offset, fmt.Errorf("%q cannot be a JSON %s", mistyped.Field, mistyped.Value)
	} else if key, unknown := strings.CutPrefix(fmt.Sprint(err), "json: unknown field "); unknown {
		offset, err = int64(max(strings.Index(text, key), 0)), fmt.Errorf("unknown key %s", key)
	} else if err == nil && strings.TrimSpace(text[offset:]) != "" {
		err = errors.New("there is text after the JSON")
	}
	if err != nil {
		return fmt.Errorf("%s:%d: %w; fix the file", path, strings.Count(text[:min(offset, int64(len(text)))], "\n")+1, err)
	}
	return nil
}
